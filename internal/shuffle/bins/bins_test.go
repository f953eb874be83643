package bins_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/shuffle/bins"
	"github.com/sluice/sluice/internal/testing/seeded"
)

func TestBinsAgainstSlices(t *testing.T) {
	dir := t.TempDir()
	sizes := rapid.OneOf(rapid.IntRange(0, 600), rapid.SampledFrom([]int{255, 64 << 10, 400 << 10}))
	seeded.Check(t, func(t *rapid.T) {
		memory := rapid.SampledFrom([]int64{0, 1 << 10, 100 << 10, 2 << 20}).Draw(t, "memory")
		b := bins.New(memory, dir)
		defer func() { require.NoError(t, b.Close()) }()
		var want [5][]byte
		drain := func(n int) {
			var got []byte
			require.NoError(t, b.Drain(n, func(chunk []byte) error {
				require.True(t, bytes.HasSuffix(chunk, []byte{'\n'}), "a chunk holds whole records")
				got = append(got, chunk...)
				return nil
			}))
			require.True(t, bytes.Equal(want[n], got), "bin %d", n)
			want[n] = nil
		}
		largest := int64(256)
		for i := range rapid.IntRange(0, 60).Draw(t, "steps") {
			n := rapid.IntRange(0, len(want)-1).Draw(t, "bin")
			if rapid.IntRange(0, 9).Draw(t, "drain") == 5 {
				drain(n)
				continue
			}
			record := append(bytes.Repeat([]byte{byte('0' + i)}, sizes.Draw(t, "size")), '\n')
			require.NoError(t, b.Add(n, record))
			want[n], largest = append(want[n], record...), max(largest, int64(len(record)))
			require.LessOrEqual(t, b.Allocated(), memory+2*largest)
		}
		for n := range want {
			drain(n)
		}
	})
}
