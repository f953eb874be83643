package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/storage"
)

// Runs of single steps share a ledger, by these rules:
//
//   - A step's record is written only by the run that holds the step's lock.
//   - No step starts while a step before or after it, or the whole flow, is running.
//   - A run starts, ends, and changes the marks of a partition only while it holds
//     the gate, a lock that all of them wait for. The last to end writes _SUCCESS.
const (
	runningDir = ".running" // in the ledger: a file for each step that may be running, and its lock
	gateName   = "+gate"    // no step can have it
	// gateWait is far longer than a run takes to list its inputs, or a dead one's lock to expire.
	gateWait = 30 * time.Minute
)

// runOne runs n, and no other step.
func (r *run) runOne(ctx context.Context, n *node) (statuses []Status, err error) {
	var found survey
	if r.DryRun {
		found = r.survey(ctx, nil)
		if err := r.checkNeeds(n, found); err != nil {
			return nil, err
		}
		return r.scheduleOne(ctx, n, found)
	}
	var unlock func()
	err = r.gated(ctx, func() error {
		running, err := r.running(ctx)
		if err := cmp.Or(err, running[n.name], r.probe(ctx, r.home())); err != nil {
			return err
		}
		found = r.survey(ctx, nil)
		if err := r.checkNeeds(n, found); err != nil || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), r.firstOf(running, func(other *node) bool { return n.before[other] }), err)
		}
		if err := r.dropFormerSteps(ctx); err != nil {
			return err
		}
		if s := found[n]; s.Outcome == UpToDate && !s.entry.ChangedDuringRun && r.forced(n, r.callOf(n)) == "" {
			r.states, statuses = found, []Status{s.Status}
			r.update(n, func(*Status) {})
			return r.conclude(ctx, found, running)
		}
		if err := r.firstOf(running, func(other *node) bool { return other == nil || n.before[other] || other.before[n] }); err != nil {
			return err
		}
		if err := r.unmark(ctx, found); err != nil {
			return err
		}
		if _, err := storage.WriteFile(ctx, r.fs, r.runningPath(n.name), strings.NewReader("")); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		unlock, err = commit.Lock(ctx, r.fs, r.runningPath(n.name))
		return err
	})
	if unlock == nil {
		return statuses, err
	}
	defer unlock()
	statuses, err = r.scheduleOne(ctx, n, found)
	if err == nil && n.isJob() && r.entryOf(n).ChangedDuringRun {
		err = fmt.Errorf("step %s: its input changed while it ran, so later steps would refuse its result: run it again", n.name)
	}
	failed := err != nil
	if ctx.Err() != nil { // the clean-up is not worth a long wait
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
	}
	return statuses, errors.Join(err, r.gated(ctx, func() error {
		unlock()
		running, err := r.running(ctx)
		if err != nil || failed {
			return err
		}
		if s := r.states[n]; s.Outcome == Succeeded {
			found[n] = &state{Status: Status{Outcome: UpToDate}, entry: s.entry, ended: s.ended}
		}
		return r.conclude(ctx, r.resurvey(ctx, n, found), running)
	}))
}

// confirm fails unless the output has its _SUCCESS, or can be given it. No step can
// tell that it is a scheduler's last, so each may end well while another is out of date.
func (r *run) confirm(ctx context.Context) error {
	var found survey
	check := func() error {
		if _, err := r.fs.Stat(ctx, storage.Join(r.home(), successFile)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		found = r.survey(ctx, nil)
		if stale := r.outOfDate(found, func(*node) bool { return true }); stale != "" {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("flow %s is not complete, since these steps are not up to date: %s", r.Name, stale))
		}
		return nil
	}
	if r.DryRun {
		return check()
	}
	return r.gated(ctx, func() error {
		running, err := r.running(ctx)
		if err := cmp.Or(err, r.firstOf(running, func(*node) bool { return true }), r.probe(ctx, r.home())); err != nil {
			return err
		}
		if err := check(); err != nil || found == nil {
			return err
		}
		return r.conclude(ctx, found, nil)
	})
}

// firstOf gives the refusal of the first running step that clashes. clashes gets nil for a step that the flow lacks.
func (r *run) firstOf(running map[string]error, clashes func(*node) bool) error {
	for _, name := range slices.Sorted(maps.Keys(running)) {
		if clashes(r.named(name)) {
			return running[name]
		}
	}
	return nil
}

func (r *run) scheduleOne(ctx context.Context, n *node, found survey) ([]Status, error) {
	r.states = maps.Clone(found)
	r.beforeCommit = sync.OnceValue(func() error {
		return r.gated(ctx, func() error {
			for each, s := range r.resurvey(ctx, n, found) {
				r.fresh[each] = s.Outcome == UpToDate
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return r.markStale(ctx)
		})
	})
	return r.schedule(ctx, []*node{n})
}

// conclude leaves the output as a run of the whole flow would, if no step is left to do.
func (r *run) conclude(ctx context.Context, found survey, running map[string]error) error {
	if err := r.unmark(ctx, found); err != nil || len(running) > 0 {
		return err
	}
	var doubts []error
	for _, n := range r.nodes {
		switch s := found[n]; {
		case s.Outcome == WouldRun || errors.Is(s.Err, fs.ErrNotExist) || !n.isJob() && r.sampled(n):
			return nil
		case s.Err != nil:
			doubts = append(doubts, fmt.Errorf("cannot tell whether step %s is up to date, and so whether the flow is: %w", n.name, s.Err))
		}
	}
	if doubts != nil {
		return errors.Join(doubts...)
	}
	return r.writeSuccess(ctx)
}

// unmark lets Sluice read the steps that are up to date. A run that died may have left their marks.
func (r *run) unmark(ctx context.Context, found survey) (err error) {
	for n, s := range found {
		if s.Outcome == UpToDate {
			err = cmp.Or(err, r.markFresh(ctx, n))
		}
	}
	return err
}

// checkNoStepRuns is for a run of the whole flow, whose lock keeps any more from starting.
func (r *run) checkNoStepRuns(ctx context.Context) error {
	if _, err := r.fs.Stat(ctx, r.runningPath("")); err != nil {
		return unlessMissing(err)
	}
	return r.gated(ctx, func() error {
		running, err := r.running(ctx)
		return errors.Join(append(slices.Collect(maps.Values(running)), err)...)
	})
}

func (r *run) runningPath(step string) string { return storage.Join(r.ledger(), runningDir, step) }

// running gives the steps that are running, each with a refusal that says where, and
// clears away the files of the others. The caller holds the gate.
func (r *run) running(ctx context.Context) (map[string]error, error) {
	infos, err := r.fs.List(ctx, r.runningPath(""))
	if err != nil {
		return nil, unlessMissing(err)
	}
	running := map[string]error{}
	for _, info := range infos {
		name := info.Name()
		if storage.Hidden(name) {
			continue
		}
		if err = r.probe(ctx, r.runningPath(name)); errors.Is(err, commit.ErrLocked) {
			running[name] = fmt.Errorf("step %s is running: %w", name, errors.Unwrap(err))
		} else if err != nil {
			return nil, err
		} else if err := r.fs.RemoveAll(ctx, r.runningPath(name)); err != nil {
			return nil, err
		}
	}
	if len(running) == 0 {
		return nil, r.fs.RemoveAll(ctx, r.runningPath(""))
	}
	return running, nil
}

// probe fails if another run has locked name.
func (r *run) probe(ctx context.Context, name string) error {
	unlock, err := commit.Lock(ctx, r.fs, name)
	if err == nil {
		unlock()
	}
	return err
}

func (r *run) gated(ctx context.Context, do func() error) error {
	if err := r.fs.MkdirAll(ctx, r.ledger()); err != nil {
		return err
	}
	wait, cancel := context.WithTimeoutCause(ctx, gateWait, fmt.Errorf("the flow's records were not free for %s", gateWait))
	defer cancel()
	unlock, err := r.awaitLock(wait, "the flow's records", gateName)
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

// named is the step of that name, or nil.
func (c *compiled) named(name string) *node {
	if i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == name }); i >= 0 {
		return c.nodes[i]
	}
	return nil
}
