package storage

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// openToRead is os.Open without the five system calls in which that finds out
// that a regular file cannot be polled.
func openToRead(path string) (*os.File, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return os.Open(path) // it retries an interrupted call, and words the error
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		_ = unix.SetNonblock(fd, true) // then it is polled, and closing it ends a blocked read
	}
	return os.NewFile(uintptr(fd), path), nil
}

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

func startWriting(f *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(f.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE) // Sync reports what failed
}

func syncFileSystem(f *os.File) error {
	var stat unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &stat) != nil || stat.Type == unix.FUSE_SUPER_MAGIC { // FUSE ignores the call
		return errors.ErrUnsupported
	}
	return os.NewSyscallError("syncfs", unix.Syncfs(int(f.Fd())))
}

// checkEncryption refuses a folder whose files are encrypted when those of to are not.
func checkEncryption(from, to string) error {
	encrypted := func(path string) bool {
		var stat unix.Statx_t
		return unix.Statx(unix.AT_FDCWD, path, 0, 0, &stat) == nil && stat.Attributes&unix.STATX_ATTR_ENCRYPTED != 0
	}
	if encrypted(from) && !encrypted(to) {
		return fmt.Errorf("%s is encrypted and the folder above it, where the result is written first, is not; name a folder inside it", from)
	}
	return nil
}
