package jobdef

import (
	"iter"

	"github.com/sluice/sluice/internal/task"
)

// Fold is a reducer that folds a key's values into one.
type Fold[K, V any] func(a, b V) V

// Reduce emits the folded value.
func (f Fold[K, V]) Reduce(key K, values iter.Seq[V], emit func(K, V)) error {
	f.Bind(values, emit, task.BuiltIn{})(key)
	return nil
}

// Bind gives Reduce as a function of the key alone.
//
//go:noinline
func (f Fold[K, V]) Bind(values iter.Seq[V], emit func(K, V), _ task.BuiltIn) func(K) {
	var folded V
	var first bool
	fold := func(v V) bool {
		if first {
			folded, first = v, false
		} else {
			folded = f(folded, v)
		}
		return true
	}
	return func(key K) {
		first = true
		values(fold)
		emit(key, folded)
	}
}

// Each is a reducer that passes every value on.
type Each[K, V any] struct{}

// Reduce emits each value under its key.
func (Each[K, V]) Reduce(key K, values iter.Seq[V], emit func(K, V)) error {
	for v := range values {
		emit(key, v)
	}
	return nil
}
