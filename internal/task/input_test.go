package task

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWireFileReadsBackUnderAnyName(t *testing.T) {
	for _, name := range []string{"part-00000.wire", "counts.wire", "counts.wire.gz"} {
		r, err := DefaultInput[Pair[string, string]]{IsPair: true}.Open(Whole{File: name, Reader: strings.NewReader("a\x0eIb\x0bc\n")})
		require.NoError(t, err)
		var got Pair[string, string]
		require.NoError(t, r.Read(&got), name)
		assert.Equal(t, Pair[string, string]{"a\tb", "c"}, got, name)
	}
}
