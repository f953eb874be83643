package worker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/mapreduce"
)

// Hadoop's limit covers up to 8 counters of its own, and the 4 of task.Group.
const reservedCounters = 8 + 4

// plainCounter matches the names that come through Hadoop unchanged.
var plainCounter = regexp.MustCompile(`^[ -+\--~]{1,63}$`)

// reporter sends counters to Hadoop.
type reporter struct {
	out   io.Writer
	limit int // Hadoop's
	// mayOverflow is whether the job's tasks, together, may have more than that.
	mayOverflow bool
	// displayOnly is whether the real totals come from counter files.
	displayOnly bool
	sent        map[[2]string]int64
}

func newReporter(w *worker) *reporter {
	r := &reporter{out: w.Stderr, limit: w.env.int("mapreduce.job.counters.max", 120), displayOnly: w.manifest.Reports != "", sent: map[[2]string]int64{}}
	fields := 0
	for _, n := range w.wiring.Fields("") {
		if isField[*mapreduce.Counter](n) {
			fields++
		}
	}
	r.mayOverflow = fields > r.room() || injects[*mapreduce.Counters](w.wiring, "")
	return r
}

func (r *reporter) room() int { return r.limit - reservedCounters }

func (r *reporter) tooMany(count int) error {
	if count <= r.room() {
		return nil
	}
	return fmt.Errorf("the job has at least %d counters, and Hadoop's limit of %d (mapreduce.job.counters.max) leaves room for %d, past which it loses them all: use submit, which has no limit",
		count, r.limit, r.room())
}

// send reports what has been counted since it last did.
func (r *reporter) send(counters contract.Counters) error {
	for group, values := range counters {
		if group != task.Group && r.displayOnly && r.mayOverflow {
			continue
		}
		if err := r.tooMany(len(values)); err != nil && group != task.Group {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			switch last, seen := r.sent[[2]string{group, name}]; {
			case seen && last == values[name]:
			case plainCounter.MatchString(name):
				// The first line break ends whatever user code has left unended.
				fmt.Fprintf(r.out, "\nreporter:counter:%s,%s,%d\n", group, name, values[name]-last)
				r.sent[[2]string{group, name}] = values[name]
			case !r.displayOnly:
				return fmt.Errorf("counter %q: Hadoop keeps a name only if it is 1 to 63 bytes of printable ASCII with no comma; use submit, which keeps any", name)
			}
		}
	}
	return nil
}

// handIn delivers the counters of a task that has succeeded.
func (w *worker) handIn(ctx context.Context, counters contract.Counters) (err error) {
	if !w.env.hadoop() {
		return nil
	}
	if err := w.reporter.send(counters); err != nil {
		return err
	}
	if !w.reporter.displayOnly {
		return w.checkTotals(ctx, counters)
	}
	dir := w.manifest.Reports
	if w.manifest.Output != "" { // Hadoop commits the file of the attempt that it chooses
		if dir, err = w.attemptDir(); err != nil {
			return err
		}
	}
	return w.writeCounters(ctx, storage.Join(dir, contract.CounterFolder), counters)
}

func (w *worker) writeCounters(ctx context.Context, dir string, counters contract.Counters) error {
	return contract.WriteCounters(ctx, w.fs, dir, fmt.Sprintf("%s-%d", w.Phase, w.env.int("mapreduce.task.partition", 0)), w.env.attempt(), contract.Tally{
		Job: w.env.get("mapreduce.job.id"), Phase: w.Phase, Fed: w.fed,
		Counters: counters, Stats: w.stats(), Profiles: w.profiles,
	})
}

func (w *worker) stats() spec.Stats {
	stats := w.process.Load().Stats()
	for _, store := range w.fs {
		if counted, ok := store.(interface{ BytesRead() (all, ownNode int64) }); ok && w.Phase == spec.Map {
			stats.HDFSBytes, stats.OwnNodeBytes = counted.BytesRead()
		}
	}
	return stats
}

// checkTotals holds the tasks of a hand-typed command, together, to Hadoop's limit
// of counters and to -max-bad. Each writes its file before it reads the others',
// so the last one sees them all.
func (w *worker) checkTotals(ctx context.Context, own contract.Counters) error {
	bad, names := own[task.Group][task.BadRecords], own[w.Job.Name]
	if bad == 0 && (!w.reporter.mayOverflow || len(names) == 0) {
		return nil
	}
	dir, err := w.sharedDir(contract.CounterFolder)
	var total contract.Counters
	sum := func() {
		if total = (contract.Counters{w.Job.Name: {}, task.Group: {}}); err == nil {
			_, err = contract.SumCounters(ctx, w.fs, dir, total)
		}
	}
	// A task that brings nothing new writes no file, which keeps them few.
	sum()
	known := len(total[w.Job.Name])
	if maps.Copy(total[w.Job.Name], names); err == nil && (bad > 0 || len(total[w.Job.Name]) > known) {
		err = w.writeCounters(ctx, dir, own)
		sum()
	}
	if err != nil {
		return fmt.Errorf("the job may pass -max-bad, or Hadoop's limit of %d counters, and its tasks cannot compare theirs: %w", w.reporter.limit, err)
	}
	return cmp.Or(w.reporter.tooMany(len(total[w.Job.Name])), task.TooBad(total[task.Group], w.manifest.MaxBad, 0))
}
