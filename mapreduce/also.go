package mapreduce

import (
	"github.com/sluice/sluice/internal/jobdef"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Out writes a record to one of a job's named outputs. It is injected by the name
// given to [To], into mappers, reducers and whatever else is wired for their task.
// Like [Emit], it captures the record at once, and belongs to the task's goroutine.
// It is a func(T), so a unit test passes a closure.
type Out[T any] = spec.Out[T]

// Destination is a named output, of records of type T.
type Destination[T any] struct {
	name, origin string
	format       Output[T]
	folder       func(T) string
}

// AnyDestination is a [Destination] of any type.
type AnyDestination interface{ named() jobdef.Named }

// To declares a named output for [Job.Also].
func To[T any](name string, format Output[T]) Destination[T] {
	return Destination[T]{name: name, origin: param.Caller(1), format: format}
}

// By puts each record in the folder that folder names, as [Job.OutputBy] does.
func (d Destination[T]) By(folder func(T) string) Destination[T] {
	d.folder = folder
	return d
}

func (d Destination[T]) named() jobdef.Named {
	return jobdef.NewNamed(d.name, d.origin, d.format, d.folder)
}

// Also gives the job more outputs, each written through an injected [Out]. Each goes
// to the folder of its name below the output, and the job's emits to the folder of
// the job's name, all in one commit.
func (j *Job[I, K, V, K2, V2]) Also(outputs ...AnyDestination) *Job[I, K, V, K2, V2] {
	for _, o := range outputs {
		j.def().Named = append(j.def().Named, o.named())
	}
	return j
}
