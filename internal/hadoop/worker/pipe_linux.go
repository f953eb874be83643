package worker

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// enlarge gives a pipe room for several of our blocks, so that neither end waits
// for the other every 64 KiB. Anything else is left alone.
func enlarge(stream any) {
	file, ok := stream.(syscall.Conn)
	if !ok {
		return
	}
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}
