package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
)

// dir is the folder that a step or a named output has in this run.
func (r *run) dir(table string) string { return storage.Join(r.Output, table, r.Partition) }

// ledger is the folder of this run's records.
func (r *run) ledger() string { return r.dir(ledgerDir) }

// home is the folder that the run locks, and that has _SUCCESS once it is whole.
func (r *run) home() string {
	if r.Partition == "" {
		return r.Output
	}
	return r.ledger()
}

// checkLayout refuses an output whose records are of runs partitioned in another way.
func (r *run) checkLayout(ctx context.Context) error {
	records, err := r.fs.List(ctx, storage.Join(r.Output, ledgerDir))
	for _, record := range records {
		switch name := record.Name(); {
		case storage.Hidden(name) || r.test.Partition.IsLevel(name):
		case strings.Contains(name, "="):
			return fmt.Errorf("the output %s was written with -partition %s: give one of that name, or choose another folder", r.Output, name)
		case r.Partition != "":
			return fmt.Errorf("the output %s was written without -partition: choose another folder", r.Output)
		}
	}
	return unlessMissing(err)
}

// checkPartition refuses a partition that the inputs lack, before any step runs.
func (r *run) checkPartition(ctx context.Context) error {
	only := storage.Select(r.test.Partition)
	if only == nil {
		return nil
	}
	for _, n := range r.nodes {
		for what, patterns := range r.callOf(n).outside {
			if strings.HasPrefix(what, sideFileKey) {
				continue
			}
			_, err := r.list(ctx, patterns, only)
			if len(n.needs) > 0 { // it may read what those make
				err = unlessMissing(err)
			}
			if err != nil {
				return err
			}
			only.Matched = only.Matched || slices.ContainsFunc(patterns, r.fs.Foreign) // its step will see
		}
	}
	return only.Check()
}

// list finds the files that this process can see.
func (r *run) list(ctx context.Context, patterns []string, only *storage.Selection) ([]storage.File, error) {
	return storage.ListApart(ctx, r.fs, slices.DeleteFunc(slices.Clone(patterns), r.fs.Foreign), "", only)
}

// markStale keeps Sluice from reading the partition of each step that is not yet
// known to be up to date. So its tables are never read half old and half new.
func (r *run) markStale(ctx context.Context) error {
	r.marks.Lock()
	defer r.marks.Unlock()
	for _, n := range r.nodes {
		for _, table := range n.tables() {
			if r.fresh[n] {
				continue
			}
			_, err := storage.WriteFile(ctx, r.fs, storage.Beside(r.dir(table), storage.StaleSuffix), strings.NewReader(""))
			if err == nil || errors.Is(err, fs.ErrExist) {
				err = r.fs.Sync(ctx, storage.Join(r.Output, table))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// markFresh undoes markStale for a step that is up to date.
func (r *run) markFresh(ctx context.Context, n *node) (err error) {
	if r.Partition == "" || r.DryRun {
		return nil
	}
	r.marks.Lock()
	defer r.marks.Unlock()
	r.fresh[n] = true
	for _, table := range n.tables() {
		err = cmp.Or(err, r.fs.RemoveAll(ctx, storage.Beside(r.dir(table), storage.StaleSuffix)))
	}
	return err
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
