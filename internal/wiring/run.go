package wiring

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"weak"

	"github.com/sluice/sluice/di"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task/guard"
)

// Run is the bindings that the tasks of one run share in this process.
type Run struct {
	*Wiring
	shared *di.Container
	unlock func()
	// unhide ends the hiding of secrets in the standard logger.
	unhide   func()
	captured watch
	closed   sync.Map // of weak pointers to what tasks have closed
}

// Start makes the shared container and fills the statics.
func (w *Wiring) Start(ctx context.Context, counters *spec.Counters) (*Run, error) {
	if err := w.HideInCrash(); err != nil {
		w.Logger.Warn("a crash could print a secret, since the process that hides it did not start", "cause", err)
	}
	unlock, err := lockStatics(ctx, w.statics)
	if err != nil {
		return nil, err
	}
	r := &Run{Wiring: w, unlock: unlock, unhide: w.HideInLog()}
	err = guard.Protect(func() error {
		r.shared = w.shared(ctx, counters, false, false)
		err := r.shared.Inject(w.job.Statics...)
		r.captured.start(w.job)
		return err
	})
	if err != nil {
		return nil, errors.Join(w.HideError(err), r.Close())
	}
	return r, nil
}

// Name is the job's.
func (r *Run) Name() string { return r.job.Name }

// Task makes the container of one task, for [Run.EndTask] to close. output binds the
// nth of the job's Outputs.
func (r *Run) Task(counters *spec.Counters, facts spec.Task, output func(c *di.Container, n int)) *di.Container {
	r.captured.count(facts.Phase)
	return r.task(r.shared, counters, facts, output, false)
}

// EndTask closes a task's container. It refuses a constructor that hands several
// tasks the same thing to close, since all but the first may have found it closed.
func (r *Run) EndTask(c *di.Container) error {
	faults := []error{guard.Protect(c.Close)}
	container.Closed(c, func(b di.Binding, pointer reflect.Value) {
		key := weak.Make((*byte)(pointer.UnsafePointer()))
		if _, again := r.closed.LoadOrStore(key, nil); again && !Includes(r.overrides, b) {
			faults = append(faults, fmt.Errorf("the constructor of %s gives every task the same value, and the first to end closes it: provide it in Share", b))
		}
	})
	return errors.Join(faults...)
}

// Close closes what the shared container built. Call it once.
func (r *Run) Close() error {
	defer r.unlock()
	defer r.unhide()
	if r.shared == nil {
		return nil
	}
	changed := r.captured.changes() // before a cleanup function resets anything
	return r.HideError(errors.Join(changed, guard.Protect(r.shared.Close)))
}

// staticsInUse holds, for each static that a run has filled, a channel that is
// closed when that run ends.
var staticsInUse = struct {
	sync.Mutex
	until map[any]chan struct{}
}{until: map[any]chan struct{}{}}

// lockStatics takes all the statics or none, so that two runs cannot deadlock.
func lockStatics(ctx context.Context, statics []any) (unlock func(), err error) {
	if len(statics) == 0 {
		return func() {}, nil
	}
	s := &staticsInUse
	for {
		s.Lock()
		i := slices.IndexFunc(statics, func(static any) bool { return s.until[static] != nil })
		if i < 0 {
			break
		}
		busy := s.until[statics[i]]
		s.Unlock()
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	defer s.Unlock()
	done := make(chan struct{})
	for _, static := range statics {
		s.until[static] = done
	}
	return func() {
		s.Lock()
		defer s.Unlock()
		for _, static := range statics {
			delete(s.until, static)
		}
		close(done)
	}, nil
}
