//go:build linux || darwin || freebsd || netbsd || openbsd

package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// lockFile is a lock that the kernel frees when its process dies.
type lockFile struct{ *os.File }

// errAgain says that the lock file changed hands while it was being taken.
var errAgain = fmt.Errorf("%w, and has not said who it is", ErrLocked)

// flock takes the lock at path. The error matches errors.ErrUnsupported on a
// file system that has no locks.
func flock(ctx context.Context, path string) (c claim, err error) {
	for try := range attempts {
		// A run that ends removes the file, and the folders that it made.
		if c, err = tryFlock(ctx, path); !errors.Is(err, errAgain) && !errors.Is(err, fs.ErrNotExist) {
			break
		}
		time.Sleep(time.Duration(try) * time.Millisecond)
	}
	return c, err
}

func tryFlock(ctx context.Context, path string) (claim, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o666)
	if errors.Is(err, fs.ErrPermission) { // it may be another user's
		if theirs, readErr := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW, 0); readErr == nil {
			f, err = theirs, nil
		} else {
			err = fmt.Errorf("a run works beside its output, so it must be able to write the folder above: %w", err)
		}
	}
	if err != nil {
		return nil, err
	}
	l := lockFile{f}
	if err := l.take(ctx); err != nil {
		_ = f.Close()
		return nil, err
	}
	return l, nil
}

func (l lockFile) take(ctx context.Context) error {
	err := syscall.Flock(int(l.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.ENOLCK) || errors.Is(err, errors.ErrUnsupported) {
		_ = os.Remove(l.Name())
		return errors.ErrUnsupported
	}
	text, _ := io.ReadAll(io.LimitReader(l, 1<<10))
	switch h, known := decodeHolder(string(text)); {
	case errors.Is(err, syscall.EWOULDBLOCK) && known:
		return h.refusal()
	case errors.Is(err, syscall.EWOULDBLOCK):
		return errAgain
	case err != nil:
		return &fs.PathError{Op: "lock", Path: l.Name(), Err: err}
	case l.check(ctx) != nil:
		return errAgain
	}
	if len(text) == 0 {
		if _, err = l.WriteString(newHolder().encode()); err == nil {
			return nil
		}
	}
	// A dead run left the file, which may not be ours to write: start afresh.
	if err := os.Remove(l.Name()); err != nil {
		return err
	}
	if err != nil && !errors.Is(err, syscall.EBADF) {
		return err
	}
	return errAgain
}

func (l lockFile) check(context.Context) error {
	held, err := l.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Lstat(l.Name()); err != nil || !os.SameFile(held, named) {
		return errLost
	}
	return nil
}

func (l lockFile) drop(ctx context.Context) {
	if l.check(ctx) == nil {
		_ = os.Remove(l.Name()) // one that stays blocks nobody
	}
	_ = l.Close()
}

func alive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
