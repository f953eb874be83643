package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

const (
	workSuffix  = ".sluice"
	lockSuffix  = ".sluice-lock"
	leaseSuffix = ".sluice-lease"

	// cleanupTime bounds cleaning up on storage that does not answer.
	cleanupTime = 20 * time.Second
)

// disk is storage.Disk. Its absolute names are paths that package os takes.
type disk interface {
	Exchange(ctx context.Context, a, b string) error
}

// place is an output folder and the storage that it is on.
type place struct {
	store mapreduce.Storage
	mapreduce.Renamer
	// Storage that cannot rename a folder is one of these two, and has a filler.
	mover    Mover
	uploader mapreduce.Uploader
	filler   filler
	disk     disk   // nil on other storage
	dir      string // absolute
	held     claim  // the lock on the first folder, once the run has it

	layout Target
	table  string // the one of layout that dir belongs to, if they are replaced apart
}

func locate(ctx context.Context, store mapreduce.Storage, dir string) (p place, err error) {
	if dir == "" {
		return p, errors.New("the output path is empty")
	}
	if store, err = storage.Behind(store, dir); err != nil {
		return p, err
	}
	p.store = store
	p.disk, _ = store.(disk)
	switch s := store.(type) {
	case Mover:
		p.mover, p.filler = s, moving{}
	case mapreduce.Renamer:
	case mapreduce.Uploader:
		p.uploader, p.filler = s, uploading{}
	}
	if p.Renamer, err = storage.AsRenamer(store); err != nil && p.mover == nil {
		return p, fmt.Errorf("output %s: %w", dir, err)
	}
	if p.dir, err = store.Abs(ctx, dir); err != nil {
		return p, fmt.Errorf("output %s: %w", dir, err)
	}
	if _, base := storage.Parent(p.dir); base == "" {
		return p, fmt.Errorf("output %s: it is the root folder; name a folder inside it", dir)
	}
	return p, nil
}

func (p place) beside(suffix string) string { return storage.Beside(p.dir, suffix) }

func (p place) parent() string {
	parent, _ := storage.Parent(p.dir)
	return parent
}

// sync makes files and folders durable, on storage where they are not yet.
func (p place) sync(ctx context.Context, names ...string) error {
	if s, ok := p.store.(mapreduce.Syncer); ok {
		return s.Sync(ctx, names...)
	}
	return nil
}

// inherit protects the folder to as from is protected, and reports whether it
// could do so in full.
func (p place) inherit(ctx context.Context, from, to string) (full bool, err error) {
	if p.filler != nil {
		return false, nil // its folders always stay
	}
	if s, ok := p.store.(mapreduce.Protector); ok {
		err = s.CopyProtection(ctx, from, to)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return false, nil
	}
	return err == nil, err
}

// walk visits root and each folder below it, by its path below root. It enters
// the folders among the entries that visit returns.
func (p place) walk(ctx context.Context, root string, visit func(rel string, entries []fs.FileInfo) []fs.FileInfo) error {
	for level := []string{""}; len(level) > 0; {
		all, err := p.listAll(ctx, root, level)
		if err != nil {
			return err
		}
		var next []string
		for i, rel := range level {
			for _, entry := range visit(rel, all[i]) {
				if entry.IsDir() {
					next = append(next, storage.Join(rel, entry.Name()))
				}
			}
		}
		level = next
	}
	return nil
}

// listAll lists folders below root.
func (p place) listAll(ctx context.Context, root string, rels []string) (all [][]fs.FileInfo, err error) {
	all = make([][]fs.FileInfo, len(rels))
	return all, p.overlap(ctx, len(rels), func(ctx context.Context, i int) (err error) {
		all[i], err = p.list(ctx, storage.Join(root, rels[i]))
		return cmp.Or(err, ctx.Err())
	})
}

func (p place) exists(ctx context.Context, name string) (bool, error) {
	_, err := p.store.Stat(ctx, name)
	return err == nil, unlessMissing(err)
}

// list describes what a folder holds, which is nothing if it is missing.
func (p place) list(ctx context.Context, dir string) ([]fs.FileInfo, error) {
	infos, err := p.store.List(ctx, dir)
	return infos, unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// removeEmpty removes a folder if it holds nothing. Otherwise the error matches
// fs.ErrExist.
func (p place) removeEmpty(ctx context.Context, dir string) error {
	if p.disk != nil {
		return unlessMissing(os.Remove(dir))
	}
	infos, err := p.list(ctx, dir)
	if err != nil {
		return err
	}
	if len(infos) > 0 {
		return &fs.PathError{Op: "remove", Path: dir, Err: fs.ErrExist}
	}
	return p.store.RemoveAll(ctx, dir)
}

func (p place) write(ctx context.Context, name, text string) error {
	_, err := storage.WriteFile(ctx, p.store, name, strings.NewReader(text))
	return err
}

// holds reports whether an absolute name is the output or lies in it.
func (p place) holds(name string) bool { return storage.Within(name, p.dir) }
