package commit

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/files/storage"
)

// Mover is storage, such as a bucket, that may move a folder one file at a time.
// It has no lock, and every commit on it has a journal. It does not take the
// mode ReplaceFolders. Both calls are safe to
// repeat after they were cut short.
type Mover interface {
	// Empty removes what a folder holds. A missing one is no error.
	Empty(ctx context.Context, dir string) error
	// MoveInto moves what the folder from holds into to, which it makes if need be.
	MoveInto(ctx context.Context, from, to string) error
}

// moveTime is how long a run on another host is given to finish its commit.
const moveTime = time.Hour

// noLock is the claim on a Mover.
type noLock struct{}

func (noLock) check(context.Context) error { return nil }
func (noLock) drop(context.Context)        {}

// beginMove is all that Begin can do with no lock: other runs' folders may be in
// use, and the caller sees to the inputs.
func (o *Output) beginMove(ctx context.Context) error {
	if err := o.resume(ctx, nil); err != nil {
		return fmt.Errorf(earlierRun, err)
	}
	return o.inspectAll(ctx, o.folders, nil)
}

// moving is the way to fill a folder on a Mover, where each call is dear.
type moving struct{}

// plan gives a step for each thing at the top of the result.
func (moving) plan(ctx context.Context, r run, _ bool) (steps []step, _ error) {
	infos, err := r.store.List(ctx, r.staged(""))
	for _, info := range infos {
		steps = append(steps, step{put, info.Name()})
	}
	return steps, err
}

// emptiedName is the folder whose presence says that the output holds only new files.
func (r run) emptiedName() string { return replacedName + r.table }

// progress says whether a commit that was cut short had emptied the output.
func (moving) progress(ctx context.Context, r run) (emptied bool, _ error) {
	own, err := r.entries(ctx, r.root)
	if emptied = own[r.emptiedName()] != nil; err == nil && !emptied && own[stagedName] == nil {
		err = errPartGone
	}
	return emptied, err
}

// fill empties the output, unless that was done, and moves the result in.
func (m moving) fill(ctx context.Context, r run, steps []step, unmark func() error) (err error) {
	emptied := false
	if r.resumed {
		if emptied, err = m.progress(ctx, r); err != nil {
			return err
		}
	}
	if !emptied {
		if err := unmark(); err != nil {
			return err
		}
		if err := r.mover.Empty(ctx, r.dir); err != nil {
			return err
		}
		if err := r.store.MkdirAll(ctx, storage.Join(r.root, r.emptiedName())); err != nil {
			return err
		}
	}
	if err := r.mover.MoveInto(ctx, r.staged(""), r.dir); err != nil || !r.resumed {
		return err
	}
	moved, err := r.entries(ctx, r.dir)
	if err == nil && slices.ContainsFunc(steps, func(s step) bool { return moved[s.rel] == nil }) {
		return errPartGone
	}
	return err
}

// checkAbandoned stands in for the lock: it refuses a journal whose run may live.
func (j journal) checkAbandoned() error {
	h, known := decodeHolder(j.holder)
	if end := h.beat.Add(moveTime); known && !h.died() && time.Now().Before(end) {
		return fmt.Errorf("%w; if that run is dead, its commit can be finished from that host now, and from any other after %s", h.refusal(), end.Format(time.RFC3339))
	}
	return nil
}
