package mapreduce

import (
	"iter"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/task"
)

// MapFunc makes a [Mapper] of a function. It suits a mapper that needs nothing injected.
func MapFunc[I, K, V any](f func(record I, emit Emit[K, V]) error) Mapper[I, K, V] {
	return mapFunc[I, K, V](f)
}

type mapFunc[I, K, V any] func(I, Emit[K, V]) error

func (f mapFunc[I, K, V]) Map(record I, emit Emit[K, V]) error { return f(record, emit) }

func (f mapFunc[I, K, V]) Func(task.BuiltIn) func(I, Emit[K, V]) error { return f }

// FilterMap makes a [Mapper] that emits what f returns, if it also returns true.
func FilterMap[I, K, V any](f func(record I) (key K, value V, keep bool)) Mapper[I, K, V] {
	return filterMap[I, K, V](f)
}

type filterMap[I, K, V any] func(I) (K, V, bool)

func (f filterMap[I, K, V]) Map(record I, emit Emit[K, V]) error {
	if key, value, keep := f(record); keep {
		emit(key, value)
	}
	return nil
}

// Identity returns a [Mapper] that emits the pairs that it reads, such as another job's output.
func Identity[K, V any]() Mapper[Pair[K, V], K, V] { return jobdef.Identity[K, V]{} }

// ReduceFunc makes a [Reducer] of a function.
func ReduceFunc[K, V, K2, V2 any](f func(key K, values iter.Seq[V], emit Emit[K2, V2]) error) Reducer[K, V, K2, V2] {
	return reduceFunc[K, V, K2, V2](f)
}

type reduceFunc[K, V, K2, V2 any] func(K, iter.Seq[V], Emit[K2, V2]) error

func (f reduceFunc[K, V, K2, V2]) Reduce(key K, values iter.Seq[V], emit Emit[K2, V2]) error {
	return f(key, values, emit)
}

// Aggregate makes a job that folds each key's values into one, as a count or a sum
// does. fold is both its reducer and its [Job.Combine], and keeps to that one's rules.
func Aggregate[I, K, V any, M Mapper[I, K, V]](name string, m M, fold func(a, b V) V) *Job[I, K, V, K, V] {
	j := New(name, m, jobdef.Fold[K, V](fold)).Combine(fold)
	j.def().Folds = true
	return j
}

// Top makes a job whose output is the first k of its mapper's emits, in the order of
// their keys: tag a field `sort:"desc"` for the largest. Among equal keys the choice
// is arbitrary, but always the same. Each task holds about 2k records.
func Top[I, K, V any, M Mapper[I, K, V]](name string, k int, m M) *Job[I, K, V, K, V] {
	j := New(name, m, jobdef.Each[K, V]{}).Reducers(1)
	if k < 1 {
		j.fault("Top takes 1 or more records, not %d", k)
	}
	j.def().Filter = jobdef.Top[K, V](k)
	j.def().Sources[0].Filter = j.def().Filter
	return j
}
