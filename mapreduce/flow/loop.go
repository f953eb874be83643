package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strconv"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/mapreduce"
)

// loop is what Repeat adds to a step.
type loop struct {
	most   int
	done   func(Counters) bool
	bare   output.End  // the job's ending, with no format and no folders
	copier *jobdef.Job // writes the pairs that it reads
}

// fit makes first write rounds, and returns the job of the later rounds and the
// one that writes the last round in the step's own format. Which round is the
// last is only known once it has been written.
func (l *loop) fit(first *jobdef.Job) (again, finish *jobdef.Job) {
	finish = l.copier.Clone()
	finish.ID, finish.End, finish.ExactOutput = first.ID+"+finish", first.End, first.ExactOutput
	first.End, first.ExactOutput = l.bare, true
	again = first.Clone()
	again.ID += "+again"
	again.Sources[0], _ = again.Sources[0].Reading(again.Sources[0], nil)
	return again, finish
}

// roundsOf is the name, in the ledger, of a loop's rounds. No step can have it.
func roundsOf(n *node) string { return n.name + "+rounds" }

func (r *run) roundOutput(n *node, round int) string {
	return storage.Join(r.ledger(), roundsOf(n), strconv.Itoa(round))
}

func (r *run) roundDir(n *node, round int) string {
	return storage.Join(r.roundOutput(n, round), r.Partition)
}

func (r *run) forgetRounds(ctx context.Context, n *node) error {
	if err := r.fs.RemoveAll(ctx, r.entryPath(roundsOf(n))); err != nil {
		return err
	}
	return r.fs.RemoveAll(ctx, storage.Join(r.ledger(), roundsOf(n)))
}

func (r *run) repeat(ctx context.Context, n *node, opts mapreduce.Options, fp fingerprint) (mapreduce.Result, error) {
	last, stale, err := r.load(ctx, roundsOf(n), func(e entry) string { return r.roundDir(n, e.Round) }, fp)
	if err == nil && stale != "" {
		last, err = entry{}, r.forgetRounds(ctx, n)
	}
	var result mapreduce.Result
	for err == nil {
		var done bool
		if done, err = n.finished(last); done || err != nil {
			break
		}
		r.update(n, func(s *Status) { s.Round, s.Progress = last.Round+1, mapreduce.Progress{} })
		last, err = r.round(ctx, n, opts, fp, last, &result.Stats)
	}
	if result.Counters = last.Counters; err != nil {
		return result, err
	}
	r.update(n, func(s *Status) { s.Round = last.Round })
	_, err = r.engine.Run(ctx, jobdef.Hold(n.finish), mapreduce.Options{
		Input: []string{r.roundDir(n, last.Round)}, Output: opts.Output, Partition: opts.Partition, Overwrite: true, AllowEmpty: opts.AllowEmpty,
		Compress: opts.Compress, Storage: opts.Storage, Logger: opts.Logger,
	})
	if err != nil {
		return result, err
	}
	return result, r.keepBad(ctx, n, last.Round)
}

// keepBad moves the bad records of each round into the step's output, since the
// rounds are about to be removed.
func (r *run) keepBad(ctx context.Context, n *node, rounds int) error {
	for round := 1; round <= rounds && (r.MaxBad > 0 || r.MaxBadShare > 0); round++ {
		bad := storage.Join(r.roundDir(n, round), record.BadFolder)
		if _, err := r.fs.Stat(ctx, bad); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		to := storage.Join(r.dir(n.name), record.BadFolder)
		if err := r.fs.MkdirAll(ctx, to); err != nil {
			return err
		}
		// Without its record, the loop starts afresh if this is cut short.
		if err := r.fs.RemoveAll(ctx, r.entryPath(roundsOf(n))); err != nil {
			return err
		}
		if err := cmp.Or(r.fs.Rename(ctx, bad, storage.Join(to, fmt.Sprint("round-", round))), r.fs.Sync(ctx, to, r.dir(n.name))); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) finished(last entry) (done bool, err error) {
	if last.Round == 0 || n.loop.done == nil {
		return last.Round == n.loop.most, nil
	}
	counters := n.counters(last)
	err = guard.Protect(func() error { done = n.loop.done(counters); return nil })
	if err == nil && !done && last.Round >= n.loop.most {
		err = fmt.Errorf("it is not done after its maximum of %d rounds; the last counted %v", last.Round, counters.values)
	}
	return done, err
}

// round runs the round after last.
func (r *run) round(ctx context.Context, n *node, opts mapreduce.Options, fp fingerprint, last entry, stats *mapreduce.Stats) (entry, error) {
	job, number := n.job, last.Round+1
	opts.Params, opts.Output, opts.Compress = maps.Clone(opts.Params), r.roundOutput(n, number), ""
	if number > 1 {
		job, opts.Input, opts.Sample = n.again, []string{r.roundDir(n, last.Round)}, 0
	}
	if err := n.derive(opts.Params, func(s *step) (Counters, bool) { return n.counters(last), s == n.step && number > 1 }); err != nil {
		return last, err
	}
	result, err := r.engine.Run(ctx, jobdef.Hold(job), opts)
	if *stats = result.Stats; err != nil {
		return last, fmt.Errorf("round %d: %w", number, err)
	}
	// A record that one round sets aside is missing from all that follow.
	own, before := result.Counters[task.Group], last.Counters[task.Group][task.BadRecords]
	if before > 0 {
		own[task.BadRecords] += before
	}
	soFar := map[string]int64{task.BadRecords: own[task.BadRecords], task.InputRecords: own[task.InputRecords] + before}
	if err := task.TooBad(soFar, r.mostBad(), opts.MaxBadShare); err != nil {
		return last, fmt.Errorf("by round %d: %w", number, err)
	}
	next, err := r.save(ctx, roundsOf(n), r.roundDir(n, number), entry{Fingerprint: fp, Round: number, Counters: result.Counters})
	if err != nil {
		return next, err
	}
	spent := r.roundDir(n, last.Round)
	if _, err = r.fs.Stat(ctx, storage.Join(spent, record.BadFolder)); errors.Is(err, fs.ErrNotExist) {
		err = r.fs.RemoveAll(ctx, spent)
	}
	return next, err
}
