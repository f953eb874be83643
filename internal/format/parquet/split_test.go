package parquet

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/format/parquet/column"
)

func TestEveryRowBelongsToOneSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		var groups []column.Group
		size := int64(4)
		for range 1 + random.IntN(4) {
			g := column.Group{Rows: random.Int64N(1 << random.IntN(30)), Start: size, End: size + 1 + random.Int64N(1<<random.IntN(32))}
			groups, size = append(groups, g), g.End
		}
		read, cut := make([]int64, len(groups)), random.IntN(2) == 0
		var end int64
		for start := int64(0); start < size; start = end {
			end = start + 1 + random.Int64N(size/3+1)
			for _, s := range spans(groups, start, end, cut) {
				require.Equal(t, read[s.group], s.from)
				read[s.group] = s.to
			}
		}
		for i, g := range groups {
			require.Equal(t, g.Rows, read[i])
		}
	}
}

func TestSplitsShareALargeRowGroupUnlessAColumnIsRepeated(t *testing.T) {
	groups := []column.Group{{Rows: 1000, Start: 4, End: 4 + 1<<30}}
	assert.Equal(t, []span{{0, 504, 1000}}, spans(groups, 1<<29, math.MaxInt64, true))
	assert.Empty(t, spans(groups, 1<<29, math.MaxInt64, false))
}
