package flow

import (
	"fmt"
	"io/fs"
	"syscall"
)

// changeTime shows a change even where the modification time was put back, as
// by cp -p.
func changeTime(info fs.FileInfo) string {
	return fmt.Sprint(" ", info.Sys().(*syscall.Stat_t).Ctimespec.Nano())
}
