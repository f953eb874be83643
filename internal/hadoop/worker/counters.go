package worker

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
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
	// open is whether the job's tasks, together, may have more than that.
	open bool
	// forShow is whether the counters that count are those of the receipts.
	forShow bool
	sent    map[[2]string]int64
}

func newReporter(w *worker) *reporter {
	r := &reporter{out: w.Stderr, limit: w.env.int("mapreduce.job.counters.max", 120), forShow: w.manifest.Reports != "", sent: map[[2]string]int64{}}
	fields := 0
	for _, n := range w.wiring.Fields("") {
		if isField[*mapreduce.Counter](n) {
			fields++
		}
	}
	r.open = fields > r.room() || injects[*mapreduce.Counters](w.wiring, "")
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
		if group != task.Group && r.forShow && r.open {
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
			case !r.forShow:
				return fmt.Errorf("counter %q: Hadoop keeps a name only if it is 1 to 63 bytes of printable ASCII with no comma; use submit, which keeps any", name)
			}
		}
	}
	return nil
}

// account hands in the counters of a task that has succeeded.
func (w *worker) account(ctx context.Context, counters contract.Counters) error {
	if !w.env.hadoop() {
		return nil
	}
	if !w.reporter.forShow {
		if err := cmp.Or(w.checkNames(ctx, counters[w.Job.Name]), w.checkBad(ctx, counters[task.Group][task.BadRecords])); err != nil {
			return err
		}
		return w.reporter.send(counters)
	}
	name := contract.ReceiptName(w.Phase, w.number)
	if w.manifest.Output == "" {
		name = fmt.Sprintf("%s.%d", storage.Join(w.manifest.Reports, name), w.env.attempt())
	} else {
		dir, err := w.attemptDir()
		if err != nil {
			return err
		}
		name = storage.Join(dir, name)
	}
	return cmp.Or(write(ctx, w.fs, name, contract.Encode(counters)), w.reporter.send(counters))
}

// checkNames refuses counters that are too many only with those of other tasks.
func (w *worker) checkNames(ctx context.Context, values map[string]int64) error {
	if !w.reporter.open || len(values) == 0 {
		return nil
	}
	if err := w.reporter.send(contract.Counters{w.Job.Name: values}); err != nil {
		return err
	}
	var names []string
	for name := range values {
		names = append(names, hex.EncodeToString([]byte(name)))
	}
	all, err := w.pool(ctx, "counters", names)
	if err != nil {
		return fmt.Errorf("the job may have more counters than Hadoop's limit of %d, and its tasks cannot compare theirs: %w", w.reporter.limit, err)
	}
	return w.reporter.tooMany(len(all))
}

// checkBad holds the tasks together to -max-bad.
func (w *worker) checkBad(ctx context.Context, count int64) error {
	if count == 0 {
		return nil
	}
	all, err := w.pool(ctx, "bad", []string{fmt.Sprintf("%d-%d", w.number, count)})
	byTask := map[int]int64{}
	for _, entry := range all {
		var number int
		if _, err := fmt.Sscanf(entry, "%d-%d", &number, &count); err == nil {
			byTask[number] = max(byTask[number], count)
		}
	}
	var total int64
	for _, n := range byTask {
		total += n
	}
	return cmp.Or(err, contract.TooBad(total, w.manifest.MaxBad))
}

// pool adds entries to a set that the job's tasks share, and returns the set: the
// last task to call it sees them all. Hadoop removes it with _temporary.
func (w *worker) pool(ctx context.Context, set string, entries []string) ([]string, error) {
	dir, err := w.attemptDir()
	if err != nil {
		return nil, err
	}
	dir = storage.Join(dir[:strings.Index(dir, "/_temporary/")], "_temporary", "sluice-"+set)
	list := func() (names []string, _ error) {
		infos, err := w.fs.List(ctx, dir)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		for _, info := range infos {
			names = append(names, info.Name())
		}
		return names, err
	}
	known, err := list()
	for _, entry := range entries {
		if err == nil && !slices.Contains(known, entry) {
			err = w.fs.MkdirAll(ctx, storage.Join(dir, entry))
		}
	}
	if err != nil {
		return nil, err
	}
	return list()
}
