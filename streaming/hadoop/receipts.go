package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/task"
)

// collect sums the receipts, which shows that every task's work is in the output,
// and removes them from it.
func (s *submission) collect(ctx context.Context) (contract.Counters, error) {
	home := cmp.Or(s.manifest.Output, s.staging)
	dir := storage.Join(home, contract.ReceiptFolder)
	names, err := s.receipts(ctx, dir)
	if err != nil {
		return nil, err
	}
	receipts := make([]contract.Counters, len(names))
	err = inParallel(ctx, len(names), func(ctx context.Context, i int) error {
		data, err := storage.ReadFile(ctx, s.FS, storage.Join(dir, names[i]))
		if err == nil {
			receipts[i], err = contract.Decode[contract.Counters](data)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the tasks' counters: %w", err)
	}
	total := contract.Counters{s.Job.Name: {}, task.Group: {}}
	for _, receipt := range receipts {
		for group, sums := range total {
			for name, n := range receipt[group] {
				sums[name] += n
			}
		}
	}
	// An attempt that was killed late may have made _temporary again.
	return total, cmp.Or(contract.TooBad(total[task.Group][task.BadRecords], s.Options.MaxBad),
		s.FS.RemoveAll(ctx, dir), s.FS.RemoveAll(ctx, storage.Join(home, "_temporary")))
}

// receipts names one receipt for each task: of several, that of its last attempt.
func (s *submission) receipts(ctx context.Context, dir string) ([]string, error) {
	all, err := s.list(ctx, dir)
	if err != nil {
		return nil, err
	}
	byTask := map[string]string{}
	for _, name := range all {
		id, _, _ := strings.Cut(name, ".")
		byTask[id] = name
	}
	names := slices.Collect(maps.Values(byTask))
	if want := s.tasks + s.Options.Reducers; len(names) < want {
		return nil, fmt.Errorf("the job is said to have succeeded, but only %d of its %d tasks left a result: "+
			"the program must pass the job to streaming.Main, and Hadoop must use its default committer", len(names), want)
	}
	return names, nil
}

// list names what a folder holds, with numbers in order. A missing one is empty.
func (s *submission) list(ctx context.Context, dir string) (names []string, _ error) {
	infos, err := s.FS.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, info := range infos {
		names = append(names, info.Name())
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	return names, err
}
