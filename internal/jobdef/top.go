package jobdef

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/codec"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
)

// Top lets through the first k emits of a task, by key.
func Top[K, V any](k int) Filter {
	return func(out task.Sink) task.Sink {
		t := &top[K, V]{k: k, out: out.(task.Emitter[K, V]).Emit()}
		t.key, _ = codec.New[K](codec.Key) // the job has been checked
		t.value, _ = codec.New[V](codec.Value)
		return t
	}
}

type top[K, V any] struct {
	k     int
	key   *codec.Codec[K]
	value *codec.Codec[V]
	out   func(K, V)
	kept  []ranked
	bound *string // the kth key when kept was last pruned
	pair  spec.Pair[K, V]
	buf   []byte
}

// ranked is a packed key, and a value in the wire form, which breaks ties in the
// same way on every machine.
type ranked struct{ key, value string }

func (t *top[K, V]) Emit() func(K, V) {
	return func(key K, value V) {
		t.pair = spec.Pair[K, V]{Key: key, Value: value}
		t.buf = t.key.Pack(t.buf[:0], &t.pair.Key)
		if t.bound != nil && string(t.buf) > *t.bound {
			return
		}
		n := len(t.buf)
		t.buf = t.value.AppendWire(t.buf, &t.pair.Value, false)
		both := string(t.buf)
		if t.kept = append(t.kept, ranked{both[:n], both[n:]}); len(t.kept)/2 > t.k {
			t.prune()
			t.bound = new(t.kept[t.k-1].key)
		}
	}
}

func (t *top[K, V]) prune() {
	slices.SortFunc(t.kept, func(a, b ranked) int {
		return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.value, b.value))
	})
	t.kept = t.kept[:min(len(t.kept), t.k)]
}

func (t *top[K, V]) Close() error {
	t.prune()
	for _, r := range t.kept {
		t.key.UnpackString(r.key, &t.pair.Key)
		if err := t.value.ParseWire(r.value, &t.pair.Value, false); err != nil {
			return err
		}
		t.out(t.pair.Key, t.pair.Value)
	}
	return nil
}
