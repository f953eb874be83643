package hadoop

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/storage"
)

// shellStorage is storage that only Hadoop can open, as a commit.Mover. It reads
// and writes only small files. Each call costs a JVM.
type shellStorage struct {
	*submission
	// A Stat lists a folder, so a List that comes right after needs no call.
	lastDir     string
	lastEntries []fs.FileInfo
}

func (s *shellStorage) do(ctx context.Context, args ...string) error {
	s.lastDir = ""
	_, err := s.shell(ctx, nil, args...)
	return err
}

func (s *shellStorage) Abs(_ context.Context, name string) (string, error) {
	root, rest := storage.CutRoot(name)
	return storage.Join(root, path.Clean("/"+rest)), nil
}

func (s *shellStorage) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	entries, err := s.ls(ctx, literal(name))
	if err != nil {
		return nil, err
	}
	_, own := storage.CutRoot(name)
	s.lastDir, s.lastEntries = name, nil
	for _, e := range entries {
		if _, rest := storage.CutRoot(e.path); rest == own {
			return e, nil
		}
		s.lastEntries = append(s.lastEntries, e)
	}
	return entry{path: name, isDir: true}, nil
}

func (s *shellStorage) List(ctx context.Context, dir string) (_ []fs.FileInfo, err error) {
	if s.lastDir != dir {
		s.lastEntries = nil
		_, err = s.Stat(ctx, dir)
	}
	s.lastDir = ""
	return s.lastEntries, err
}

func (s *shellStorage) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	text, err := s.shell(ctx, nil, "-cat", literal(name))
	return io.NopCloser(strings.NewReader(text[min(offset, int64(len(text))):])), err
}

// Create needs the folder above, and reports a file that exists on Close.
func (s *shellStorage) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	return &upload{put: func(data io.Reader) error {
		_, err := s.shell(ctx, data, "-put", "-", name)
		return err
	}}, nil
}

type upload struct {
	bytes.Buffer
	put func(io.Reader) error
}

func (u *upload) Close() error { return u.put(&u.Buffer) }

func (s *shellStorage) MkdirAll(ctx context.Context, dir string) error {
	return s.do(ctx, "-mkdir", "-p", dir)
}

func (s *shellStorage) RemoveAll(ctx context.Context, name string) error {
	return s.do(ctx, "-rm", "-r", "-f", "-skipTrash", literal(name))
}

func (s *shellStorage) Empty(ctx context.Context, dir string) error {
	return s.do(ctx, "-rm", "-r", "-f", "-skipTrash", literal(dir)+"/*")
}

func (s *shellStorage) MoveInto(ctx context.Context, from, to string) error {
	if err := s.MkdirAll(ctx, to); err != nil || s.do(ctx, "-mv", literal(from)+"/*", literal(to)) == nil {
		return err
	}
	if left, err := s.List(ctx, from); len(left) == 0 {
		if errors.Is(err, fs.ErrNotExist) { // a bucket keeps no empty folder
			return nil
		}
		return err
	}
	// Only a copy merges a folder that was half moved, or enters an encryption zone.
	return s.do(ctx, "-cp", "-f", literal(from)+"/*", literal(to))
}

func (e entry) Name() string       { return path.Base(e.path) }
func (e entry) Size() int64        { return e.size }
func (e entry) ModTime() time.Time { return e.time }
func (e entry) IsDir() bool        { return e.isDir }
func (entry) Sys() any             { return nil }

func (e entry) Mode() fs.FileMode {
	if e.isDir {
		return fs.ModeDir
	}
	return 0
}
