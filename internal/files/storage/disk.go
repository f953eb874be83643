package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Disk is the local file system as a mapreduce.Storage. It takes plain paths
// and file: URLs, which as in Hadoop are not percent-encoded, and it follows
// symbolic links.
type Disk struct{}

// onDisk calls do with the path that name stands for.
func onDisk[T any](name string, do func(path string) (T, error)) (T, error) {
	path, err := localPath(name)
	if err != nil {
		var zero T
		return zero, err
	}
	return do(path)
}

func localPath(name string) (string, error) {
	switch Scheme(name) {
	case "":
		return name, nil
	case "file":
	default:
		return "", unsupported(name)
	}
	root, rest := CutRoot(name)
	if host, ok := strings.CutPrefix(root[len("file:"):], "//"); ok {
		if host, _, _ = strings.Cut(host, "/"); host != "" && host != "localhost" {
			return "", fmt.Errorf("%s names the host %q: a local file is written file:///path", name, host)
		}
	}
	if filepath.VolumeName(rest) != "" {
		return rest, nil
	}
	return "/" + rest, nil
}

// Abs gives an absolute plain path with no symbolic link in it.
func (Disk) Abs(_ context.Context, name string) (string, error) {
	return onDisk(name, func(path string) (string, error) {
		var err error
		if runtime.GOOS == "windows" {
			path, err = filepath.Abs(path)
		} else if !filepath.IsAbs(path) {
			// filepath.Abs would drop "link/.." without following the link.
			var cwd string
			cwd, err = os.Getwd()
			path = cwd + "/" + path
		}
		if err != nil {
			return "", err
		}
		path, err = resolve(filepath.ToSlash(path))
		return filepath.ToSlash(path), err
	})
}

// resolve follows the links in an absolute path whose end may not exist yet.
func resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved, nil
	}
	dir, base := Parent(path)
	if !missing(err) || base == "" {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if _, err := os.Stat(path); err == nil {
		return filepath.Clean(path), nil // a link to what has no name, as /dev/fd/63 is
	}
	if dir, err = resolve(dir); err != nil {
		return "", err
	}
	path = filepath.Join(dir, base)
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil
	}
	if !filepath.IsAbs(target) {
		target = dir + "/" + target
	}
	return resolve(filepath.ToSlash(target))
}

// missing reports whether err says that there is, or can be, no such file.
func missing(err error) bool {
	const windowsInvalidName = syscall.Errno(123)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) ||
		runtime.GOOS == "windows" && errors.Is(err, windowsInvalidName)
}

// Stat describes a file or folder.
func (Disk) Stat(_ context.Context, name string) (fs.FileInfo, error) {
	info, err := onDisk(name, os.Stat)
	if missing(err) && !errors.Is(err, fs.ErrNotExist) {
		err = marked{err, fs.ErrNotExist}
	}
	return info, err
}

// List describes what a folder holds. A link is described as what it leads to,
// and as a link only if it leads nowhere.
func (Disk) List(_ context.Context, dir string) ([]fs.FileInfo, error) {
	f, err := onDisk(dir, os.Open)
	if err != nil {
		return nil, err
	}
	infos, err := f.Readdir(0)
	for i, info := range infos {
		if info.Mode()&fs.ModeSymlink != 0 {
			if target, err := os.Stat(Join(f.Name(), info.Name())); err == nil {
				infos[i] = target
			}
		}
	}
	return infos, errors.Join(err, f.Close())
}

// Open reads a file from offset.
func (Disk) Open(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	f, err := onDisk(name, openToRead)
	if err != nil {
		return nil, err
	}
	if offset != 0 { // a pipe cannot seek, even to 0
		if _, err := f.Seek(offset, io.SeekStart); err != nil {
			return nil, errors.Join(err, f.Close())
		}
	}
	return f, nil
}

// Create makes a new file and any missing folders above it.
func (Disk) Create(_ context.Context, name string) (io.WriteCloser, error) {
	return onDisk(name, func(path string) (io.WriteCloser, error) {
		const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
		f, err := os.OpenFile(path, flags, 0o666)
		if errors.Is(err, fs.ErrNotExist) {
			dir, _ := filepath.Split(path)
			if err = os.MkdirAll(dir, 0o777); err == nil {
				f, err = os.OpenFile(path, flags, 0o666)
			}
		}
		if err != nil {
			return nil, err
		}
		return &writeBehind{File: f}, nil
	})
}

// MkdirAll makes a folder and any missing folders above it.
func (Disk) MkdirAll(_ context.Context, dir string) error {
	path, err := localPath(dir)
	if err != nil {
		return err
	}
	return os.MkdirAll(path, 0o777)
}

// MkdirPrivate makes a folder that only its owner can enter, and any above it.
func (Disk) MkdirPrivate(_ context.Context, dir string) error {
	path, err := localPath(dir)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err != nil {
		return err
	}
	return os.Mkdir(path, 0o700)
}

// RemoveAll removes a file or folder. Of a link it removes only the link.
func (Disk) RemoveAll(_ context.Context, name string) error {
	path, err := localPath(name)
	if err != nil {
		return err
	}
	return os.RemoveAll(path)
}

// Rename moves a file or folder in one step. It fails if to exists.
func (Disk) Rename(_ context.Context, from, to string) error {
	return move(from, to, func(from, to string) error {
		if err := renameNew(from, to); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		if _, err := os.Lstat(to); err == nil {
			return fs.ErrExist
		}
		return errors.Unwrap(os.Rename(from, to))
	})
}

// Exchange swaps two files or folders in one step. The error matches
// errors.ErrUnsupported where the system or the file system cannot.
func (Disk) Exchange(_ context.Context, a, b string) error { return move(a, b, exchange) }

func move(from, to string, do func(from, to string) error) error {
	a, errA := localPath(from)
	b, errB := localPath(to)
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	if err := do(a, b); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// marked is an error that also matches kind, without saying so in its text.
type marked struct {
	error
	kind error
}

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }
