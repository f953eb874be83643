package hadoop

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/task"
)

// sumCounters sums the counter files, which shows that every task's work is in the
// output, and removes them from it.
func (s *submission) sumCounters(ctx context.Context) (contract.Counters, error) {
	home := cmp.Or(s.manifest.Output, s.staging)
	dir, total := storage.Join(home, contract.CounterFolder), contract.Counters{s.Job.Name: {}, task.Group: {}}
	tasks, err := contract.SumCounters(ctx, s.FS, dir, total)
	if err != nil {
		return nil, err
	}
	if want := s.tasks + s.Options.Reducers; tasks < want {
		return nil, fmt.Errorf("the job is said to have succeeded, but only %d of its %d tasks left a result: "+
			"the program must pass the job to streaming.Main, and Hadoop must use its default committer", tasks, want)
	}
	// An attempt that was killed late may have made _temporary again.
	return total, cmp.Or(contract.TooBad(total[task.Group][task.BadRecords], s.Options.MaxBad),
		s.FS.RemoveAll(ctx, dir), s.FS.RemoveAll(ctx, storage.Join(home, "_temporary")))
}
