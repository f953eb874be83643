//go:build unix

package storage

import (
	"io/fs"
	"syscall"
)

// inode leaves out the device, whose number differs between the machines that
// mount one file system.
func inode(info fs.FileInfo) uint64 {
	if status, ok := info.Sys().(*syscall.Stat_t); ok {
		return status.Ino
	}
	return 0
}
