package storage

import (
	"errors"

	"golang.org/x/sys/unix"
)

func renameNew(from, to string) error { return renameat2(from, to, unix.RENAME_NOREPLACE) }

func exchange(a, b string) error { return renameat2(a, b, unix.RENAME_EXCHANGE) }

func renameat2(from, to string, flags uint) error {
	for {
		err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, flags)
		if errors.Is(err, unix.EINVAL) { // how NFS and many FUSE file systems refuse the flags
			return errors.ErrUnsupported
		}
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
