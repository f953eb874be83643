package hadoop

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/mapreduce"
)

// sumCounters sums the counter files, which shows that every task's work is in the
// output, and removes them from it.
func (s *submission) sumCounters(ctx context.Context, result *mapreduce.Result) error {
	home := cmp.Or(s.manifest.Output, s.staging)
	dir, total := storage.Join(home, contract.CounterFolder), contract.Counters{s.Job.Name: {}, task.Group: {}}
	tasks, err := contract.SumCounters(ctx, s.FS, dir, total)
	if err != nil {
		return err
	}
	if want := s.tasks + s.Options.Reducers; len(tasks) < want {
		return fmt.Errorf("the job is said to have succeeded, but only %d of its %d tasks left a result: "+
			"the program must pass the job to streaming.Main, and Hadoop must use its default committer", len(tasks), want)
	}
	var stats []spec.Stats
	for _, t := range tasks {
		if stats = append(stats, t.Stats); s.engine.Profile != nil {
			s.engine.Profile(t.Profiles.Took, t.Profiles.CPU, t.Profiles.Memory)
		}
	}
	result.Counters, result.Stats = total, spec.SumStats(spec.HeaviestKeys, stats...)
	// An attempt that was killed late may have made _temporary again.
	return cmp.Or(s.TooBad(total), s.FS.RemoveAll(ctx, dir), s.FS.RemoveAll(ctx, storage.Join(home, "_temporary")))
}
