package contract

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEncodeKeepsEveryByteOnOneLine(t *testing.T) {
	want := Manifest{Params: map[string]string{"text": "caf\xe9\n\x00${x}", "empty": ""}}
	line := Encode(want)
	assert.NotContains(t, string(line), "\n")
	got, err := Decode[Manifest](append(line, '\n'))
	require.NoError(t, err)
	assert.Equal(t, want, got)
	_, err = Decode[Manifest](line[:len(line)/2])
	assert.Error(t, err)
}
