package mapreduce

import (
	"iter"

	spec "github.com/sluice/sluice/internal/spec"
)

// Emit hands a key and a value to the next stage. Both are captured at once, so
// changing them afterwards changes nothing. A call from another goroutine, or
// after its task has ended, fails the job.
type Emit[K, V any] = func(K, V)

// Mapper turns each input record into any number of keys and values.
//
// It may also have the methods Setup() error, called after injection, and
// Flush(Emit[K, V]) error, called after a task's last record.
type Mapper[I, K, V any] interface {
	Map(record I, emit Emit[K, V]) error
}

// Reducer turns a key and all its values into any number of output records. It
// may stop ranging over values early, but cannot range twice.
//
// It may have Setup and Flush methods, like a [Mapper].
type Reducer[K, V, K2, V2 any] interface {
	Reduce(key K, values iter.Seq[V], emit Emit[K2, V2]) error
}

// Pair is one record of a job's output, and so what the next job's mapper takes.
//
//	struct {
//		Key   K
//		Value V
//	}
type Pair[K, V any] = spec.Pair[K, V]

// None stands for no key or no value. It takes no room in the output.
type None = spec.None
