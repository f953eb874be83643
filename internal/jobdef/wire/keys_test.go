package wire

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShortLinesAreSampledAsOftenAsLongOnes(t *testing.T) {
	for _, route := range []string{"", "7\t"} {
		s := &keySampler{out: io.Discard, routed: route != ""}
		b := Buffer{W: s}
		for i := range 100_000 {
			if i%4 == 0 {
				b.EndLine(append(b.Bytes, route+"hot\t"...))
			} else {
				b.EndLine(fmt.Appendf(b.Bytes, "%s%d\t%*d", route, i, i%400, i))
			}
		}
		require.NoError(t, b.Flush())
		stats := s.Stats(func(key string) string { return key })
		require.Len(t, stats.Keys, 1)
		assert.Equal(t, "hot", stats.Keys[0].Key)
		assert.InEpsilon(t, 25_000, stats.Keys[0].Emits, 0.15)
	}
}
