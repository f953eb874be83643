package commit

import (
	"context"
	"crypto/sha256"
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
	disk  disk   // nil on other storage
	dir   string // absolute
}

func locate(ctx context.Context, store mapreduce.Storage, dir string) (p place, err error) {
	if dir == "" {
		return p, errors.New("the output path is empty")
	}
	if mux, ok := store.(storage.Mux); ok {
		if store, err = mux.For(dir); err != nil {
			return p, err
		}
	}
	p.store = store
	p.disk, _ = store.(disk)
	if p.dir, err = store.Abs(ctx, dir); err != nil {
		return p, fmt.Errorf("output %s: %w", dir, err)
	}
	if _, base := storage.Parent(p.dir); base == "" {
		return p, fmt.Errorf("output %s: it is the root folder; name a folder inside it", dir)
	}
	return p, nil
}

// beside names a hidden sibling of the output.
func (p place) beside(suffix string) string {
	parent, base := storage.Parent(p.dir)
	if len(base) > 200 { // leave room for the suffix in a name of 255 bytes
		base = fmt.Sprintf("%x", sha256.Sum256([]byte(base)))
	}
	return storage.Join(parent, "."+base+suffix)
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
