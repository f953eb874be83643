package contract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task/profile"
	"github.com/sluice/sluice/mapreduce"
)

// CounterFolder holds a file of counters for each attempt that has succeeded.
const CounterFolder = "_counters"

// Counters holds sums by group, then name.
type Counters = map[string]map[string]int64

// Tally is what an attempt leaves.
type Tally struct {
	Job      string // Hadoop's id
	Phase    string
	Fed      []FedSplit
	Counters Counters
	Stats    spec.Stats
	Profiles profile.Profiles
}

// WriteCounters leaves an attempt's counters in dir, whole or not at all.
func WriteCounters(ctx context.Context, store storage.Mux, dir, task string, attempt int, tally Tally) error {
	name := fmt.Sprintf("%s.%d", task, attempt)
	draft := storage.Join(dir, "_"+name)
	if _, err := storage.WriteFile(ctx, store, draft, bytes.NewReader(Encode(tally))); err != nil {
		return err
	}
	return store.Rename(ctx, draft, storage.Join(dir, name))
}

// SumCounters adds to total the counters in dir, of each task's last attempt, and
// returns what each task left. It leaves out the groups that total lacks.
func SumCounters(ctx context.Context, store mapreduce.Storage, dir string, total Counters) ([]Tally, error) {
	all, err := Names(ctx, store, dir)
	byTask := map[string]string{}
	for _, name := range all {
		task, _, _ := strings.Cut(name, ".")
		byTask[task] = name
	}
	names := slices.Collect(maps.Values(byTask))
	files := make([]Tally, len(names))
	err = cmp.Or(err, storage.InParallel(ctx, len(names), func(ctx context.Context, i int) error {
		data, err := storage.ReadFile(ctx, store, storage.Join(dir, names[i]))
		if err == nil {
			files[i], err = Decode[Tally](data)
		}
		return err
	}))
	if err != nil {
		return nil, fmt.Errorf("reading the tasks' counters: %w", err)
	}
	for _, tally := range files {
		for group, sums := range total {
			for name, n := range tally.Counters[group] {
				sums[name] += n
			}
		}
	}
	return files, nil
}

// Names lists what tasks have left in dir, with numbers in order. A missing
// folder is empty.
func Names(ctx context.Context, store mapreduce.Storage, dir string) (names []string, _ error) {
	infos, err := store.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, info := range infos {
		if !storage.Hidden(info.Name()) {
			names = append(names, info.Name())
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	return names, err
}
