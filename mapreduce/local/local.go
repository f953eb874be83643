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
	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/mapreduce"
)

// Engine runs jobs in this process. The zero value is ready to use.
type Engine struct {
	// Workers is the most tasks that run at once; one for each core by default.
	// More tasks than cores run only while cores are idle, as when tasks wait for
	// a service.
	Workers int
	// Memory bounds the bytes that the engine holds. Records that do not fit go to
	// TempDir, and fewer tasks run at once if their readers and writers do not fit.
	// A task that needs more than there is runs alone. What the job's own code
	// holds comes on top.
	//
	// The default is a quarter of what the process may use: the least of the
	// machine's memory, its container's limit and GOMEMLIMIT.
	Memory int64
	// TempDir is os.TempDir by default. Its files have no name, so that none
	// can be left behind.
	TempDir string

	gate *mem.Gate // set if runs share the workers
}

// Divide returns an engine on which up to n runs at once stay, together, within
// the workers and the memory of e. A flow calls it for the jobs that it runs at once.
func (e Engine) Divide(n int) mapreduce.Engine {
	if e = e.withDefaults(); e.Memory > 0 {
		e.Memory = max(e.Memory/int64(max(n, 1)), 1)
	}
	return e
}

func (e Engine) withDefaults() Engine {
	e.Workers = cmp.Or(e.Workers, runtime.GOMAXPROCS(0))
	if e.Memory == 0 {
		e.Memory = defaultMemory()
	}
	if e.gate == nil {
		e.gate = mem.NewGate(e.Workers, max(forTasks(e.Memory), minForTasks))
	}
	return e
}

// grace is how long a stopped run waits for user code to return.
const grace = 2 * time.Second

// Run runs job. On an error, or once ctx is done, it leaves no output. A task
// that is stuck in user code two seconds later is left behind.
func (e Engine) Run(ctx context.Context, job mapreduce.AnyJob, opts mapreduce.Options) (mapreduce.Result, error) {
	return plan.Backfill(ctx, job, opts, e.runOnce)
}

func (e Engine) runOnce(ctx context.Context, job mapreduce.AnyJob, opts mapreduce.Options) (mapreduce.Result, error) {
	if e.Workers < 0 || e.Memory < 0 {
		return mapreduce.Result{}, usage.Errorf("-workers and -memory cannot be negative")
	}
	p, err := plan.Check(jobdef.Of(job), opts, jobdef.Config{})
	if err != nil {
		return mapreduce.Result{}, err
	}
	ended, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	e = e.withDefaults()
	r := &run{Plan: p, gate: e.gate, ended: ended, Budget: jobdef.Budget{Workers: e.Workers, Memory: e.Memory, TempDir: e.TempDir}}
	err = r.commit(ctx)
	var result mapreduce.Result
	if process := r.process.Load(); process != nil {
		result.Counters, result.Stats = process.Counters(), process.Stats()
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
	r.dir, r.stage = out.Dir(), out.Storage()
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
