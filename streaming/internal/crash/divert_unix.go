//go:build unix

package crash

import (
	"os"

	"golang.org/x/sys/unix"
)

// kept stops the collector from closing descriptor 2.
var kept []os.File

// divert points descriptor 2 at pipe, and all who hold os.Stderr at what it was.
func divert(pipe *os.File) error {
	fd, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return os.NewSyscallError("dup", err)
	}
	kept = append(kept, *os.Stderr)
	*os.Stderr = *os.NewFile(uintptr(fd), os.Stderr.Name())
	return os.NewSyscallError("dup2", unix.Dup2(int(pipe.Fd()), unix.Stderr))
}
