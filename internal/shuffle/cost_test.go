package shuffle_test

import (
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/shuffle"
)

// A workload is a job whose records come from a list, over and over.
type workload struct {
	name string
	run  func(tb testing.TB, records int)
}

func newWorkload[K, V any](name string, sorted bool, combine func(a, b V) V, key func(i int) K, value func(i int) V) workload {
	return workload{name, func(tb testing.TB, records int) {
		s := collect(tb, config[K](tb, sorted, combine), func(emit func(K, V)) {
			for i := range records {
				emit(key(i), value(i))
			}
		})
		g, seen := s.Groups(0), 0
		count := func(V) bool { seen++; return true }
		for k := new(K); g.Next(k); {
			g.Values(count)
		}
		require.NoError(tb, g.Err())
		require.NoError(tb, s.Close())
		require.True(tb, seen == records || combine != nil && seen > 0)
	}}
}

func mix(i int) int { return int(uint64(i+1) * 0x9E3779B97F4A7C15 >> 33) }

// workloads returns the shapes of job that matter, with lists of so many strings.
func workloads(size int) []workload {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.01, 1, 1<<20)
	var text strings.Builder
	for range size {
		text.WriteString(strconv.FormatUint(zipf.Uint64(), 10) + " " + strconv.Itoa(rand.Int()) + "/a/long/path ")
	}
	fields := strings.Fields(text.String())
	word := func(i int) string { return fields[2*i&(2*size-1)] }
	line := func(i int) string { return fields[2*i&(2*size-1)+1] }
	among := func(n int) func(int) int { return func(i int) int { return mix(i) % n } }
	return []workload{
		newWorkload("counted words", false, add, word, mix),
		newWorkload("few keys", false, func(a, b mean) mean { return mean{a.Sum + b.Sum, a.Count + b.Count} },
			func(i int) string { return word(i % 128) }, func(int) mean { return mean{1, 1} }),
		newWorkload("struct keys", false, add, func(i int) point { return point{word(i), int32(i & 3)} }, mix),
		newWorkload("long keys", false, add, line, mix),
		newWorkload("sorted values", true, nil, among(10_000), mix),
		newWorkload("one huge key", true, nil, func(i int) int { return i & 1 * mix(i) % 10_000 }, mix),
		newWorkload("string values", false, nil, among(80_000), line),
		newWorkload("distinct numbers", false, nil, mix, mix),
		newWorkload("sorted lines", false, nil, line, func(int) none { return none{} }),
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	const records = 100_000
	for _, w := range workloads(1 << 14) {
		assert.Less(t, testing.AllocsPerRun(1, func() { w.run(t, records) }), records/200.0, w.name)
	}
}

// One operation is one record, from emit to reducer, on one worker.
func BenchmarkRecord(b *testing.B) {
	for _, w := range workloads(1 << 21) {
		b.Run(w.name, func(b *testing.B) { w.run(b, b.N) })
	}
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// checkGrowth folds records that would take many times the memory allowed.
func checkGrowth[V any](t *testing.T, records, keys int, value func(i int) V, combine func(a, b V) V) {
	cfg := config[int](t, false, combine)
	cfg.Memory = 2 << 20
	before, peak, flushes := liveHeap(), int64(0), 0
	f := shuffle.NewCombiner(cfg, func(key *int, _ *V) {
		if *key == 0 {
			peak, flushes = max(peak, liveHeap()-before), flushes+1
		}
	})
	for i, emit := 0, f.Emit(); i < records; i++ {
		emit(i%keys, value(i))
	}
	require.NoError(t, f.Close())
	assert.Less(t, peak, cfg.Memory)
	assert.Less(t, flushes, 100)
}

func TestGrowingValuesAreBounded(t *testing.T) {
	for _, keys := range []int{1, 100} {
		t.Run("slices", func(t *testing.T) {
			checkGrowth(t, 120_000, keys, func(int) []string { return []string{"ab"} }, func(a, b []string) []string { return append(a, b...) })
		})
		t.Run("maps", func(t *testing.T) {
			checkGrowth(t, 80_000, keys, func(i int) map[int]bool { return map[int]bool{i: true} }, func(a, b map[int]bool) map[int]bool {
				for k := range b {
					a[k] = true
				}
				return a
			})
		})
		t.Run("more than is emitted", func(t *testing.T) {
			checkGrowth(t, 10_000, keys, func(int) []int { return nil }, func(a, _ []int) []int { return append(a, make([]int, 100)...) })
		})
	}
}

func BenchmarkTinyJob(b *testing.B) {
	cfg := config[string](b, false, add)
	for b.Loop() {
		s := collect(b, cfg, func(emit func(string, int)) {
			for i := range 100 {
				emit(text(i), 1)
			}
		})
		for g, key := s.Groups(0), new(string); g.Next(key); {
			g.Values(func(int) bool { return true })
		}
		require.NoError(b, s.Close())
	}
}

func TestCombiningResumesWhenDistinctKeysComeRoundAgain(t *testing.T) {
	const keys, rounds = 200_000, 12
	s := collect(t, config[int](t, false, add), func(emit func(int, int)) {
		for i := range keys * rounds {
			emit(i%keys, 1)
		}
	})
	defer func() { require.NoError(t, s.Close()) }()
	g, seen, values := s.Groups(0), 0, 0
	for key := new(int); g.Next(key); seen++ {
		sum := 0
		for n := range g.Values {
			sum, values = sum+n, values+1
		}
		if *key != seen || sum != rounds {
			t.Fatalf("key number %d is %d, with the sum %d", seen, *key, sum)
		}
	}
	assert.Equal(t, keys, seen)
	assert.Less(t, values, keys*rounds*2/3)
}
