// A program with a storage of its own, which keeps files in the folder $VAULT.
package main

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming"
)

type shout struct{}

func (shout) Map(line string, emit func(string, int)) error {
	emit(strings.ToUpper(line), len(line))
	return nil
}

func main() {
	streaming.AddStorage("vault", vault{os.Getenv("VAULT")})
	streaming.Main(mapreduce.MapOnly("shout", shout{}))
}

type vault struct{ root string }

func clean(name string) string { return path.Clean("/" + strings.TrimPrefix(name, "vault:")) }

func (v vault) path(name string) string { return v.root + clean(name) }

func (vault) Abs(_ context.Context, name string) (string, error) {
	return "vault://" + clean(name), nil
}

func (v vault) Stat(_ context.Context, name string) (fs.FileInfo, error) {
	return os.Stat(v.path(name))
}

func (v vault) List(_ context.Context, dir string) ([]fs.FileInfo, error) {
	f, err := os.Open(v.path(dir))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdir(0)
}

func (v vault) Open(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	f, err := os.Open(v.path(name))
	if err == nil {
		_, err = f.Seek(offset, io.SeekStart)
	}
	return f, err
}

func (v vault) Create(_ context.Context, name string) (io.WriteCloser, error) {
	if err := os.MkdirAll(path.Dir(v.path(name)), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(v.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func (v vault) MkdirAll(_ context.Context, dir string) error { return os.MkdirAll(v.path(dir), 0o777) }

func (v vault) RemoveAll(_ context.Context, name string) error { return os.RemoveAll(v.path(name)) }

func (v vault) Rename(_ context.Context, from, to string) error {
	if _, err := os.Lstat(v.path(to)); err == nil {
		return fs.ErrExist
	}
	return os.Rename(v.path(from), v.path(to))
}
