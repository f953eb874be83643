package hdfs

import (
	"context"
	"io"
	"io/fs"
	"strings"
)

// FS returns the folder root, such as "hdfs:///models", as a read-only file
// system that works until ctx ends. Its files are also an [io.Seeker] and an
// [io.ReaderAt]; each ReadAt opens a connection of its own.
func (s *Storage) FS(ctx context.Context, root string) fs.FS {
	return &tree{ctx: ctx, storage: s, root: root}
}

type tree struct {
	ctx     context.Context
	storage *Storage
	root    string
}

func (t *tree) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, pathError("open", name, fs.ErrInvalid)
	}
	root, err := t.storage.Abs(t.ctx, t.root)
	if err != nil {
		return nil, err
	}
	e := entry{tree: t, name: name, url: strings.TrimSuffix(root, "/") + "/" + name}
	if e.info, err = t.storage.Stat(t.ctx, e.url); err != nil {
		return nil, pathError("open", name, err)
	}
	if e.info.IsDir() {
		return &folder{entry: e}, nil
	}
	return &file{entry: e}, nil
}

// entry is what open files and folders share.
type entry struct {
	tree      *tree
	name, url string
	info      fs.FileInfo
	closed    bool
}

func (e *entry) Stat() (fs.FileInfo, error) { return e.info, nil }

func (e *entry) Close() error {
	e.closed = true
	return nil
}

type file struct {
	entry
	offset int64
	reader io.ReadCloser // at offset, or nil until the next Read
}

func (f *file) open(offset int64) (io.ReadCloser, error) {
	if f.closed {
		return nil, pathError("read", f.name, fs.ErrClosed)
	}
	return f.tree.storage.Open(f.tree.ctx, f.url, offset)
}

func (f *file) Read(p []byte) (n int, err error) {
	if f.reader == nil {
		if f.reader, err = f.open(f.offset); err != nil {
			return 0, err
		}
	}
	n, err = f.reader.Read(p)
	f.offset += int64(n)
	return n, err
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	r, err := f.open(offset)
	if err != nil {
		return 0, err
	}
	defer func() { _ = r.Close() }()
	n, err := io.ReadFull(r, p)
	if err == io.ErrUnexpectedEOF {
		err = io.EOF
	}
	return n, err
}

func (f *file) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.info.Size()
	default:
		offset = -1
	}
	if offset < 0 {
		return 0, pathError("seek", f.name, fs.ErrInvalid)
	}
	if offset != f.offset {
		f.dropReader()
		f.offset = offset
	}
	return offset, nil
}

func (f *file) Close() error {
	f.dropReader()
	return f.entry.Close()
}

func (f *file) dropReader() {
	if f.reader != nil {
		_ = f.reader.Close() // it cannot fail
		f.reader = nil
	}
}

type folder struct {
	entry
	listed bool
	rest   []fs.DirEntry
}

func (d *folder) Read([]byte) (int, error) { return 0, pathError("read", d.name, errIsFolder) }

func (d *folder) ReadDir(n int) ([]fs.DirEntry, error) {
	if d.closed {
		return nil, pathError("readdir", d.name, fs.ErrClosed)
	}
	if !d.listed {
		infos, err := d.tree.storage.List(d.tree.ctx, d.url)
		if err != nil {
			return nil, err
		}
		for _, info := range infos {
			d.rest = append(d.rest, fs.FileInfoToDirEntry(info))
		}
		d.listed = true
	}
	if n > 0 && len(d.rest) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.rest) {
		n = len(d.rest)
	}
	entries := d.rest[:n:n]
	d.rest = d.rest[n:]
	return entries, nil
}
