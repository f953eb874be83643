package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
)

// The name of a run's folder starts with its state.
const (
	running = "run-"   // it may hold the only copy of part of the output
	trash   = "trash-" // it may be half removed
)

// run is the folder in which one run works. Each has its own, because the
// Hadoop job of a dead run may still be writing.
type run struct {
	place
	root string
}

func newID() string { return fmt.Sprintf("%016x", rand.Uint64()) }

func (p place) newRun(state string) run {
	return run{p, storage.Join(p.beside(workSuffix), state+newID())}
}

func (r run) staged(rel string) string { return storage.Join(r.root, "_new", rel) }
func (r run) target(rel string) string { return storage.Join(r.dir, rel) }
func (r run) old() string              { return storage.Join(r.root, "old") }
func (r run) aside(step int) string    { return storage.Join(r.old(), strconv.Itoa(step)) }
func (r run) planFile() string         { return storage.Join(r.root, "plan") }

// sweep undoes and removes the folders of earlier runs.
func (p place) sweep(ctx context.Context) error {
	work := p.beside(workSuffix)
	infos, err := p.list(ctx, work)
	if err != nil {
		return err
	}
	for _, info := range infos {
		left := storage.Join(work, info.Name())
		if strings.HasPrefix(info.Name(), trash) {
			_ = p.store.RemoveAll(ctx, left) // trash is in nobody's way
			continue
		}
		// The run may be alive, having lost its lease. Moving its folder stops it.
		r := p.newRun(running)
		if err := unlessMissing(p.store.Rename(ctx, left, r.root)); err != nil {
			return err
		}
		if err := r.discard(ctx); err != nil {
			return err
		}
	}
	return nil
}

// discard removes the run's folder, once the output needs nothing in it.
func (r run) discard(ctx context.Context) error {
	if err := r.undo(ctx); err != nil {
		return err
	}
	gone := r.newRun(trash).root
	if err := r.store.Rename(ctx, r.root, gone); err != nil {
		return unlessMissing(err)
	}
	_ = r.store.RemoveAll(ctx, gone) // or the next sweep does
	return nil
}

// undo puts back what an unfinished step set aside. Steps are taken in turn, so
// only the last that began can be unfinished.
func (r run) undo(ctx context.Context) error {
	infos, err := r.list(ctx, r.old())
	if err != nil || len(infos) == 0 {
		return err
	}
	last := 0
	for _, info := range infos {
		i, _ := strconv.Atoi(info.Name())
		last = max(last, i)
	}
	plan, err := storage.ReadFile(ctx, r.store, r.planFile())
	if unlessMissing(err) != nil {
		return err
	}
	planned, rels := err == nil, strings.Split(string(plan), "\x00")
	if last >= len(rels) {
		return fmt.Errorf("%s does not say where %s belongs", r.planFile(), r.aside(last))
	}
	staged, target := r.staged(rels[last]), r.target(rels[last])
	info, err := r.store.Stat(ctx, staged)
	if err != nil {
		return unlessMissing(err) // the step was finished
	}
	if free, err := r.vacate(ctx, target); !free {
		return err
	}
	if planned && info.IsDir() {
		kept, err := r.store.List(ctx, staged)
		if err != nil {
			return err
		}
		if err := r.moveEach(ctx, staged, r.aside(last), folders(kept)); err != nil {
			return err
		}
	}
	// If the folder above is gone, someone has removed the output since.
	return unlessMissing(r.store.Rename(ctx, r.aside(last), target))
}

// vacate reports whether name is free, after removing any empty folder there,
// such as the one that a script makes before every run.
func (p place) vacate(ctx context.Context, name string) (bool, error) {
	info, err := p.store.Stat(ctx, name)
	if err != nil || !info.IsDir() {
		return errors.Is(err, fs.ErrNotExist), unlessMissing(err)
	}
	if err = p.removeEmpty(ctx, name); errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return err == nil, err
}
