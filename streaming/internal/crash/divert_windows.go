package crash

import (
	"os"

	"golang.org/x/sys/windows"
)

// divert points the handle that the runtime writes to at pipe. os.Stderr keeps its own.
func divert(pipe *os.File) error {
	return windows.SetStdHandle(windows.STD_ERROR_HANDLE, windows.Handle(pipe.Fd()))
}
