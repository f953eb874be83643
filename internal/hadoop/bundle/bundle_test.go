package bundle

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/jobdef/wire"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/testing/seeded"
)

type pair[V any] struct {
	key    string
	source int
	value  V
}

// sorted is the groups of pairs that are in order.
type sorted[V any] struct{ group, rest []pair[V] }

func (s *sorted[V]) Next(key *string) bool {
	n := 0
	for ; n < len(s.rest) && s.rest[n].key == s.rest[0].key; n++ {
		*key = s.rest[0].key
	}
	s.group, s.rest = s.rest[:n], s.rest[n:]
	return n > 0
}

func (s *sorted[V]) Values(yield func(V) bool) {
	for i := 0; i < len(s.group) && yield(s.group[i].value); {
		i++
	}
}

func (*sorted[V]) Err() error { return nil }
func (*sorted[V]) Close()     {}

func formatOf[V any](t require.TestingT, l wire.Layout, sortValues bool) Format {
	key, keyErr := codec.New[string](codec.Key)
	value, err := codec.New[V](map[bool]codec.Role{false: codec.Value, true: codec.SortedValue}[sortValues])
	require.NoError(t, errors.Join(keyErr, err))
	l.Sorted = l.Sourced || sortValues
	return Format{wire.NewPacker(l, key, value), l, sortValues}
}

// send gives the bundles of one of so many map tasks, for reducer 0.
func send[V any](t require.TestingT, f Format, source, tasks int, pairs []pair[V]) []string {
	var out bytes.Buffer
	require.NoError(t, NewWriter(&out, f, source, tasks).Send(&sorted[V]{rest: pairs}, 0, "r"))
	require.NotContains(t, out.String(), "\r")
	return slices.Collect(strings.Lines(out.String()))
}

// shuffled is what Hadoop makes of bundles.
func shuffled(f Format, bundles []string) io.Reader {
	slices.SortStableFunc(bundles, func(a, b string) int { return strings.Compare(f.Layout.SortKey(a), f.Layout.SortKey(b)) })
	return strings.NewReader(strings.Join(bundles, ""))
}

var text = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "\x00", "\x01", "\x0b", "\r\n", "\t", "\xe9", strings.Repeat("x", 60)}), 0, 3).Draw(t, "parts"), "")
})

// Whatever order ties arrive in, the reducer gets every record: by key, then by
// source, and then by value if the job asks for that.
func TestRecordsArriveInOrder(t *testing.T) {
	t.Run("strings", func(t *testing.T) { arriveInOrder(t, text, strings.Compare) })
	t.Run("words", func(t *testing.T) { arriveInOrder(t, rapid.Int64(), cmp.Compare) })
	t.Run("bytes", func(t *testing.T) { arriveInOrder(t, rapid.Int8(), cmp.Compare) })
	t.Run("nothing", func(t *testing.T) { arriveInOrder(t, rapid.Just(struct{}{}), func(_, _ struct{}) int { return 0 }) })
}

func arriveInOrder[V any](t *testing.T, values *rapid.Generator[V], compare func(a, b V) int) {
	order := func(a, b pair[V]) int {
		return cmp.Or(strings.Compare(a.key, b.key), cmp.Compare(a.source, b.source), compare(a.value, b.value))
	}
	seeded.Check(t, func(t *rapid.T) {
		f := formatOf[V](t, wire.Layout{Routed: rapid.Bool().Draw(t, "routed"), Sourced: rapid.Bool().Draw(t, "sourced")}, rapid.Bool().Draw(t, "sorted"))
		tasks, keys := rapid.SampledFrom([]int{1, 50_000, 500_000, 1 << 30}).Draw(t, "tasks"), rapid.SliceOfN(text, 1, 6).Draw(t, "keys")
		var want []pair[V]
		var bundles []string
		for range rapid.IntRange(1, 4).Draw(t, "mappers") {
			source, own := 0, []pair[V]{}
			if f.Layout.Sourced {
				source = rapid.IntRange(0, 1).Draw(t, "source")
			}
			for _, value := range rapid.SliceOfN(values, 0, 40).Draw(t, "values") {
				own = append(own, pair[V]{rapid.SampledFrom(keys).Draw(t, "key"), source, value})
			}
			slices.SortFunc(own, order)
			want, bundles = append(want, own...), append(bundles, send(t, f, source, tasks, own)...)
		}
		slices.SortFunc(want, order)

		groups := NewReader(iotest.HalfReader(shuffled(f, rapid.Permutation(bundles).Draw(t, "arrival"))), f, 0)
		in, got := groups.(task.Grouper[string, V]), []pair[V](nil)
		for key := ""; in.Next(&key); {
			require.True(t, got == nil || got[len(got)-1].key < key)
			for value := range in.Values {
				got = append(got, pair[V]{key, want[len(got)].source, value})
			}
		}
		require.NoError(t, groups.Err())
		if !f.SortValues {
			slices.SortFunc(got, order)
		}
		require.Equal(t, want, got)
	})
}

func TestAReducerHoldsOneBundleOfEachTask(t *testing.T) {
	const tasks, perTask = 3, 10_000
	for _, keys := range []int{1, 7, 1 << 30} {
		for _, sortValues := range []bool{false, true} {
			random, f := rand.New(rand.NewPCG(1, 2)), formatOf[int](t, wire.Layout{}, sortValues)
			var bundles []string
			for range tasks {
				pairs := make([]pair[int], perTask)
				for i := range pairs {
					pairs[i] = pair[int]{key: strconv.Itoa(random.IntN(keys)), value: i / 1000}
				}
				slices.SortStableFunc(pairs, func(a, b pair[int]) int { return strings.Compare(a.key, b.key) })
				bundles = append(bundles, send(t, f, 0, 8000, pairs)...)
			}
			assert.Less(t, len(bundles), tasks*perTask/50)
			r, most, size := newReader(shuffled(f, bundles), f, 0), 0, 0
			for _, ok := r.NextKey(); ok; _, ok = r.NextKey() {
				for values := r.NextValues(); values != ""; values = r.NextValues() {
					most, size = max(most, len(r.current)+len(r.waiting)), size+len(values)
				}
			}
			assert.Equal(t, 8*tasks*perTask, size)
			assert.LessOrEqual(t, most, tasks+1, "%d keys, sorted: %t", keys, sortValues)
		}
	}
}

// keysOf reads the keys alone, as a reducer does that ignores its values.
func keysOf(in io.Reader, f Format, reducer int) (keys []string, _ error) {
	r := newReader(in, f, reducer)
	for key, ok := r.NextKey(); ok; key, ok = r.NextKey() {
		keys = append(keys, key)
	}
	return keys, r.Err()
}

func TestFaultsAreNotAnEnd(t *testing.T) {
	f, broken := formatOf[int](t, wire.Layout{}, true), errors.New("broken pipe")
	one := func(pairs ...pair[int]) string { return send(t, f, 0, 1, pairs)[0] }
	good := one(pair[int]{"a", 0, 1}, pair[int]{"a", 0, 2}, pair[int]{"b", 0, 3})
	var backward bytes.Buffer // a bundle whose second key sorts before its first
	w := NewWriter(&backward, f, 0, 1)
	require.NoError(t, f.Packer.Pack(&sorted[int]{rest: []pair[int]{{"b", 0, 1}}}, w))
	w.body = appendField(appendField(w.body, nil), make([]byte, 8))
	require.NoError(t, errors.Join(w.end(), w.out.Flush()))
	for name, tt := range map[string]struct {
		in      io.Reader
		reducer int
		want    error
	}{
		"none":                {strings.NewReader(good + good), 0, nil},
		"cut off":             {strings.NewReader(good[:len(good)-2]), 0, errDamaged},
		"another first line":  {strings.NewReader("A" + good[1:]), 0, errDamaged},
		"a plain line":        {strings.NewReader("a\ta1\n"), 0, errDamaged},
		"another's key":       {strings.NewReader(good), 1, errMisrouted},
		"keys out of order":   {strings.NewReader(one(pair[int]{"b", 0, 1}) + good), 0, errOrder},
		"values out of order": {strings.NewReader(one(pair[int]{"a", 0, 2}) + good), 0, errOrder},
		"within a bundle":     {strings.NewReader(backward.String() + one(pair[int]{"b", 0, 2})), 0, errOrder},
		"a read fails":        {io.MultiReader(strings.NewReader(good), iotest.ErrReader(broken)), 0, broken},
	} {
		keys, err := keysOf(tt.in, f, tt.reducer)
		if assert.ErrorIs(t, err, tt.want, name); tt.want == nil {
			assert.Equal(t, []string{"a", "b"}, keys)
		}
	}
}

func FuzzReader(f *testing.F) {
	format := formatOf[string](f, wire.Layout{}, false)
	good := send(f, format, 0, 1, []pair[string]{{"a", 0, "\n"}, {"b", 0, "\x0b"}})[0]
	f.Add(good + good)
	f.Fuzz(func(t *testing.T, text string) {
		if keys, err := keysOf(strings.NewReader(text), format, 0); err == nil && text != "" {
			require.Equal(t, []string{"a", "b"}, keys, "only the seed's bundle has a right checksum")
		}
	})
}
