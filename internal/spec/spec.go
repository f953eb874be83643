// Package mapreduce is imported as spec. It declares the types that the public package
// of that name shares with the task loop, and documents. It has the same name so that
// messages spell the types as users do.
package mapreduce

import "io"

// Pair is one record of a job's output.
type Pair[K, V any] struct {
	Key   K
	Value V
}

func (*Pair[K, V]) pair() {}

// IsPair reports whether T is a [Pair].
func IsPair[T any]() bool {
	_, ok := any(new(T)).(interface{ pair() })
	return ok
}

// None stands for no key or no value.
type None struct{}

// Joined is one row of a join.
type Joined[L, R any] struct {
	Left  *L
	Right *R
}

// Out writes a record to a named output.
type Out[T any] func(T)

// The phases of a job.
const (
	Map    = "map"
	Reduce = "reduce"
)

// Task is what a task knows about itself.
type Task struct {
	Phase     string
	Partition int
	Attempt   int
	File      string
	Path      string
	Tasks     int
	AtOnce    int
}

// File is a side file.
type File interface {
	Open() (io.ReadCloser, error)
}

// Required stands for the default of a parameter that has none.
type Required[T any] struct{}

func (Required[T]) zero() any { return *new(T) }

// ZeroOf gives the zero value of a [Required]'s type.
func ZeroOf(value any) (zero any, isRequired bool) {
	if r, ok := value.(interface{ zero() any }); ok {
		return r.zero(), true
	}
	return nil, false
}
