package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// Target is what the run replaces in its output, which is spelt dir.
func (p *Plan) Target(dir string) commit.Target {
	return commit.Target{
		Dir: dir, Tables: p.Job.Tables(), Partition: param.Partition(p.Options.Partition), Shared: p.Job.Step != "",
		NoShrink: p.emptyInput,
		Removed: func(folders []string) {
			p.Logger.Warn("removed the folders that this run did not write again", "output", dir, "count", len(folders), "folders", commit.Some(folders))
		},
	}
}

func (p *Plan) checkPartition() error {
	partition := param.Partition(p.Options.Partition)
	if partition != "" && p.Options.ReplaceFolders {
		return usage.Errorf("-partition replaces all of its folder and -replace-folders only a part: choose one")
	}
	for name, value := range p.Options.Params {
		if partition.Fills(name) && value != partition.Value() {
			return usage.Errorf("-%s %s contradicts -partition %s, which sets it", param.Flag(name), value, partition)
		}
	}
	return nil
}

// dayFolder matches a folder such as dt=2027-01-03 in a path.
var dayFolder = regexp.MustCompile(`(?:^|/)([A-Za-z][\w.-]*)=(\d{4}-\d\d-\d\d|[12]\d{7})/`)

// hintPartition speaks up if a run pours several days into one result, as one that
// lacks its -partition does.
func (p *Plan) hintPartition() {
	if o := p.Options; o.Partition != "" || o.Output == "" || p.Job.End.HasFolders() || p.Job.Trial > 0 {
		return
	}
	var name string
	days := map[string]bool{}
	for _, f := range slices.Concat(p.Inputs...) {
		if !strings.Contains(f.Name, "=") {
			continue
		}
		if m := dayFolder.FindStringSubmatch(f.Name); m != nil && cmp.Or(name, m[1]) == m[1] {
			name, days[m[2]] = m[1], true
		}
	}
	if len(days) > 1 {
		p.Logger.Info(fmt.Sprintf("reading all %d days of the input into one result; -partition %s=DAY reads and replaces one", len(days), name))
	}
}

// EachPartition calls run for each partition of opts in turn, or once with none.
// A day that fails does not stop the others.
func EachPartition(ctx context.Context, opts mapreduce.Options, run func(param.Partition) error) error {
	partitions, err := param.Partitions(opts.Partition)
	switch {
	case err != nil:
		return err
	case len(partitions) == 1:
		return run(partitions[0])
	case opts.Output == "":
		return usage.Errorf("a range of partitions needs -output")
	case slices.Contains(slices.Concat(slices.Collect(maps.Values(opts.Sources))...), storage.Stdin) || slices.Contains(opts.Input, storage.Stdin):
		return usage.Errorf("stdin (-) can be read only once, and so not for a range of partitions")
	}
	var failures []error
	for _, partition := range partitions {
		err := run(partition)
		if usage.Is(err) { // it would be the same for each
			return errors.Join(append(failures, err)...)
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", partition, err))
		}
		if ctx.Err() != nil && partition != partitions[len(partitions)-1] {
			return errors.Join(append(failures, fmt.Errorf("the days after %s were not run: %w", partition, context.Cause(ctx)))...)
		}
	}
	return errors.Join(failures...)
}

// Backfill is an engine's Run, given how it runs a job on at most one partition.
func Backfill(ctx context.Context, job mapreduce.AnyJob, opts mapreduce.Options,
	run func(context.Context, mapreduce.AnyJob, mapreduce.Options) (mapreduce.Result, error),
) (total mapreduce.Result, err error) {
	partitions, err := param.Partitions(opts.Partition)
	if err != nil {
		return total, err
	}
	if string(partitions[0]) == opts.Partition {
		return run(ctx, job, opts)
	}
	if _, err := jobdef.Of(job).Explain(jobdef.Config{Params: opts.Params, Partition: partitions[0]}); err != nil {
		return total, err
	}
	total.Counters = map[string]map[string]int64{}
	err = EachPartition(ctx, opts, func(partition param.Partition) error {
		opts.Partition = string(partition)
		start := time.Now()
		result, err := run(ctx, job, opts)
		total.Partitions = append(total.Partitions, mapreduce.PartitionResult{Partition: opts.Partition, Result: result, Start: start, End: time.Now(), Err: err})
		for group, counters := range result.Counters {
			if total.Counters[group] == nil {
				total.Counters[group] = map[string]int64{}
			}
			for name, n := range counters {
				total.Counters[group][name] += n
			}
		}
		return err
	})
	return total, err
}
