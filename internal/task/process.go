// Package task is the one task loop: inject, set up, feed, flush, close. The test
// drivers, the embedded engine and the streaming worker differ only in where its
// records come from and go to.
package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/di"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/goroutine"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/internal/wiring"
)

// Group holds the counters that Sluice itself keeps. No job can have this name.
const Group = "Sluice framework"

// The counters of [Group].
const (
	InputRecords  = "input records"
	BlankRows     = "blank rows skipped"
	ReducedKeys   = "reduced keys"
	BadRecords    = "bad records"
	OutputRecords = "output records"
	SpilledBytes  = "spilled bytes"
)

// Config is what the tasks of a [Process] run.
type Config struct {
	Mappers []Mapper // one for each source
	Reducer Reducer  // nil in a map-only job
	Named   []Named
	// MaxBad is how many bad records the process lets through.
	MaxBad int64
	// MaxBadShare is the share that MaxBad was worked out from, if any.
	MaxBadShare float64
}

// Process is one run of a job in this process: what its tasks share.
type Process struct {
	*wiring.Run
	config    Config
	ctx       context.Context
	user      spec.Counters
	framework spec.Counters
	bad       atomic.Int64
	beats     atomic.Int64
	mistake   atomic.Pointer[error]
	release   func() bool

	mu      sync.Mutex
	running map[*run]struct{}
	stats   spec.Stats
}

// Start begins a run. Its tasks stop when ctx is done.
func Start(ctx context.Context, w *wiring.Wiring, config Config) (_ *Process, err error) {
	p := &Process{config: config, ctx: ctx, running: map[*run]struct{}{}}
	if p.Run, err = w.Start(ctx, &p.user); err != nil {
		return nil, err
	}
	p.release = context.AfterFunc(ctx, p.Poke)
	return p, nil
}

// Close closes what the tasks shared. Call it once.
func (p *Process) Close() error {
	p.release()
	err := p.Run.Close()
	if mistake := p.mistake.Load(); mistake != nil {
		return p.HideError(*mistake)
	}
	return err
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
	return map[string]map[string]int64{p.Name(): spec.Values(&p.user, p.Hide), Group: spec.Values(&p.framework, p.Hide)}
}

// Stats describes the tasks that have succeeded, and the keys that were noted.
func (p *Process) Stats() spec.Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return spec.SumStats(len(p.stats.Keys), p.stats)
}

// NoteKeys takes the heaviest keys of the process's map tasks from their sink.
func (p *Process) NoteKeys(sink interface{ Stats() spec.Stats }) {
	// A key's marshaler may fail, which is no reason to fail the job here.
	_ = guard.Protect(func() error {
		s := sink.Stats()
		for i, k := range s.Keys {
			s.Keys[i].Key = p.Hide(k.Key)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stats.Emits, p.stats.Keys = s.Emits, s.Keys
		return nil
	})
}

// Count adds to a counter of [Group].
func (p *Process) Count(name string, n int64) { p.framework.Get(name).Add(n) }

// run is one task in progress.
type run struct {
	*Process
	facts     spec.Task
	owner     goroutine.Owner // who may emit
	poked     atomic.Bool
	counters  *spec.Counters
	container *di.Container
	also      Opener
	inLanes   bool
	staging   bool      // whether the current record may yet be set aside
	unsettled []settler // the stages that hold something of that record
	tally     string    // the counter of Group that done goes to
	published int64
	done      int64
	_         [64]byte // done is written for every record: keep other tasks off its line
}

// task runs body, then closes what was built for it.
func (p *Process) task(facts spec.Task, also Opener, tally string, body func(*run) error) (err error) {
	start := time.Now()
	facts.Tasks, facts.AtOnce = max(facts.Tasks, 1), max(facts.AtOnce, 1)
	r := &run{Process: p, facts: facts, also: also, tally: tally, counters: spec.TaskCounters(&p.user)}
	r.owner.Claim(p.refuseEmit)
	p.mu.Lock()
	p.running[r] = struct{}{}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if delete(p.running, r); err == nil {
			r.noteStats(time.Since(start).Seconds())
		}
	}()
	if err = p.stopped(); err == nil {
		err = body(r)
	}
	if r.container != nil {
		err = errors.Join(err, r.EndTask(r.container))
	}
	r.owner.Release()
	r.publish(true)
	return p.HideError(cmp.Or(err, p.stopped()))
}

// noteStats counts the lanes of a task as one task. The process must be locked.
func (r *run) noteStats(seconds float64) {
	tasks := r.stats.Tasks
	for i := len(tasks) - 1; r.inLanes && i >= 0 && tasks[i].Phase == r.facts.Phase; i-- {
		if t := &tasks[i]; t.Number == r.facts.Partition {
			t.Seconds, t.Records = max(t.Seconds, seconds), t.Records+r.published
			return
		}
	}
	r.stats.Tasks = append(tasks, spec.TaskStats{
		Phase: r.facts.Phase, Number: r.facts.Partition, Path: r.HideWhole(r.facts.Path), Seconds: seconds, Records: r.published,
	})
}

func (r *run) publish(last bool) {
	spec.Publish(r.counters, last)
	r.Count(r.tally, r.done)
	r.published, r.done = r.published+r.done, 0
}

// answer responds to a poke.
func (r *run) answer() error {
	r.poked.Store(false)
	r.publish(false)
	r.beats.Add(1)
	return r.stopped()
}

// work takes a copy of p through its life: inject, set up, feed, flush.
func work[K, V any](r *run, p prototype, emit func(K, V), feed func(worker any) error) error {
	worker := p.clone()
	step := func(name string, f func() error) error {
		if err := guard.Protect(f); err != nil {
			return fmt.Errorf("%s %s: %w", name, p.TypeName(), err)
		}
		return nil
	}
	err := step("injecting", func() error {
		r.container = r.Task(r.counters, r.facts, r.bindNamed)
		return r.container.Inject(targets(worker)...)
	})
	if s, ok := worker.(setupper); ok && err == nil {
		err = step("Setup of", s.Setup)
	}
	if err == nil {
		err = feed(worker)
	}
	if f, ok := worker.(flusher[K, V]); ok && err == nil {
		err = step("Flush of", func() error { return f.Flush(emit) })
	}
	return err
}
