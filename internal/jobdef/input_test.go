package jobdef

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	spec "github.com/sluice/sluice/internal/spec"
)

func TestAWireFileReadsBackUnderAnyName(t *testing.T) {
	for _, name := range []string{"part-00000.wire", "counts.wire", "counts.wire.gz"} {
		r, err := defaultInput[spec.Pair[string, string]]{}.Open(Whole{File: name, Reader: strings.NewReader("a\x0eIb\x0bc\n")})
		require.NoError(t, err)
		var got spec.Pair[string, string]
		require.NoError(t, r.Read(&got), name)
		assert.Equal(t, spec.Pair[string, string]{Key: "a\tb", Value: "c"}, got, name)
	}
}
