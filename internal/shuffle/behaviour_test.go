package shuffle_test

import (
	"bytes"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/shuffle"
)

// collect returns a shuffle that holds what produce emits.
func collect[K, V any](t testing.TB, cfg shuffle.Config[K, V], produce func(emit func(K, V))) *shuffle.Shuffle[K, V] {
	s := shuffle.New(t.Context(), cfg)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	c := s.Collector()
	produce(c.Emit())
	require.NoError(t, c.Close())
	return s
}

// Jobs of this size leave the heap, flush early, bypass the table and return to it.
func TestLarge(t *testing.T) {
	for name, tc := range map[string]struct {
		records, keys int
		memory        int64
		sorted        bool
		combine       func(a, b int) int
	}{
		"few keys":       {records: 600_000, keys: 100, memory: 64 << 20, sorted: true},
		"one key":        {records: 100_000, keys: 1, memory: 2 << 20, sorted: true},
		"distinct":       {records: 300_000, keys: 300_000, memory: 128 << 20},
		"seems distinct": {records: 200_000, keys: 30_000, memory: 4 << 20},
		"combined":       {records: 200_000, keys: 80_000, memory: 12 << 20, combine: add},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg := config[int](t, tc.sorted, tc.combine)
			cfg.Memory = tc.memory
			want := make([]int, tc.keys)
			g := collect(t, cfg, func(emit func(int, int)) {
				for i := range tc.records {
					k, v := int(int64(i)*7919%int64(tc.keys)), int(int64(i)*int64(i)%1_000_003)
					if tc.keys == 30_000 && i > 50_000 {
						k %= 10
					}
					want[k] += v
					emit(k, v)
				}
			}).Groups(0)
			var got []int
			for key := 0; g.Next(&key); {
				sum, last := 0, 0
				for v := range g.Values {
					if key != len(got) || tc.sorted && v < last {
						t.Fatalf("key %d at %d has %d after %d", key, len(got), v, last)
					}
					sum, last = sum+v, v
				}
				got = append(got, sum)
			}
			require.NoError(t, g.Err())
			assert.True(t, slices.Equal(want, got))
		})
	}
}

func TestCombineIsGivenUpOnlyIfItGainsNothing(t *testing.T) {
	const records = 100_000
	for _, keep := range []int{1, records} {
		calls := 0
		cfg := config[int](t, false, func(a, b []int) []int {
			calls++
			return append(a, b...)[:min(keep, len(a)+len(b))]
		})
		cfg.Memory = 2 << 20
		g := collect(t, cfg, func(emit func(int, []int)) {
			for i := range records {
				emit(0, []int{i})
			}
		}).Groups(0)
		require.True(t, g.Next(new(int)))
		got := slices.Concat(slices.Collect(g.Values)...)
		assert.Len(t, got, keep)
		assert.True(t, slices.IsSorted(got))
		assert.Equal(t, keep == 1, calls > records/2)
	}
}

func TestCombineKeepsNoStringOfTheCaller(t *testing.T) {
	const block = "a block of input"
	calls := 0
	collect(t, config[int](t, false, func(a, b string) string {
		calls++
		assert.NotSame(t, unsafe.StringData(block), unsafe.StringData(a))
		return b
	}), func(emit func(int, string)) {
		for i := range 200 {
			emit(0, block[:1+i%3])
		}
	})
	assert.Equal(t, 199, calls)
}

func TestCombineIsTriedAgainOnTheNextSource(t *testing.T) {
	calls := 0
	s := shuffle.New(t.Context(), config[int](t, false, func(a, _ string) string { calls++; return a }))
	defer func() { require.NoError(t, s.Close()) }()
	c := s.Collector()
	emit := c.Emit()
	for i := range 10_000 {
		emit(i, "distinct")
	}
	require.NoError(t, c.StartTask(t.Context(), 1))
	for range 100 {
		emit(0, "the same")
	}
	require.NoError(t, c.Close())
	assert.Equal(t, 99, calls)
}

func TestValuesLeftUnread(t *testing.T) {
	for _, sorted := range []bool{false, true} {
		cfg := config[int, int](t, sorted, nil)
		cfg.Memory, cfg.Workers = 64<<10, 2
		g := collect(t, cfg, func(emit func(int, int)) {
			for i := range 40_000 {
				emit(i%4, i%4)
			}
		}).Groups(0)
		var key int
		for want, take := range []int{1, 0, 5000, 10_000} {
			require.True(t, g.Next(&key))
			require.Equal(t, want, key)
			if take > 0 {
				g.Values(func(v int) bool { take--; return v == key && take > 0 })
				assert.Zero(t, take)
				assert.Empty(t, slices.Collect(g.Values))
			}
		}
		assert.False(t, g.Next(&key))
		assert.False(t, g.Next(&key))
		assert.NoError(t, g.Err())
	}
}

func TestEmitCaptures(t *testing.T) {
	for _, combine := range []func(a, b []byte) []byte{nil, func(a, b []byte) []byte { return append(a, b...) }} {
		g := collect(t, config[int](t, false, combine), func(emit func(int, []byte)) {
			buf := []byte("a")
			emit(1, buf)
			buf[0] = 'b'
			emit(1, buf)
			buf[0] = 'c'
		}).Groups(0)
		require.True(t, g.Next(new(int)))
		assert.Equal(t, "ab", string(bytes.Join(slices.Collect(g.Values), nil)))
	}
}

func TestCombiner(t *testing.T) {
	for memory, once := range map[int64]bool{2 << 10: false, 64 << 20: true} {
		cfg := config[string](t, false, add)
		cfg.Memory = memory
		want, got, calls := map[string]int{}, map[string]int{}, 0
		f := shuffle.NewCombiner(cfg, func(k *string, v *int) { got[*k] += *v; calls++ })
		emit := f.Emit()
		for i := range 20_000 {
			want[text(i%900)] += i
			emit(text(i%900), i)
		}
		require.NoError(t, f.Close())
		assert.Equal(t, want, got)
		assert.Equal(t, once, calls == len(want))
	}
}
