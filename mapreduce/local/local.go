// Package local is the embedded engine. It runs a job on all the cores of this
// machine, in bounded memory, and writes the part files that Hadoop would.
package local

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/mapreduce"
)

// DefaultMemory is the default of [Engine.Memory].
const DefaultMemory = 512 << 20

// Engine runs jobs in this process. The zero value is ready to use.
type Engine struct {
	// Workers is how many tasks run at once; one for each core by default.
	Workers int
	// Memory bounds the bytes that the engine holds; the rest goes to TempDir.
	Memory int64
	// TempDir is os.TempDir by default. Its files have no name, so that none
	// can be left behind.
	TempDir string

	slots chan struct{} // a token for each running task, if runs share the workers
}

// Divide returns an engine on which up to n runs at once stay, together, within
// the workers and the memory of e.
func (e Engine) Divide(n int) mapreduce.Engine {
	e.Memory = cmp.Or(e.Memory, DefaultMemory) / int64(max(n, 1))
	if e.slots == nil && e.Workers >= 0 {
		e.slots = make(chan struct{}, cmp.Or(e.Workers, runtime.GOMAXPROCS(0)))
	}
	return e
}

// grace is how long a stopped run waits for user code to return.
const grace = 2 * time.Second

// Run runs job. On an error, or once ctx is done, it leaves no output. A task
// that is stuck in user code two seconds later is left behind.
func (e Engine) Run(ctx context.Context, job mapreduce.AnyJob, opts mapreduce.Options) (mapreduce.Result, error) {
	if e.Workers < 0 || e.Memory < 0 {
		return mapreduce.Result{}, usage.Errorf("-workers and -memory cannot be negative")
	}
	p, err := plan.Check(jobdef.Of(job), opts, jobdef.Config{})
	if err != nil {
		return mapreduce.Result{}, err
	}
	ended, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	r := &run{Plan: p, slots: e.slots, ended: ended, Budget: jobdef.Budget{
		Workers: cmp.Or(e.Workers, runtime.GOMAXPROCS(0)), Memory: cmp.Or(e.Memory, DefaultMemory), TempDir: e.TempDir,
	}}
	err = r.commit(ctx)
	var result mapreduce.Result
	if process := r.process.Load(); process != nil {
		result.Counters = process.Counters()
	}
	return result, p.HideError(err)
}

func (r *run) commit(parent context.Context) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	r.stop = stop
	if err := r.List(ctx); err != nil {
		return err
	}
	if r.Options.Output == "" {
		return r.watch(ctx)
	}
	out, err := r.Begin(parent)
	if err != nil {
		return err
	}
	defer out.Abort()
	r.dir = out.Dir()
	if err := r.FS.MkdirAll(ctx, r.dir); err != nil {
		return err
	}
	if err := r.watch(ctx); err != nil {
		return err
	}
	return out.Commit(ctx)
}

// watch runs the tasks, reporting their progress.
func (r *run) watch(ctx context.Context) error {
	done := make(chan error, 1)
	go guard.Run(func() error { return r.execute(ctx) }, func(err error) { done <- err })
	tick := time.NewTicker(200 * time.Millisecond)
	defer tick.Stop()
	var abandon <-chan time.Time
	for stopped := ctx.Done(); ; {
		select {
		case err := <-done:
			if err == nil {
				r.report(mapreduce.Progress{Map: 1, Reduce: 1})
			}
			return cmp.Or(context.Cause(ctx), err)
		case <-tick.C:
			r.report(r.progress.get())
		case <-stopped:
			stopped, abandon = nil, time.After(grace)
		case <-abandon:
			return context.Cause(ctx)
		}
	}
}

func (r *run) report(p mapreduce.Progress) {
	if r.Options.Progress != nil {
		r.Options.Progress(p)
	}
}
