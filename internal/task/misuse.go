package task

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/spec/goroutine"
	"github.com/sluice/sluice/internal/task/guard"
)

var (
	errOtherGoroutine = errors.New("emit was called from another goroutine than the task's, or an Out was: " +
		"let the goroutines hand back their results, and emit those from Map or Reduce")
	errLateEmit = errors.New("emit was called after its task had ended, or an Out was: keep neither in a shared value")
	errRanged   = errors.New("a key's values can be ranged over only once, and only during its own Reduce: keep them with slices.Collect")
	errRanging  = errors.New("the values were still being ranged over when Reduce returned: wait for the loop, or call the stop of iter.Pull")
)

// emitter gives the emit of a sink as user code gets it. A sink that checks its
// caller by itself saves a call for each record.
func emitter[K, V any](r *run, s Sink) func(K, V) {
	if s, ok := s.(interface {
		EmitFor(*goroutine.Owner) func(K, V)
	}); ok {
		return s.EmitFor(&r.owner)
	}
	return checked(r, s.(Emitter[K, V]).Emit())
}

// checked lets only the task's goroutine call out, and only while the
// task runs. It is not inlined, because that would slow the closure.
//
//go:noinline
func checked[K, V any](r *run, out func(K, V)) func(K, V) {
	return func(key K, value V) {
		if r.owner.Allows(new(byte)) {
			out(key, value)
		}
	}
}

func (p *Process) refuseEmit(late bool) {
	if late {
		p.fail(errLateEmit)
	} else {
		p.fail(errOtherGoroutine)
	}
}

// fail ends the whole run for a mistake that user code made, on any goroutine. It
// does not panic, because nothing may be there to recover.
func (p *Process) fail(mistake error) {
	if p.mistake.Load() == nil {
		err := fmt.Errorf("%w%s", mistake, guard.Stack())
		p.mistake.CompareAndSwap(nil, &err)
		p.Poke()
	}
}

// stopped says why tasks must stop, if they must.
func (p *Process) stopped() error {
	if err := p.mistake.Load(); err != nil {
		return *err
	}
	return context.Cause(p.ctx)
}
