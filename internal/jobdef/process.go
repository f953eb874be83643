package jobdef

import (
	"context"
	"path"

	"github.com/sluice/sluice/internal/jobdef/output"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Process is one run of a job in this process.
type Process struct {
	*task.Process
	job *Job
}

// Start begins a run. Its tasks stop when ctx is done.
func (c *Checked) Start(ctx context.Context) (*Process, error) {
	p, err := task.Start(ctx, c.Wiring, c.tasks)
	if err != nil {
		return nil, err
	}
	return &Process{p, c.Job}, nil
}

// Filter stands between a worker and its sink. Closing the result passes on what it
// held back, and leaves out open.
type Filter func(out task.Sink) task.Sink

// through runs a task that emits to *out, behind f if there is one.
func (f Filter) through(out *task.Sink, run func() error) error {
	if f == nil {
		return run()
	}
	*out = f(*out)
	if err := run(); err != nil {
		return err
	}
	return guard.Protect((*out).Close)
}

// Map runs one map task.
func (p *Process) Map(t task.MapTask) error {
	s := p.job.Sources[t.Source]
	if keep := t.Keep; keep != nil {
		t.Keep = func(b task.Bad) error {
			b.Name = path.Join(param.Flag(s.Name), output.MendName(b.File, b.Name))
			if s.Splitting == spec.ByOffset && s.Grain() > 1 {
				b.Name += ".txt" // the record is only described
			}
			return keep(b)
		}
	}
	return s.Filter.through(&t.Out, func() error { return p.Process.Map(t) })
}

// Reduce runs one reduce task.
func (p *Process) Reduce(t task.ReduceTask) error {
	if p.job.Regroup != nil {
		t.In = p.job.Regroup(t.In)
		defer t.In.Close()
	}
	return p.job.Filter.through(&t.Out, func() error { return p.Process.Reduce(t) })
}

// KeysAreIndependent reports whether the job's emits for a key depend on that key
// and its values alone, so that it does not matter which copy of the reducer gets it.
func (j *Job) KeysAreIndependent() bool {
	return j.Reducer.Stateless() && j.Reducers == 0 && j.Regroup == nil && j.Filter == nil && len(j.Named) == 0
}

// Output runs body, which runs tasks of the last phase, with a sink for their emits.
func (p *Process) Output(d output.Dest, body func(task.Sink) error) error {
	if len(p.job.Named) > 0 {
		d = d.Rename(func(name string) string { return p.job.Table() + "/" + name })
	}
	sink, err := output.Open(p.job.End, p.job.ExactOutput, d)
	if err != nil {
		return err
	}
	return p.finish(sink, task.OutputRecords, body(sink))
}

func (p *Process) finish(sink output.Sink, counter string, err error) error {
	records, err := output.Finish(sink, err)
	p.Count(counter, records)
	return err
}
