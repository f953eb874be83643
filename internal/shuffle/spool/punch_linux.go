package spool

import (
	"os"

	"golang.org/x/sys/unix"
)

func punchHole(f *os.File, offset, size int64) {
	// A file system that cannot do it keeps the bytes until the file is closed.
	_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size)
}
