package shuffle_test

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/shuffle"
)

type none = struct{}

// config returns a configuration of one worker and one partition.
func config[K, V any](t testing.TB, sorted bool, combine func(a, b V) V) shuffle.Config[K, V] {
	role := codec.Value
	if sorted {
		role = codec.SortedValue
	}
	keys, err := codec.New[K](codec.Key)
	require.NoError(t, err)
	values, err := codec.New[V](role)
	require.NoError(t, err)
	return shuffle.Config[K, V]{
		Key: keys, Value: values, SortValues: sorted, Combine: combine,
		Partitions: 1, Workers: 1, Memory: 512 << 20, TempDir: t.TempDir(),
	}
}

func partitionOf(key []byte, n int) int { return int(crc32.ChecksumIEEE(key) % uint32(n)) }

func partitioned[K, V any](cfg shuffle.Config[K, V], n int) shuffle.Config[K, V] {
	cfg.Partitions = n
	cfg.Partitioner = func() func([]byte) int {
		return func(key []byte) int { return partitionOf(key, n) }
	}
	return cfg
}

func add(a, b int) int { return a + b }

// A shape is a kind of job. Its keys and values are made from numbers.
type shape[K comparable, V any] struct {
	key      func(n int) K
	keyOrder func(a, b K) int
	value    func(n int) V
	order    func(a, b V) int // for SortValues
	combine  func(a, b V) V
	source   func(V) int // if there are several
}

// digest reduces one source's values of a key to what must not depend on the shuffle.
func (s shape[K, V]) digest(values []V) []string {
	for s.combine != nil && len(values) > 1 {
		values = append(values[2:], s.combine(values[0], values[1]))
	}
	var lines []string
	for _, v := range values {
		lines = append(lines, fmt.Sprint(v))
	}
	slices.Sort(lines)
	return lines
}

func (s shape[K, V]) sourceOf(v V) int {
	if s.source == nil {
		return 0
	}
	return s.source(v)
}

// A trial is a size of job, and of machine.
type trial struct {
	records, keys, workers, partitions int
	lanes                              int
	memory                             int64
	skewed                             bool
	seed                               uint64
}

// check compares a shuffle with a map and a sort.
func (s shape[K, V]) check(t require.TestingT, cfg shuffle.Config[K, V], tr trial) {
	cfg = partitioned(cfg, tr.partitions)
	cfg.Workers, cfg.Memory = tr.workers, tr.memory
	sh := shuffle.New(context.Background(), cfg)
	defer func() { require.NoError(t, sh.Close()) }()

	r := rand.New(rand.NewPCG(tr.seed, 0))
	want := map[K][]V{}
	tasks := make([][][2]int, 3*tr.workers)
	for range tr.records {
		k, v, task := r.IntN(tr.keys), r.IntN(1000), r.IntN(len(tasks))
		if tr.skewed && r.IntN(2) == 0 {
			k = tr.keys / 2
		}
		tasks[task] = append(tasks[task], [2]int{k, v})
		want[s.key(k)] = append(want[s.key(k)], s.value(v))
	}
	var workers sync.WaitGroup
	for mine := range slices.Chunk(tasks, 3) {
		workers.Go(func() {
			c := sh.Collector()
			for _, task := range mine {
				slices.SortStableFunc(task, func(a, b [2]int) int { return s.sourceOf(s.value(b[1])) - s.sourceOf(s.value(a[1])) })
				emit := c.Emit()
				for _, kv := range task {
					assert.NoError(t, c.StartTask(context.Background(), s.sourceOf(s.value(kv[1]))))
					emit(s.key(kv[0]), s.value(kv[1]))
				}
			}
			assert.NoError(t, c.Close())
		})
	}
	workers.Wait()

	// Keys and values are examined only at the end, as they must be safe to keep.
	keys, values := make([][]K, tr.partitions), make([][][]V, tr.partitions)
	for w := range tr.workers {
		workers.Go(func() {
			for p := w; p < tr.partitions; p += tr.workers {
				for _, g := range readInLanes(t, sh, p, tr.lanes) {
					keys[p], values[p] = append(keys[p], g.key), append(values[p], g.values)
				}
			}
		})
	}
	workers.Wait()
	left, err := os.ReadDir(cfg.TempDir)
	require.NoError(t, err)
	if os.PathSeparator == '/' {
		require.Empty(t, left, "temporary files have no names")
	}
	require.NoError(t, sh.Close())

	wantKeys := make([][]K, tr.partitions)
	for _, k := range slices.SortedFunc(maps.Keys(want), s.keyOrder) {
		p := partitionOf(cfg.Key.Pack(nil, &k), tr.partitions)
		wantKeys[p] = append(wantKeys[p], k)
	}
	require.Equal(t, wantKeys, keys)
	for p := range keys {
		for i, k := range keys[p] {
			s.checkValues(t, k, want[k], values[p][i])
		}
	}
}

type group[K, V any] struct {
	stretch int
	key     K
	values  []V
}

type lane struct{ stretch int }

func (l *lane) Begin(stretch int) { l.stretch = stretch }
func (l *lane) End() error        { l.stretch = -1; return nil }

// readInLanes gives the groups of a partition in the order of their stretches.
func readInLanes[K, V any](t require.TestingT, sh *shuffle.Shuffle[K, V], partition, count int) []group[K, V] {
	lanes := make([]lane, max(count, 1))
	readers := sh.Open(partition, func(int) (all []shuffle.Lane) {
		for i := range count {
			all = append(all, &lanes[i])
		}
		return all
	})
	read := make([][]group[K, V], len(readers))
	var reading sync.WaitGroup
	for i, g := range readers {
		reading.Go(func() {
			defer g.Close()
			for key := new(K); g.Next(key); runtime.Gosched() {
				values := slices.Collect(g.Values)
				read[i] = append(read[i], group[K, V]{lanes[i].stretch, *key, values})
			}
			assert.NoError(t, g.Err())
		})
	}
	reading.Wait()
	all := slices.Concat(read...)
	slices.SortStableFunc(all, func(a, b group[K, V]) int { return a.stretch - b.stretch })
	return all
}

func (s shape[K, V]) checkValues(t require.TestingT, key K, want, got []V) {
	inOrder := slices.IsSortedFunc(got, func(a, b V) int {
		if d := s.sourceOf(a) - s.sourceOf(b); d != 0 || s.order == nil {
			return d
		}
		return s.order(a, b)
	})
	require.True(t, inOrder, "values of key %v", key)
	bySource := func(values []V) (digests [3][]string) {
		for n := range digests {
			digests[n] = s.digest(slices.DeleteFunc(slices.Clone(values), func(v V) bool { return s.sourceOf(v) != n }))
		}
		return digests
	}
	require.Equal(t, bySource(want), bySource(got), "values of key %v", key)
}

func (s shape[K, V]) test(t *testing.T) {
	t.Parallel()
	cfg := config[K](t, s.order != nil, s.combine)
	draw := rapid.Custom(func(t *rapid.T) trial {
		return trial{
			records:    rapid.SampledFrom([]int{4000, 700, 256, 257, 1, 0}).Draw(t, "records"),
			keys:       rapid.SampledFrom([]int{40, 1 << 30, 2, 1000, 1}).Draw(t, "keys"),
			workers:    rapid.SampledFrom([]int{2, 1, 5}).Draw(t, "workers"),
			partitions: rapid.SampledFrom([]int{1, 2, 7, 300}).Draw(t, "partitions"),
			memory:     rapid.SampledFrom([]int64{100 << 10, 2 << 10, 1 << 20, 512 << 20}).Draw(t, "memory"),
			lanes:      rapid.SampledFrom([]int{0, 3}).Draw(t, "lanes"),
			skewed:     rapid.Bool().Draw(t, "skewed"),
			seed:       rapid.Uint64().Draw(t, "seed"),
		}
	})
	for seed := range 10 {
		tr := draw.Example(seed + len(t.Name())*100)
		t.Run(fmt.Sprintf("%+v", tr), func(t *testing.T) { s.check(t, cfg, tr) })
	}
}

func number(n int) int { return n - 20 }

// text makes strings of every short length and some long ones, with awkward
// bytes and long common prefixes.
func text(n int) string {
	var b []byte
	for m := n / 8; m > 0; m /= 3 {
		b = append(b, "\x00a\xff"[m%3])
	}
	return strings.Repeat("\xff", []int{0, 5, 7, 8, 13, 15, 16, 70}[n%8]) + string(b)
}

type (
	point struct {
		Name string
		At   int32 `sort:"desc"`
	}
	mean struct {
		Sum   float64
		Count int8
	}
	document struct {
		Title string
		Tags  []string
	}
	wide [20]int64
)

func comparePoints(a, b point) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(b.At, a.At))
}

func TestAgainstReference(t *testing.T) {
	ints, texts := cmp.Compare[int], strings.Compare
	newPoint := func(n int) point { return point{text(n / 5), int32(n%5 - 2)} }
	for name, test := range map[string]func(*testing.T){
		"counts":      shape[string, int]{key: text, keyOrder: texts, value: number, combine: add}.test,
		"numbers":     shape[int, int]{key: number, keyOrder: ints, value: number}.test,
		"sorted ints": shape[int, int]{key: number, keyOrder: ints, value: number, order: ints}.test,
		"sorted sums": shape[int, int]{key: number, keyOrder: ints, value: number, order: ints, combine: add}.test,
		"strings":     shape[string, string]{key: text, keyOrder: texts, value: text}.test,
		"sorted text": shape[point, string]{key: newPoint, keyOrder: comparePoints, value: text, order: texts}.test,
		"sorted pair": shape[string, point]{key: text, keyOrder: texts, value: newPoint, order: comparePoints}.test,
		"sorted small": shape[int, int16]{
			key: number, keyOrder: ints, value: func(n int) int16 { return int16(n - 500) }, order: cmp.Compare[int16],
		}.test,
		"sorted floats": shape[int, float64]{
			key: number, keyOrder: ints, value: func(n int) float64 { return float64(n-500) / 8 }, order: cmp.Compare[float64],
		}.test,
		"sorted times": shape[int, time.Time]{
			key: number, keyOrder: ints, value: func(n int) time.Time { return time.Unix(int64(n), 1).UTC() }, order: time.Time.Compare,
		}.test,
		"no value": shape[string, none]{key: text, keyOrder: texts, value: func(int) none { return none{} }}.test,
		"distinct": shape[string, none]{
			key: text, keyOrder: texts, value: func(int) none { return none{} },
			order: func(_, _ none) int { return 0 }, combine: func(a, _ none) none { return a },
		}.test,
		"no key": shape[none, int]{
			key: func(int) none { return none{} }, keyOrder: func(_, _ none) int { return 0 }, value: number, order: ints,
		}.test,
		"means": shape[point, mean]{
			key: newPoint, keyOrder: comparePoints, value: func(n int) mean { return mean{float64(n), 1} },
			combine: func(a, b mean) mean { return mean{a.Sum + b.Sum, a.Count + b.Count} },
		}.test,
		"greatest text": shape[int, point]{
			key: number, keyOrder: ints, value: func(n int) point { return point{text(n) + strings.Repeat("v", n/990*40_000), 1} },
			combine: func(a, b point) point { return point{max(a.Name, b.Name), a.At + b.At} },
		}.test,
		"structs": shape[int, mean]{key: number, keyOrder: ints, value: func(n int) mean { return mean{float64(n), 1} }}.test,
		"wide":    shape[int, wide]{key: number, keyOrder: ints, value: func(n int) wide { return wide{19: int64(n)} }}.test,
		"wide sums": shape[int, wide]{
			key: number, keyOrder: ints, value: func(n int) wide { return wide{19: int64(n)} },
			combine: func(a, b wide) wide { return wide{19: a[19] + b[19]} },
		}.test,
		"documents": shape[int, document]{
			key: number, keyOrder: ints, value: func(n int) document { return document{text(n), strings.Split(text(n), "a")} },
		}.test,
		"maps": shape[string, map[int]int]{
			key: text, keyOrder: texts, value: func(n int) map[int]int { return map[int]int{n % 50: 1} },
			combine: func(a, b map[int]int) map[int]int {
				for k, n := range b {
					a[k] += n
				}
				return a
			},
		}.test,
		"large records": shape[string, string]{
			key:      func(n int) string { return text(n) + strings.Repeat("k", n%40/39*40_000) },
			value:    func(n int) string { return text(n) + strings.Repeat("v", n/995*50_000) },
			keyOrder: texts, order: texts,
		}.test,
		"keys that differ late": shape[string, int]{
			key: func(n int) string {
				return strings.Repeat("k", 1000+n%3*10) + text(n/6) + strings.Repeat("z", n%6/5*20_000)
			}, keyOrder: texts,
			value: number, source: func(v int) int { return (v + 21) % 3 },
		}.test,
		"join": shape[string, int]{key: text, keyOrder: texts, value: number, source: func(v int) int { return (v + 21) % 3 }}.test,
		"sorted join": shape[int, int]{
			key: number, keyOrder: ints, value: number, order: ints, source: func(v int) int { return (v + 21) % 3 },
		}.test,
		"combined join": shape[int, [2]int]{
			key: number, keyOrder: ints, value: func(n int) [2]int { return [2]int{n % 3, n} },
			combine: func(a, b [2]int) [2]int { return [2]int{a[0], a[1] + b[1]} }, source: func(v [2]int) int { return v[0] },
		}.test,
	} {
		t.Run(name, test)
	}
}
