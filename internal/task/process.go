package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/di"
)

// Process is one run of a job in this process: what its tasks share.
type Process struct {
	*Wiring
	ctx       context.Context
	container *di.Container
	user      Counters
	framework Counters
	bad       atomic.Int64
	beats     atomic.Int64
	release   func()

	mu      sync.Mutex
	running map[*run]struct{}
}

// Start makes the shared container and fills the statics. Tasks stop when ctx
// is done.
func (w *Wiring) Start(ctx context.Context) (*Process, error) {
	unlock, err := lockStatics(ctx, w.statics)
	if err != nil {
		return nil, err
	}
	p := &Process{Wiring: w, ctx: ctx, running: map[*run]struct{}{}}
	stop := context.AfterFunc(ctx, p.Poke)
	p.release = func() { stop(); unlock() }
	err = Protect(func() error {
		p.container = w.shared(ctx, &p.user, false, false)
		return p.container.Inject(w.Job.Statics...)
	})
	if err != nil {
		return nil, errors.Join(w.secrets.hideError(err), p.Close())
	}
	return p, nil
}

// Close closes what the shared container built. Call it once.
func (p *Process) Close() error {
	defer p.release()
	if p.container == nil {
		return nil
	}
	return p.secrets.hideError(Protect(p.container.Close))
}

// Poke asks each running task to publish its counters after its current record.
func (p *Process) Poke() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for r := range p.running {
		r.poked.Store(true)
	}
}

// Beats is how many pokes have been answered. While it grows, records finish.
func (p *Process) Beats() int64 { return p.beats.Load() }

// Counters gives what has been published, by group and name. Once every task
// has ended, that is everything.
func (p *Process) Counters() map[string]map[string]int64 {
	return map[string]map[string]int64{p.Job.Name: p.user.values(p.Hide), Group: p.framework.values(p.Hide)}
}

// Count adds to a counter of [Group].
func (p *Process) Count(name string, n int64) { p.framework.Get(name).Add(n) }

// Facts is what a task knows about itself.
type Facts struct {
	Phase     string
	Partition int
	Attempt   int
	File      string
}

// run is one task in progress.
type run struct {
	*Process
	facts     Facts
	poked     atomic.Bool
	counters  Counters
	container *di.Container
	tally     string // the counter of Group that done goes to
	done      int64
	_         [64]byte // done is written for every record: keep other tasks off its line
}

// task runs body, then closes what was built for it.
func (p *Process) task(facts Facts, tally string, body func(*run) error) error {
	r := &run{Process: p, facts: facts, tally: tally, counters: Counters{owned: true}}
	p.mu.Lock()
	p.running[r] = struct{}{}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.running, r)
	}()
	err := context.Cause(p.ctx)
	if err == nil {
		err = body(r)
	}
	if r.container != nil {
		err = errors.Join(err, Protect(r.container.Close))
	}
	r.publish()
	return p.secrets.hideError(err)
}

func (r *run) publish() {
	r.counters.publish(&r.user)
	r.Count(r.tally, r.done)
	r.done = 0
}

// answer responds to a poke.
func (r *run) answer() error {
	r.poked.Store(false)
	r.publish()
	r.beats.Add(1)
	return context.Cause(r.ctx)
}

// work takes a copy of p through its life: inject, set up, feed, flush.
func work[W, K, V any](r *run, p prototype, emit func(K, V), feed func(W) error) error {
	worker := p.clone()
	step := func(name string, f func() error) error {
		if err := Protect(f); err != nil {
			return fmt.Errorf("%s %s: %w", name, p.typeName(), err)
		}
		return nil
	}
	err := step("injecting", func() error {
		r.container = r.Wiring.task(r.Process.container, &r.counters, r.facts, false)
		return r.container.Inject(targets(worker)...)
	})
	if s, ok := worker.(setupper); ok && err == nil {
		err = step("Setup of", s.Setup)
	}
	if err == nil {
		err = feed(worker.(W))
	}
	if f, ok := worker.(flusher[K, V]); ok && err == nil {
		err = step("Flush of", func() error { return f.Flush(emit) })
	}
	return err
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
