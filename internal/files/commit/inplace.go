package commit

import (
	"context"
	"errors"
	"io/fs"
)

// filler changes a folder where it lies, on storage that cannot rename one. Every
// commit there has a journal.
type filler interface {
	// plan gives the steps that put the result in the folder. With merge, the
	// folders in which no file was staged are kept.
	plan(ctx context.Context, r run, merge bool) ([]step, error)
	// fill takes the steps, and calls unmark before the first change. It is safe to
	// repeat after it was cut short.
	fill(ctx context.Context, r run, steps []step, unmark func() error) error
}

// takeInPlace is takeAll for a filler: the marker goes first, and comes back last.
func (r run) takeInPlace(ctx context.Context, steps []step) error {
	if err := r.stillHeld(ctx); err != nil {
		return err
	}
	unmark := func() error { return r.store.RemoveAll(ctx, r.target(marker)) }
	if err := r.filler.fill(ctx, r, steps, unmark); err != nil {
		return err
	}
	if err := r.stillHeld(ctx); err != nil {
		return err
	}
	if err := r.write(ctx, r.target(marker), ""); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// writeJournalInPlace writes the journal under its own name, where it appears whole.
// Nothing keeps a run that has lost its lock from doing so, so it looks afterwards.
func (r run) writeJournalInPlace(ctx context.Context, text string) error {
	if err := r.write(ctx, r.journalFile(), text); err != nil || r.uploader == nil {
		return err
	}
	err := r.held.check(ctx)
	if errors.Is(err, errLost) {
		// A run that took over before this was written has cleared the run's folder.
		if whole, _ := r.exists(ctx, r.replaced()); !whole {
			_ = r.uploader.Swap(ctx, r.journalFile(), text, "")
		}
	}
	return err
}

// stillHeld stops a run that has stalled for so long that another may have taken over.
func (p place) stillHeld(ctx context.Context) error {
	if l, ok := p.held.(*swapLock); ok && l.overdue() {
		return l.check(ctx)
	}
	return nil
}
