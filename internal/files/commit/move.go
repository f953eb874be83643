package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	return o.inspectAll(ctx, nil)
}

func (o *Output) commitMove(ctx context.Context) error {
	steps, err := o.planAll(ctx, func(t run, _ state) ([]step, error) { return t.planMove(ctx) })
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	ctx = o.base
	if err = o.writeJournal(ctx, steps); err == nil {
		if err = o.eachTable(ctx, steps, func(t run, _ []step) error { return t.move(ctx, false, nil) }); err == nil {
			err = o.removeJournal(ctx)
		}
	}
	if err == nil {
		return nil
	}
	return o.retry(ctx, err, func() error { return o.resumeMove(ctx, steps) })
}

// planMove gives a step for each thing at the top of the result.
func (r run) planMove(ctx context.Context) (steps []step, _ error) {
	infos, err := r.store.List(ctx, r.staged(""))
	for _, info := range infos {
		steps = append(steps, step{put, info.Name()})
	}
	return steps, err
}

// emptiedName is the folder whose presence says that the output holds only new files.
func (r run) emptiedName() string { return replacedName + r.table }

// move empties the output, unless that was done, moves the result in, and checks
// that it has what the steps expect.
func (r run) move(ctx context.Context, emptied bool, expected []step) error {
	if !emptied {
		if err := r.store.RemoveAll(ctx, r.target(marker)); err != nil {
			return err
		}
		if err := r.mover.Empty(ctx, r.dir); err != nil {
			return err
		}
		if err := r.store.MkdirAll(ctx, storage.Join(r.root, r.emptiedName())); err != nil {
			return err
		}
	}
	if err := r.mover.MoveInto(ctx, r.staged(""), r.dir); err != nil {
		return err
	}
	if len(expected) > 0 {
		moved, err := r.entries(ctx, r.dir)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(expected, func(s step) bool { return moved[s.rel] == nil }) {
			return errPartGone
		}
	}
	if err := r.write(ctx, r.target(marker), ""); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// resumeMove finishes a commit from wherever it stopped, and removes its folder.
func (r run) resumeMove(ctx context.Context, steps []step) error {
	own, err := r.entries(ctx, r.root)
	if err != nil {
		return err
	}
	err = r.eachTable(ctx, steps, func(t run, steps []step) error {
		emptied := own[t.emptiedName()] != nil
		if !emptied && own[stagedName] == nil {
			return errPartGone
		}
		return t.move(ctx, emptied, steps)
	})
	if err == nil {
		err = r.removeJournal(ctx)
	}
	if err != nil {
		return err
	}
	_ = r.store.RemoveAll(ctx, r.root) // it is in nobody's way
	return nil
}

// checkAbandoned stands in for the lock: it refuses a journal whose run may live.
func (j journal) checkAbandoned() error {
	h, known := decodeHolder(j.holder)
	if end := h.beat.Add(moveTime); known && !h.died() && time.Now().Before(end) {
		return fmt.Errorf("%w; if that run is dead, its commit can be finished from that host now, and from any other after %s", h.refusal(), end.Format(time.RFC3339))
	}
	return nil
}
