package jobdef

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/codec"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
)

// Textual is a [Middle] whose keys and values are in wire form, so that a test can
// arrange them at will without knowing their types. It is safe for concurrent use.
type Textual interface {
	// Sink hands use each emit. If inspect is not nil, it is then given pointers to
	// the pair as emitted and as read back.
	Sink(use func(key, value string), inspect func(sent, back any, err error)) task.Sink
	// Fold combines values[i] with the next, for each i that pick gives, until that is negative.
	Fold(values []string, pick func(left int) int) ([]string, error)
	// Value reads a value.
	Value(text string) any
	// HasGroups reports whether the job has PartitionBy, and Group gives what that makes of a key.
	HasGroups() bool
	Group(key string) string
	// Partition gives a function that finds a key's reducer.
	Partition(r Router) func(key string) int
	// Groups feeds a reducer what next gives, until that has no values.
	Groups(next func() (key string, values []string)) task.Groups
}

// TextualOf gives the middle of a job that has a reducer, and has been checked.
func TextualOf(j *Job) Textual {
	return j.Middle.(interface{ textual(*Job) Textual }).textual(j)
}

type textual[K, V any] struct {
	*Keyed[K, V]
	job   *Job
	key   *codec.Codec[K]
	value *codec.Codec[V]
	ascii bool
}

func (m *Keyed[K, V]) textual(j *Job) Textual {
	key, value, _ := m.Codecs(j)
	return &textual[K, V]{m, j, key, value, j.Layout().KeyFields() > 1}
}

func (t *textual[K, V]) Sink(use func(key, value string), inspect func(sent, back any, err error)) task.Sink {
	var pair spec.Pair[K, V]
	var buf []byte
	return task.SinkFunc[K, V](func(key K, value V) {
		pair = spec.Pair[K, V]{Key: key, Value: value}
		buf = t.key.AppendWire(buf[:0], &pair.Key, t.ascii)
		n := len(buf)
		buf = t.value.AppendWire(buf, &pair.Value, t.ascii)
		text := string(buf)
		use(text[:n], text[n:])
		if inspect != nil {
			back := new(spec.Pair[K, V])
			inspect(&pair, back, cmp.Or(t.key.ParseWire(text[:n], &back.Key, t.ascii), t.value.ParseWire(text[n:], &back.Value, t.ascii)))
		}
	})
}

func (t *textual[K, V]) Fold(texts []string, pick func(left int) int) ([]string, error) {
	values := make([]V, len(texts))
	for i, text := range texts {
		if err := t.value.ParseWire(text, &values[i], t.ascii); err != nil {
			return nil, err
		}
	}
	for i := pick(len(values)); i >= 0; i = pick(len(values)) {
		if values[i] = t.Combine(values[i], values[i+1]); i == 0 {
			values[1], values = values[0], values[1:] // no need to move the rest
		} else {
			values = slices.Delete(values, i+1, i+2)
		}
	}
	folded := make([]string, len(values))
	for i := range values {
		folded[i] = string(t.value.AppendWire(nil, &values[i], t.ascii))
	}
	return folded, nil
}

func (t *textual[K, V]) parseKey(text string) *K {
	key := new(K)
	_ = t.key.ParseWire(text, key, t.ascii) // the reduce task reports it
	return key
}

func (t *textual[K, V]) Value(text string) any {
	var value V
	_ = t.value.ParseWire(text, &value, t.ascii) // the reduce task reports it
	return value
}

func (t *textual[K, V]) HasGroups() bool { return t.partitions() }

func (t *textual[K, V]) Group(key string) string { return t.PartitionBy(*t.parseKey(key)) }

func (t *textual[K, V]) Partition(r Router) func(key string) int {
	reducer := t.Partitioner(t.job, r)
	return func(key string) int { return reducer(t.parseKey(key)) }
}

func (t *textual[K, V]) Groups(next func() (key string, values []string)) task.Groups {
	return &textGroups[K, V]{textual: t, next: next}
}

type textGroups[K, V any] struct {
	*textual[K, V]
	next    func() (string, []string)
	values  []string
	current V
	err     error
}

func (g *textGroups[K, V]) Next(key *K) bool {
	var text string
	if text, g.values = g.next(); len(g.values) == 0 || g.err != nil {
		return false
	}
	g.err = g.key.ParseWire(text, key, g.ascii)
	return g.err == nil
}

func (g *textGroups[K, V]) Values(yield func(V) bool) {
	for _, text := range g.values {
		if g.err = g.value.ParseWire(text, &g.current, g.ascii); g.err != nil || !yield(g.current) {
			return
		}
	}
}

func (g *textGroups[K, V]) Err() error { return g.err }
func (g *textGroups[K, V]) Close()     {}
