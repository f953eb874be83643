package worker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
)

func TestTasksShareTheirLineCounts(t *testing.T) {
	dir, counted := t.TempDir(), 0
	for _, n := range []int{7, 0, 3, 40, 39, 12} {
		sum, err := lineCounts{t.Context(), storage.Mux{}, dir}.Sum("/a", 100, n, func(i int) (int64, error) {
			counted++
			return int64(i + 1), nil
		})
		require.NoError(t, err)
		assert.EqualValues(t, n*(n+1)/2, sum)
	}
	assert.Equal(t, 40, counted)
}
