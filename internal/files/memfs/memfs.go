// Package memfs is a mapreduce.Storage in memory.
package memfs

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"testing/fstest"
	"time"
)

// Scheme is the scheme of the names that an [FS] takes.
const Scheme = "memory"

// Root is the folder that holds all others.
const Root = Scheme + ":///"

// FS is the storage. The zero value is empty.
type FS struct {
	mu    sync.Mutex
	files fstest.MapFS
}

func local(name string) string { return path.Clean("./" + strings.TrimPrefix(name, Scheme+"://")) }

func (m *FS) lock() func() {
	if m.mu.Lock(); m.files == nil {
		m.files = fstest.MapFS{}
	}
	return m.mu.Unlock
}

// Abs implements mapreduce.Storage.
func (m *FS) Abs(_ context.Context, name string) (string, error) { return Root + local(name), nil }

// Stat implements mapreduce.Storage.
func (m *FS) Stat(_ context.Context, name string) (fs.FileInfo, error) {
	defer m.lock()()
	return m.files.Stat(local(name))
}

// List implements mapreduce.Storage.
func (m *FS) List(_ context.Context, dir string) (infos []fs.FileInfo, err error) {
	defer m.lock()()
	entries, err := m.files.ReadDir(local(dir))
	for _, entry := range entries {
		info, _ := entry.Info() // a MapFS has it at hand
		infos = append(infos, info)
	}
	return infos, err
}

// Open implements mapreduce.Storage.
func (m *FS) Open(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	defer m.lock()()
	data, err := m.files.ReadFile(local(name))
	return io.NopCloser(bytes.NewReader(data[min(offset, int64(len(data))):])), err
}

// Create implements mapreduce.Storage.
func (m *FS) Create(_ context.Context, name string) (io.WriteCloser, error) {
	defer m.lock()()
	if m.files[local(name)] != nil {
		return nil, &fs.PathError{Op: "create", Path: name, Err: fs.ErrExist}
	}
	m.mkdirAll(path.Dir(local(name)))
	m.files[local(name)] = &fstest.MapFile{ModTime: time.Now()}
	return &writer{fs: m, name: local(name)}, nil
}

type writer struct {
	bytes.Buffer
	fs   *FS
	name string
}

func (w *writer) Close() error {
	defer w.fs.lock()()
	if w.fs.files[w.name] != nil {
		w.fs.files[w.name] = &fstest.MapFile{Data: w.Bytes(), ModTime: time.Now()}
	}
	return nil
}

// MkdirAll implements mapreduce.Storage.
func (m *FS) MkdirAll(_ context.Context, dir string) error {
	defer m.lock()()
	m.mkdirAll(local(dir))
	return nil
}

func (m *FS) mkdirAll(dir string) {
	for ; dir != "." && m.files[dir] == nil; dir = path.Dir(dir) {
		m.files[dir] = &fstest.MapFile{Mode: fs.ModeDir}
	}
}

func (m *FS) below(name string) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(m.files)), func(key string) bool { return !strings.HasPrefix(key+"/", name+"/") })
}

// Rename implements mapreduce.Storage.
func (m *FS) Rename(_ context.Context, from, to string) error {
	defer m.lock()()
	if from, to = local(from), local(to); m.files[from] == nil {
		return &fs.PathError{Op: "rename", Path: from, Err: fs.ErrNotExist}
	} else if m.files[to] != nil {
		return &fs.PathError{Op: "rename", Path: to, Err: fs.ErrExist}
	} else if above := path.Dir(to); above != "." && m.files[above] == nil {
		return &fs.PathError{Op: "rename", Path: to, Err: fs.ErrNotExist}
	}
	for _, name := range m.below(from) {
		m.files[to+name[len(from):]] = m.files[name]
		delete(m.files, name)
	}
	return nil
}

// RemoveAll implements mapreduce.Storage.
func (m *FS) RemoveAll(_ context.Context, name string) error {
	defer m.lock()()
	for _, name := range m.below(local(name)) {
		delete(m.files, name)
	}
	return nil
}
