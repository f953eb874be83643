package task

import (
	"github.com/sluice/sluice/di"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/internal/wiring"
)

// Opener gives a task its sink for the nth named output, an [Emitter] of that output's
// records and None. It is called at most once for each, when the first is written.
type Opener func(n int) (Sink, error)

// Named is a named output, with the type of its records hidden.
type Named struct {
	wiring.Output
	bind func(c *di.Container, r *run, n int)
}

// NewNamed declares an output that is injected as an Out[T].
func NewNamed[T any](name, origin string) Named {
	return Named{
		Output: wiring.Output{Name: name, Origin: origin, Placeholder: func(c *di.Container) { di.BindName(c, name, spec.Out[T](func(T) {})) }},
		bind:   func(c *di.Container, r *run, n int) { di.BindName(c, name, out[T](r, n)) },
	}
}

func out[T any](r *run, n int) spec.Out[T] {
	var write func(T, spec.None)
	put, err := staged(r, func(rec T, none spec.None) {
		if r.also == nil {
			return // the task is only sampling
		}
		if write == nil {
			sink, err := r.also(n)
			if err != nil {
				panic(guard.Abort(err))
			}
			write = sink.(Emitter[T, spec.None]).Emit()
		}
		write(rec, none)
	})
	if err != nil {
		panic(guard.Abort(err))
	}
	put = checked(r, put)
	return func(rec T) { put(rec, spec.None{}) }
}

// bindNamed binds the task's nth named output.
func (r *run) bindNamed(c *di.Container, n int) { r.config.Named[n].bind(c, r, n) }
