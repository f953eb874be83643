package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/internal/files/storage"
)

// publish takes the ith step. If it stops half way, undo can take it back.
func (r run) publish(ctx context.Context, i int, s step) error {
	staged, target := r.staged(s.rel), r.target(s.rel)
	if !s.replace {
		return r.store.Rename(ctx, staged, target)
	}
	if err := r.removeEach(ctx, staged, s.spent); err != nil {
		return err
	}
	if r.disk != nil {
		r.inherit(target, staged)
		if err := r.exchange(ctx, s); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		if err := r.removeEach(ctx, staged, s.keep); err != nil {
			return err
		}
	}
	if err := r.store.Rename(ctx, target, r.aside(i)); err != nil {
		return err
	}
	if err := r.moveEach(ctx, r.aside(i), staged, s.keep); err != nil {
		return err
	}
	return r.store.Rename(ctx, staged, target)
}

// exchange takes a step with no moment at which anything is missing. The
// subfolders to keep are on both sides for a while, as hard links.
func (r run) exchange(ctx context.Context, s step) error {
	for _, name := range s.keep {
		rel := storage.Join(s.rel, name)
		if linkTree(r.target(rel), r.staged(rel)) != nil {
			return errors.ErrUnsupported
		}
	}
	return r.disk.Exchange(ctx, r.staged(s.rel), r.target(s.rel))
}

func linkTree(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		twin := to + path[len(from):]
		if !entry.IsDir() {
			return os.Link(path, twin)
		}
		if err := os.Mkdir(twin, 0o700); err != nil {
			return err
		}
		return copyAccess(path, twin, 0)
	})
}

// inherit keeps a private or a shared folder on a disk that way when to takes
// its place. The owner can always use to, or it could not be removed again.
func (p place) inherit(from, to string) {
	if p.disk != nil {
		_ = copyAccess(from, to, 0o700) // from may be missing, and not every file system has modes
	}
}

// copyAccess gives one folder the group and mode of another, and the bits in add.
func copyAccess(from, to string, add fs.FileMode) error {
	info, err := os.Stat(from)
	if err != nil || !info.IsDir() {
		return err
	}
	copyGroup(info, to)
	return os.Chmod(to, info.Mode()|add)
}

func (p place) removeEach(ctx context.Context, dir string, names []string) error {
	for _, name := range names {
		if err := p.store.RemoveAll(ctx, storage.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func (p place) moveEach(ctx context.Context, from, to string, names []string) error {
	for _, name := range names {
		if err := p.store.Rename(ctx, storage.Join(from, name), storage.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}
