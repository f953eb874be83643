package mrtest

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/hadoop/partition"
	"github.com/sluice/sluice/internal/jobdef"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
)

// record is one emit in its wire form.
type record struct {
	key, value string
	source     int
}

// wire does what lies between mappers and reducers, on text as Hadoop does.
type wire[K, V any] struct {
	*jobdef.Keyed[K, V]
	job   *jobdef.Job
	key   *codec.Codec[K]
	value *codec.Codec[V]
	ascii bool
	pair  spec.Pair[K, V]
	buf   []byte

	verify bool
	lost   error

	// What the first run reduced, whose size bounds rounding errors.
	sent     map[string][]V
	reducing *string   // the key in hand; nil in Flush
	origins  []*string // for each output record
}

func newWire[K, V any](j *jobdef.Job) *wire[K, V] {
	w := &wire[K, V]{Keyed: j.Middle.(*jobdef.Keyed[K, V]), job: j, sent: map[string][]V{}, ascii: j.Layout().KeyFields() > 1}
	w.key, w.value, _ = w.Codecs(j) // the job has been checked
	return w
}

func (w *wire[K, V]) sink(records *[]record, source int) task.SinkFunc[K, V] {
	return func(key K, value V) {
		w.pair = spec.Pair[K, V]{Key: key, Value: value}
		w.buf = w.key.AppendWire(w.buf[:0], &w.pair.Key, w.ascii)
		n := len(w.buf)
		w.buf = w.value.AppendWire(w.buf, &w.pair.Value, w.ascii)
		text := string(w.buf)
		r := record{text[:n], text[n:], source}
		*records = append(*records, r)
		if w.verify && w.lost == nil {
			var back spec.Pair[K, V]
			w.lost = cmp.Or(w.key.ParseWire(r.key, &back.Key, w.ascii), w.value.ParseWire(r.value, &back.Value, w.ascii))
			w.lost = cmp.Or(w.lost, loss(&w.pair, &back))
			w.sent[r.key] = append(w.sent[r.key], back.Value)
		}
	}
}

// runs yields the stretches of records for which same holds.
func runs(records []record, same func(a, b record) bool) (all [][]record) {
	for len(records) > 0 {
		n := 1
		for n < len(records) && same(records[0], records[n]) {
			n++
		}
		all, records = append(all, records[:n]), records[n:]
	}
	return all
}

func sameKey(a, b record) bool { return a.key == b.key }

// arrange sorts records by key, and orders and combines values as how says.
func (w *wire[K, V]) arrange(records []record, how way, random *rand.Rand) (arranged []record, err error) {
	slices.SortStableFunc(records, func(a, b record) int { return cmp.Or(strings.Compare(a.key, b.key), a.source-b.source) })
	for _, group := range runs(records, func(a, b record) bool { return a.key == b.key && a.source == b.source }) {
		first, last := group[0].value, group[len(group)-1].value
		switch how.order {
		case fully:
			slices.Reverse(group)
			displace(group, 0, first)
		case partly:
			random.Shuffle(len(group), func(i, j int) { group[i], group[j] = group[j], group[i] })
			displace(group, len(group)-1, last)
		default:
		}
		if how.combine != plain && w.Combine != nil {
			if group, err = w.combine(group, how.combine, random); err != nil {
				return nil, err
			}
		}
		if w.job.SortValues {
			slices.SortFunc(group, func(a, b record) int { return strings.Compare(a.value, b.value) })
		}
		arranged = append(arranged, group...)
	}
	return arranged, nil
}

// displace puts another value than was at an end of group, if there is one, so that
// taking the first or the last value never passes by luck.
func displace(group []record, end int, was string) {
	if i := slices.IndexFunc(group, func(r record) bool { return r.value != was }); i >= 0 && group[end].value == was {
		group[i], group[end] = group[end], group[i]
	}
}

// combine folds a whole group from the left; or neighbours, starting from the
// right, until a random number are left.
func (w *wire[K, V]) combine(group []record, how amount, random *rand.Rand) ([]record, error) {
	values := make([]V, len(group))
	for i, r := range group {
		if err := w.value.ParseWire(r.value, &values[i], w.ascii); err != nil {
			return nil, err
		}
	}
	if how == fully {
		for _, v := range values[1:] {
			values[0] = w.Combine(values[0], v)
		}
		values = values[:1]
	}
	for keep, i := 1+random.IntN(2), len(values)-2; len(values) > keep; i = max(len(values)-2-random.IntN(8), 0) {
		values[i] = w.Combine(values[i], values[i+1])
		values = slices.Delete(values, i+1, i+2)
	}
	group = group[:len(values)]
	for i := range group {
		group[i].value = string(w.value.AppendWire(w.buf[:0], &values[i], w.ascii))
	}
	return group, nil
}

// part is the input of one reducer.
type part struct {
	number  int
	records []record
}

func (w *wire[K, V]) partition(records []record, reducers amount) (parts []part) {
	keys := runs(records, sameKey)
	count := cmp.Or(w.job.Reducers, map[amount]int{plain: 1, fully: len(keys), partly: 3}[reducers])
	if count <= 1 {
		return []part{{0, records}}
	}
	byNumber, named := map[int][]record{}, map[string]int{}
	hash := w.Partitioner(w.job, partition.Router(w.job, jobdef.Routing{Reducers: count}))
	for i, group := range keys {
		_ = w.key.ParseWire(group[0].key, &w.pair.Key, w.ascii) // the reduce task reports it
		var n int
		switch apart := reducers == fully && w.job.Reducers == 0; {
		case w.job.TotalOrder, apart && w.PartitionBy == nil:
			n = i * count / len(keys)
		case apart:
			name := w.PartitionBy(w.pair.Key)
			named[name] = cmp.Or(named[name], len(named)+1)
			n = named[name] - 1
		default:
			n = hash(&w.pair.Key)
		}
		byNumber[n] = append(byNumber[n], group...)
	}
	for _, n := range slices.Sorted(maps.Keys(byNumber)) {
		parts = append(parts, part{n, byNumber[n]})
	}
	return parts
}

// groups feeds sorted records to a reducer.
type groups[K, V any] struct {
	*wire[K, V]
	current, rest []record
	err           error
}

func (g *groups[K, V]) Next(key *K) bool {
	if g.reducing = nil; len(g.rest) == 0 || g.err != nil {
		return false
	}
	n := slices.IndexFunc(g.rest, func(r record) bool { return r.key != g.rest[0].key })
	if n < 0 {
		n = len(g.rest)
	}
	g.current, g.rest = g.rest[:n], g.rest[n:]
	g.reducing = &g.current[0].key
	g.err = g.key.ParseWire(g.current[0].key, key, g.ascii)
	return g.err == nil
}

func (g *groups[K, V]) Values(yield func(V) bool) {
	for _, r := range g.current {
		if g.err = g.value.ParseWire(r.value, &g.pair.Value, g.ascii); g.err != nil || !yield(g.pair.Value) {
			return
		}
	}
}

func (g *groups[K, V]) Err() error { return g.err }
func (g *groups[K, V]) Close()     {}
