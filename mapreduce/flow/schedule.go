package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/mapreduce"
)

// schedule gives each of nodes a goroutine that waits for the steps it needs. Any
// other steps have ended.
func (r *run) schedule(ctx context.Context, nodes []*node) (statuses []Status, err error) {
	r.all, r.kinds = semaphore.NewWeighted(int64(r.Parallel)), map[string]*semaphore.Weighted{}
	r.inputs.seen = map[string]*version{}
	for kind, limit := range r.flow.limits {
		r.kinds[kind] = semaphore.NewWeighted(int64(limit))
	}
	for _, n := range nodes {
		r.states[n] = &state{Status: Status{Name: n.name, Partition: r.Partition, Outcome: Waiting}, ended: make(chan struct{})}
	}
	var wg sync.WaitGroup
	for _, n := range nodes {
		wg.Go(func() {
			defer close(r.states[n].ended)
			outcome, err := r.bringUpToDate(ctx, n)
			if err == nil && (outcome == Succeeded || outcome == UpToDate) {
				err = r.markFresh(ctx, n)
			}
			if err != nil {
				if outcome = Failed; !r.DryRun {
					err = errors.Join(err, r.removeSuccess())
				}
			}
			r.update(n, func(s *Status) {
				if s.Outcome, s.Err = outcome, r.secrets.HideError(err); s.Attempts > 0 {
					s.End = time.Now()
				}
			})
		})
	}
	wg.Wait()
	var failures []error
	for _, n := range nodes {
		s := r.states[n].Status
		if statuses = append(statuses, s); s.Err != nil {
			failures = append(failures, fmt.Errorf("step %s: %w", s.Name, s.Err))
		}
	}
	return statuses, errors.Join(failures...)
}

// entryOf is the record of a step that has ended well.
func (r *run) entryOf(n *node) entry { return r.states[n].entry }

func (r *run) setReason(n *node, reason string) { r.update(n, func(s *Status) { s.Reason = reason }) }

// await waits for what n needs, and says if that decides the outcome of n.
func (r *run) await(n *node) (outcome Outcome) {
	for _, needed := range n.needs {
		s := r.states[needed]
		switch <-s.ended; {
		case s.Outcome == Failed:
			r.setReason(n, needed.name+" failed")
			return Blocked
		case s.Outcome == Blocked:
			r.setReason(n, s.Reason)
			return Blocked
		case s.Outcome == WouldRun && outcome == "":
			r.setReason(n, needed.name+" would run")
			outcome = WouldRun
		}
	}
	return outcome
}

// sampled reports whether n, or a step before it, reads a sample. A function or command
// may change the world outside, such as a database, with what it takes for the whole.
func (r *run) sampled(n *node) bool {
	if r.Sample == 0 {
		return false
	}
	after := map[*node]bool{}
	for _, each := range r.nodes {
		after[each] = r.callOf(each).Sample > 0 || slices.ContainsFunc(each.needs, func(needed *node) bool { return after[needed] })
	}
	return after[n]
}

// bringUpToDate brings n up to date.
func (r *run) bringUpToDate(ctx context.Context, n *node) (Outcome, error) {
	outcome := r.await(n)
	if outcome != Blocked && !n.isJob() && r.sampled(n) {
		r.setReason(n, "functions and commands are not run on a sample")
		return Blocked, nil
	}
	if outcome != "" {
		return outcome, nil
	}
	if err := r.checkReads(n); err != nil {
		return Failed, err
	}
	c := r.callOf(n)
	err := n.derive(c.Params, func(s *step) (Counters, bool) {
		if from := r.byStep[s]; s != n.step && from.job != nil {
			return from.counters(r.entryOf(from)), true
		}
		return Counters{}, false
	})
	if err != nil {
		return Failed, err
	}
	fp, err := r.fingerprintOf(ctx, n, c)
	if err != nil {
		return Failed, err
	}
	e, stale, err := r.load(ctx, n.name, func(entry) string { return r.dir(n.name) }, fp)
	forced := r.forced(n, c)
	// A step that is forced, or changes its input, is never up to date, so its last run must do for those after it.
	if r.surveying {
		if forced = ""; changesItsInput(n, e, fp) {
			stale, err = r.outputChange(ctx, e, r.dir(n.name))
		}
	}
	for _, table := range n.tables()[1:] {
		if stale == "" && err == nil {
			_, stale, err = r.load(ctx, table, func(entry) string { return r.dir(table) }, fp)
		}
	}
	switch stale = cmp.Or(forced, stale, r.tooBad(n, e)); {
	case err != nil:
		return Failed, err
	case stale == "":
		r.states[n].entry = e
		r.update(n, func(s *Status) { s.Counters, s.Round = e.Counters, e.Round })
		return UpToDate, nil
	case r.Sample > 0 && e.ID != "" && e.Fingerprint[sampleKey] == "" && !r.Overwrite:
		return Failed, usage.Errorf("-sample would replace its whole result: give the sample an output of its own, or use -overwrite")
	}
	if r.setReason(n, stale); r.DryRun {
		return WouldRun, nil
	}
	return Succeeded, r.redo(ctx, n, c, fp)
}

// redo runs n and records it. fp was taken before the run and is taken again after
// it, so an input that changes during it makes the result stale, even if put back.
func (r *run) redo(ctx context.Context, n *node, c call, fp fingerprint) error {
	err := cmp.Or(r.removeSuccess(), r.fs.RemoveAll(ctx, r.entryPath(n.name)))
	if err == nil && n.loop != nil && r.forced(n, c) != "" {
		err = r.forgetRounds(ctx, n)
	}
	if err != nil {
		return err
	}
	var result mapreduce.Result
	for wait, left := n.backoff, n.retries; ; wait, left = 2*min(wait, 24*time.Hour), left-1 {
		result, err = r.limited(ctx, n, c, fp)
		r.update(n, func(s *Status) { s.Counters, s.Stats = result.Counters, result.Stats })
		if err == nil {
			break
		}
		if left <= 0 || r.NoRetry || ctx.Err() != nil || usage.Is(err) || errors.Is(err, errStuck) || errors.Is(err, commit.ErrWouldDrop) {
			return err
		}
		if r.test.Commands != nil {
			continue // a unit test does not wait
		}
		r.update(n, func(s *Status) {
			s.Outcome, s.Reason = Waiting, fmt.Sprintf("trying again in %s, after: %v", wait, r.secrets.HideError(err))
		})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
	}
	after, err := r.fingerprintOf(ctx, n, c)
	if err != nil && n.isJob() && r.readers > 1 {
		return err // another job may have read another version
	}
	fp.takeNamedFiles(after)
	e := entry{Fingerprint: fp, ChangedDuringRun: err != nil || after.change(fp) != "", Round: r.states[n].Round, Counters: result.Counters}
	if e.Content, err = r.contentOf(ctx, n); err != nil {
		return err
	}
	for _, table := range slices.Backward(n.tables()) { // the step's own record vouches for the others
		if r.states[n].entry, err = r.save(ctx, table, r.dir(table), e); err != nil {
			return err
		}
	}
	if n.loop != nil {
		return r.forgetRounds(ctx, n)
	}
	return nil
}

// limited makes one attempt, within the limits and the step's timeout.
func (r *run) limited(ctx context.Context, n *node, c call, fp fingerprint) (mapreduce.Result, error) {
	// The kind's comes first, so that a step waiting for it holds up no other.
	if kind := r.kinds[n.kind]; kind != nil {
		if kind.Acquire(ctx, 1) != nil {
			return mapreduce.Result{}, context.Cause(ctx)
		}
		defer kind.Release(1)
	}
	ctx, release, err := r.takePlace(ctx, n)
	if err != nil {
		return mapreduce.Result{}, err
	}
	defer release()
	if r.all.Acquire(ctx, 1) != nil {
		return mapreduce.Result{}, context.Cause(ctx)
	}
	defer r.all.Release(1)
	if n.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, n.timeout, fmt.Errorf("it took longer than its timeout of %s", n.timeout))
		defer cancel()
	}
	r.update(n, func(s *Status) {
		if s.Attempts++; s.Attempts == 1 {
			s.Start = time.Now()
		} else {
			s.Reason = fmt.Sprint("attempt ", s.Attempts)
		}
		s.Outcome, s.Progress = Running, mapreduce.Progress{}
	})
	if !r.Overwrite {
		ctx = commit.AsRerun(ctx, c.Output)
	}
	if r.Partition != "" {
		ctx = commit.BeforeCommit(ctx, r.beforeCommit)
	}
	result, err := r.attempt(ctx, n, c, fp)
	if errors.Is(err, context.Canceled) && !errors.Is(context.Cause(ctx), context.Canceled) {
		err = cmp.Or(context.Cause(ctx), err) // such as the loss of its place
	}
	return result, err
}
