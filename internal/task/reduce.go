package task

import (
	"cmp"
	"fmt"
	"iter"
	"sync/atomic"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task/guard"
)

// Groups is a partition's keys and values. It is also a [Grouper] of the task's
// types. Whoever made it closes it.
type Groups interface {
	Err() error
	Close()
}

// Grouper is the typed side of [Groups].
type Grouper[K, V any] interface {
	// Next moves to the next key, past what is left of the last one's values.
	Next(key *K) bool
	// Values yields the current key's values.
	Values(yield func(V) bool)
}

// ReduceTask describes one reduce task.
type ReduceTask struct {
	Partition, Attempt int
	Tasks, AtOnce      int // of the phase; 1 by default
	In                 Groups
	Out                Sink
	Also               Opener
	// InLanes says that this is one of several calls that share the task's keys.
	InLanes bool
}

// Reduce runs one reduce task.
func (p *Process) Reduce(t ReduceTask) error {
	facts := spec.Task{Phase: spec.Reduce, Partition: t.Partition, Attempt: t.Attempt, Tasks: t.Tasks, AtOnce: t.AtOnce}
	return p.task(facts, t.Also, ReducedKeys, func(r *run) error {
		r.inLanes = t.InLanes
		if err := p.config.Reducer.run(r, t); err != nil {
			return fmt.Errorf("reducer %d: %w", t.Partition, err)
		}
		return nil
	})
}

// Reducer is a reducer of any types.
type Reducer interface {
	TypeName() string
	Targets() []any
	// Check finds what would go wrong in any task.
	Check() error
	// Stateless reports whether the reducer has nowhere to keep anything between keys.
	Stateless() bool
	run(*run, ReduceTask) error
}

type reducer[K, V, K2, V2 any] interface {
	Reduce(K, iter.Seq[V], func(K2, V2)) error
}

type reducing[K, V, K2, V2 any] struct{ prototype }

// NewReducer hides the types of r.
func NewReducer[K, V, K2, V2 any](r reducer[K, V, K2, V2]) Reducer {
	return reducing[K, V, K2, V2]{prototype{r}}
}

func (p reducing[K, V, K2, V2]) Check() error { return checkWorker[K2, V2]("reducer", p.prototype) }

// BuiltIn marks a method of one of Sluice's own workers, which users cannot declare by chance.
type BuiltIn struct{}

// builtIn is a reducer of Sluice's own. It is known to be stateless and to misuse
// nothing, so it needs no guard, and no allocation, for each key.
type builtIn[K, V, K2, V2 any] interface {
	// Bind gives Reduce as a function of the key alone.
	Bind(values iter.Seq[V], emit func(K2, V2), _ BuiltIn) func(K)
}

func (p reducing[K, V, K2, V2]) Stateless() bool {
	_, ours := p.value.(builtIn[K, V, K2, V2])
	worker := p.clone()
	_, setsUp := worker.(setupper)
	_, flushes := worker.(flusher[K2, V2])
	return ours || p.holdsNothing() && !setsUp && !flushes
}

// ranging marks a key whose values are being ranged over.
const ranging = -1

func (p reducing[K, V, K2, V2]) run(r *run, t ReduceTask) error {
	groups, emit := t.In.(Grouper[K, V]), emitter[K2, V2](r, t.Out)
	var key K
	var more bool
	if err := guard.Protect(func() error { more = groups.Next(&key); return t.In.Err() }); !more || err != nil {
		return err
	}
	var open atomic.Int64 // the number of the key whose values may be ranged over, or 0, or ranging
	values := func(nth int64, yield func(V) bool) {
		if !open.CompareAndSwap(nth, ranging) {
			r.fail(errRanged)
			return
		}
		defer open.Store(0)
		groups.Values(yield)
	}
	feed := func(worker reducer[K, V, K2, V2]) error {
		var direct func(K)
		if b, ok := worker.(builtIn[K, V, K2, V2]); ok {
			direct = b.Bind(groups.Values, emit, BuiltIn{})
		}
		for nth := int64(1); more; more, nth = groups.Next(&key), nth+1 {
			if r.done++; direct != nil {
				direct(key)
			} else {
				this := nth
				open.Store(this)
				if err := worker.Reduce(key, func(yield func(V) bool) { values(this, yield) }, emit); err != nil {
					return err
				}
				if open.Swap(0) == ranging {
					return errRanging
				}
			}
			if r.poked.Load() {
				if err := r.answer(); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return work(r, p.prototype, emit, func(worker any) error {
		err := guard.Protect(func() error { return feed(worker.(reducer[K, V, K2, V2])) })
		// Values that ended early are the cause of whatever the reducer made of them.
		if cause := t.In.Err(); cause != nil || err == nil {
			return cause
		}
		if err = cmp.Or(r.stopped(), err); record.IsBad(err) {
			err = fmt.Errorf("%w (only a mapper can set a record aside as bad)", err)
		}
		if record.IsBlameless(err) {
			return err
		}
		return fmt.Errorf("key %s: %w", Excerpt(fmt.Sprintf("%+v", key)), err)
	})
}
