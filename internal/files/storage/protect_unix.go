//go:build linux || darwin

package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// CopyProtection gives the folder to the owner, group, mode and extended attributes
// of from. On Linux those include its ACLs and its security label.
func (Disk) CopyProtection(_ context.Context, from, to string) error {
	from, errFrom := localPath(from)
	to, errTo := localPath(to)
	old, errOld := os.Stat(from)
	now, errNow := os.Stat(to)
	if err := cmp.Or(errFrom, errTo, errOld, errNow, checkEncryption(from, to)); err != nil {
		return err
	}
	if err := unix.Access(from, unix.W_OK); errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("%s is write-protected: %w", from, err)
	}
	want, have := old.Sys().(*syscall.Stat_t), now.Sys().(*syscall.Stat_t)
	mode, missed := old.Mode()|0o700, copyAttributes(from, to) // or the run could not clean up
	if want.Gid != have.Gid {
		missed = errors.Join(missed, os.Chown(to, -1, int(want.Gid)))
	}
	if missed != nil {
		mode &^= 0o077 // they would admit other people than they do now
	}
	if mode != now.Mode() {
		missed = errors.Join(missed, os.Chmod(to, mode))
	}
	if want.Uid != have.Uid {
		missed = errors.Join(missed, os.Chown(to, int(want.Uid), -1))
	}
	if missed != nil {
		return marked{missed, errors.ErrUnsupported}
	}
	return nil
}

func copyAttributes(from, to string) error {
	want, err1 := attributes(from)
	have, err2 := attributes(to)
	errs := []error{err1, err2}
	for name := range have {
		if _, wanted := want[name]; !wanted && strings.HasPrefix(name, "system.posix_acl_") {
			errs = append(errs, unix.Removexattr(to, name))
		}
	}
	for name, value := range want {
		if old, has := have[name]; !has || !bytes.Equal(old, value) {
			errs = append(errs, unix.Setxattr(to, name, value, 0))
		}
	}
	return errors.Join(errs...)
}

func attributes(path string) (map[string][]byte, error) {
	names, err := sized(func(buf []byte) (int, error) { return unix.Listxattr(path, buf) })
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	all := map[string][]byte{}
	for name := range strings.SplitSeq(string(names), "\x00") {
		// An overlay's own attributes describe its layers, not the folder.
		if name != "" && err == nil && !strings.Contains(name, ".overlay.") {
			all[name], err = sized(func(buf []byte) (int, error) { return unix.Getxattr(path, name, buf) })
		}
	}
	return all, err
}

// sized makes a call that tells the size of its answer when it has no buffer.
func sized(call func([]byte) (int, error)) ([]byte, error) {
	n, err := call(nil)
	if err != nil || n == 0 {
		return nil, err
	}
	buf := make([]byte, n)
	if n, err = call(buf); err != nil {
		return nil, err
	}
	return buf[:n], nil
}
