package jobdef

import "iter"

// Fold is a reducer that folds a key's values into one.
type Fold[K, V any] func(a, b V) V

// Reduce emits the folded value.
func (f Fold[K, V]) Reduce(key K, values iter.Seq[V], emit func(K, V)) error {
	var folded V
	first := true
	for v := range values {
		if first {
			folded, first = v, false
		} else {
			folded = f(folded, v)
		}
	}
	emit(key, folded)
	return nil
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
