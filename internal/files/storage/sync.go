package storage

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"syscall"
)

const (
	// writeBehindSize is how much of a file may wait in memory before the disk is
	// told to start on it, so that little is left for Sync.
	writeBehindSize = 4 << 20
	// syncsAtOnce lets the file system serve many files with one flush.
	syncsAtOnce = 32
	// manyFiles is where one sync of the whole file system becomes cheaper, though
	// it also waits for what other programs have written.
	manyFiles = 512
)

type writeBehind struct {
	*os.File
	started, written int64
}

func (w *writeBehind) Write(p []byte) (int, error) {
	n, err := w.File.Write(p)
	if w.written += int64(n); w.written-w.started >= writeBehindSize {
		// A page that is on its way to the disk may hold up the next write to it.
		end := w.written &^ (1<<21 - 1)
		startWriting(w.File, w.started, end-w.started)
		w.started = end
	}
	return n, err
}

// Sync makes the contents of files, and the entries of folders, durable. They
// must be on one file system.
func (Disk) Sync(ctx context.Context, names ...string) error {
	if len(names) >= manyFiles {
		if err := syncPath(names[0], syncFileSystem); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return inParallel(ctx, syncsAtOnce, len(names), func(_ context.Context, i int) error { return syncPath(names[i], syncFile) })
}

func syncPath(name string, sync func(*os.File) error) error {
	f, err := onDisk(name, func(path string) (*os.File, error) {
		if runtime.GOOS == "windows" { // it syncs only what is open for writing
			return os.OpenFile(path, os.O_WRONLY, 0)
		}
		return os.Open(path)
	})
	// A folder that may be written but not read cannot be synced, nor any on Windows.
	if errors.Is(err, syscall.EISDIR) || errors.Is(err, os.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	return cmp.Or(sync(f), f.Close())
}

func syncFile(f *os.File) error {
	err := f.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // the file system has no such call
	}
	return err
}
