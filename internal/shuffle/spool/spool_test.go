package spool_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/shuffle/spool"
)

func TestReadsWhatWasAppended(t *testing.T) {
	const chunk = 100_000
	data := make([]byte, 100*chunk)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, memory := range []int{0, chunk, 70 * chunk, len(data)} {
		pool := spool.NewPool(int64(memory), t.TempDir())
		s := pool.New()
		for round := 1; round <= 2; round++ { // Clear gives the memory back
			for p := range slices.Chunk(data, chunk) {
				require.NoError(t, s.Append(p))
			}
			require.EqualValues(t, round*(len(data)-memory), pool.Spilled())
			got := make([]byte, 3*chunk/2)
			for off := 0; off+len(got) <= len(data); off += chunk {
				require.NoError(t, s.Read(got, int64(off)))
				require.Equal(t, data[off:][:len(got)], got)
			}
			require.NoError(t, s.Clear())
		}
	}
}
