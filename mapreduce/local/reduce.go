package local

import (
	"cmp"
	"context"
	"sync"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/shuffle"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
)

// reduce runs one reduce task. Where that gives the same bytes, spare cores run
// copies of its reducer on stretches of its keys, and hold back memory bytes of them.
func (r *run) reduce(ctx context.Context, from jobdef.Shuffle, t task.ReduceTask, memory int64) error {
	var lanes []output.Lane
	groups := from.Open(t.Partition, func(cores int) (told []shuffle.Lane) {
		if out, ok := t.Out.(output.Divisible); ok && cores > 1 && r.Job.KeysAreIndependent() {
			lanes = out.Divide(ctx, cores, memory)
		}
		for _, lane := range lanes {
			told = append(told, lane)
		}
		return told
	})
	if lanes == nil {
		defer groups[0].Close()
		return r.also(ctx, spec.Reduce, t.Partition, func(also task.Opener) error {
			t.In, t.Also = groups[0], also
			return r.process.Load().Reduce(t)
		})
	}
	var running sync.WaitGroup
	for i, lane := range lanes {
		t := t
		t.In, t.Out, t.InLanes = groups[i], lane, true
		running.Go(func() {
			guard.Run(func() error { return r.process.Load().Reduce(t) }, func(err error) {
				if err != nil {
					r.stop(err)
				}
				t.In.Close()
			})
		})
	}
	running.Wait()
	err := context.Cause(ctx)
	for _, lane := range lanes {
		err = cmp.Or(err, lane.Close())
	}
	return err
}
