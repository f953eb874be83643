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
	if err := s.checkComplete(tasks); err != nil {
		return fmt.Errorf("the job is said to have succeeded, but %w", err)
	}
	var stats []spec.Stats
	for _, t := range tasks {
		result.ID = cmp.Or(result.ID, t.Job) // the client's log may not have told
		if stats = append(stats, t.Stats); s.engine.Profile != nil {
			s.engine.Profile(t.Profiles.Took, t.Profiles.CPU, t.Profiles.Memory)
		}
	}
	result.Counters, result.Stats = total, spec.SumStats(spec.HeaviestKeys, stats...)
	// An attempt that was killed late may have made _temporary again.
	return cmp.Or(s.JudgeInput(ctx, total), s.FS.RemoveAll(ctx, dir), s.FS.RemoveAll(ctx, storage.Join(home, "_temporary")))
}

// checkComplete requires a result of every task, and of every byte that Hadoop was to feed.
func (s *submission) checkComplete(tasks []contract.Tally) error {
	done := map[string]int{}
	var fed []contract.FedSplit
	for _, t := range tasks {
		done[t.Phase]++
		fed = append(fed, t.Fed...)
	}
	for phase, want := range map[string]int{spec.Map: s.tasks, spec.Reduce: s.Options.Reducers} {
		if done[phase] < want {
			return fmt.Errorf("only %d of its %d %s tasks left a result: "+
				"the program must pass the job to streaming.Main, and Hadoop must use its default committer", done[phase], want, phase)
		}
	}
	if s.manifest.Feed == nil {
		return nil
	}
	return s.manifest.Feed.Check(fed)
}
