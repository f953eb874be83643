package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/sluice/sluice/mapreduce"
)

// Mux is a mapreduce.Storage that chooses another by URL scheme, given in lower
// case. Plain paths and file: URLs go to [Disk]. The error for any other scheme
// that it lacks matches errors.ErrUnsupported.
type Mux map[string]mapreduce.Storage

// For gives the storage that holds name.
func (m Mux) For(name string) (mapreduce.Storage, error) {
	if OnDisk(name) {
		return Disk{}, nil
	}
	// Under submit a storage may find that it has no credentials, and leave its files to Hadoop.
	s, ok := m[Scheme(name)]
	if maybe, asks := s.(interface{ Usable() bool }); ok && (!asks || maybe.Usable()) {
		return s, nil
	}
	return nil, unsupported(name)
}

// Foreign reports whether name is on storage that m cannot open.
func (m Mux) Foreign(name string) bool {
	_, err := m.For(name)
	return err != nil
}

// OnCluster reports whether name is on storage that Hadoop and its tasks open by
// that same name. A storage says so with a method of this name.
func (m Mux) OnCluster(name string) bool {
	s, _ := m.For(name)
	c, ok := s.(interface{ OnCluster() bool })
	return ok && c.OnCluster()
}

// OnDisk reports whether name is a plain path or a file: URL.
func OnDisk(name string) bool { return Scheme(name) == "" || Scheme(name) == "file" }

// IsURL reports whether name is anything but a plain path.
func IsURL(name string) bool { return Scheme(name) != "" }

func unsupported(name string) error {
	err := fmt.Errorf("%s: cannot open %s:// storage here; only `submit` can use it, through Hadoop, unless the program adds it with streaming.AddStorage", name, Scheme(name))
	return marked{err, errors.ErrUnsupported}
}

func route[T any](ctx context.Context, m Mux, name string, op func(mapreduce.Storage, context.Context, string) (T, error)) (T, error) {
	s, err := m.For(name)
	if err != nil {
		var zero T
		return zero, err
	}
	return op(s, ctx, name)
}

// Abs gives the one spelling that all names of a file share.
func (m Mux) Abs(ctx context.Context, name string) (string, error) {
	return route(ctx, m, name, mapreduce.Storage.Abs)
}

// Stat describes a file or folder.
func (m Mux) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	return route(ctx, m, name, mapreduce.Storage.Stat)
}

// List describes what a folder holds.
func (m Mux) List(ctx context.Context, dir string) ([]fs.FileInfo, error) {
	return route(ctx, m, dir, mapreduce.Storage.List)
}

// Create makes a new file and any missing folders above it.
func (m Mux) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	return route(ctx, m, name, mapreduce.Storage.Create)
}

// Open reads a file from offset.
func (m Mux) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	s, err := m.For(name)
	if err != nil {
		return nil, err
	}
	return s.Open(ctx, name, offset)
}

// MkdirAll makes a folder and any missing folders above it.
func (m Mux) MkdirAll(ctx context.Context, dir string) error {
	s, err := m.For(dir)
	if err != nil {
		return err
	}
	return s.MkdirAll(ctx, dir)
}

// RemoveAll removes a file or folder.
func (m Mux) RemoveAll(ctx context.Context, name string) error {
	s, err := m.For(name)
	if err != nil {
		return err
	}
	return s.RemoveAll(ctx, name)
}

// Rename moves a file or folder within one storage, as [AsRenamer] says.
func (m Mux) Rename(ctx context.Context, from, to string) error {
	s, err := m.For(from)
	if err != nil {
		return err
	}
	if a, b := Scheme(from), Scheme(to); a != b && a+b != "file" {
		return fmt.Errorf("cannot rename %s to %s, which is on other storage", from, to)
	}
	r, err := AsRenamer(s)
	if err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	return r.Rename(ctx, from, to)
}

// Behind gives the storage that holds name: store itself, unless it is a [Mux].
func Behind(store mapreduce.Storage, name string) (mapreduce.Storage, error) {
	if mux, ok := store.(Mux); ok {
		return mux.For(name)
	}
	return store, nil
}

// UploaderFor gives the storage that holds name, if it can finish an upload later.
func UploaderFor(store mapreduce.Storage, name string) (_ mapreduce.Uploader, err error) {
	if store, err = Behind(store, name); err != nil {
		return nil, err
	}
	if u, ok := store.(mapreduce.Uploader); ok {
		return u, nil
	}
	return nil, fmt.Errorf("%s: its storage, %T, cannot finish an upload later", name, store)
}

// ReadRange implements [Ranger], for the files that have an ETag.
func (m Mux) ReadRange(ctx context.Context, name, etag string, p []byte, offset int64) error {
	s, err := m.For(name)
	if r, ok := s.(Ranger); ok {
		return r.ReadRange(ctx, name, etag, p, offset)
	}
	return cmp.Or(err, fmt.Errorf("%s: its storage, %T, cannot read a range", name, s))
}

// Sync makes a file's contents or a folder's entries durable, if they are not yet.
func (m Mux) Sync(ctx context.Context, names ...string) error {
	for _, name := range names {
		s, err := m.For(name)
		if syncer, ok := s.(mapreduce.Syncer); ok {
			err = syncer.Sync(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ReadFile returns a small file as it is stored.
func ReadFile(ctx context.Context, store mapreduce.Storage, name string) ([]byte, error) {
	file, err := store.Open(ctx, name, 0)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	return data, errors.Join(err, file.Close())
}

// WriteFile makes a new file of all that r yields, and returns its size.
func WriteFile(ctx context.Context, store mapreduce.Storage, name string, r io.Reader) (int64, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	file, err := store.Create(ctx, name)
	if err != nil {
		return 0, err
	}
	n, err := io.Copy(file, r)
	if err != nil {
		cancel() // or, in a bucket, Close would make the part appear as a whole file
	}
	return n, cmp.Or(err, file.Close())
}
