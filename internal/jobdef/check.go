package jobdef

import (
	"math"
	"slices"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/wiring"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Config is what one run adds to a [Job].
type Config = wiring.Config

// Checked is a job whose bindings have been checked.
type Checked struct {
	Job *Job
	*wiring.Wiring
	tasks task.Config
}

// Explain checks the job and constructs nothing. The error lists every fault; the
// result is returned all the same, but must not then be started.
func (j *Job) Explain(config Config) (_ *Checked, err error) {
	c := &Checked{Job: j, tasks: task.Config{Reducer: j.Reducer, MaxBad: config.MaxBad, MaxBadShare: config.MaxBadShare}}
	faults := append(slices.Clone(j.Faults),
		param.CheckName("job", j.Name), param.CheckFlags(j.Params, j.Files, j.SourceNames()), j.End.Check(j.ExactOutput))
	var workers []wiring.Worker
	declared := j.Declaration
	faults = append(faults, j.checkNamed())
	for _, n := range j.Named {
		c.tasks.Named, declared.Outputs = append(c.tasks.Named, n.Named), append(declared.Outputs, n.Output)
	}
	for _, s := range j.Sources {
		c.tasks.Mappers, faults = append(c.tasks.Mappers, s.Mapper), append(faults, s.Mapper.Check())
		workers = append(workers, wiring.Worker{Phase: spec.Map, Source: s.Name, Name: s.Mapper.TypeName(), Targets: s.Mapper.Targets})
	}
	if r := j.Reducer; r != nil {
		faults = append(faults, r.Check(), j.Middle.check(j))
		workers = append(workers, wiring.Worker{Phase: spec.Reduce, Name: r.TypeName(), Targets: r.Targets})
	}
	c.Wiring, err = wiring.New(&declared, workers, config, faults...)
	if err == nil && j.ID == j.Name { // a flow judges its own steps
		err = wiring.Miswired("job "+j.Name, c.Unclaimed())
	}
	return c, err
}

// Prepare is [Job.Explain], and also requires the side files and secrets that
// the job uses.
func (j *Job) Prepare(config Config) (*Checked, error) {
	c, err := j.Explain(config)
	if err == nil {
		err = c.Missing()
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// LimitBad lowers the count of bad records that processes let through.
func (c *Checked) LimitBad(count int64) { c.tasks.MaxBad = min(c.tasks.MaxBad, count) }

// Lenient returns the same job for a trial run, in which bad records are no reason
// to stop: the real run will judge them.
func (c *Checked) Lenient() *Checked {
	trial := *c
	if trial.tasks.MaxBad > 0 {
		trial.tasks.MaxBad = math.MaxInt64
	}
	return &trial
}
