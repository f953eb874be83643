package stdout

import (
	"os"

	"golang.org/x/sys/windows"
)

func take() (*os.File, error) {
	kept := os.Stdout
	os.Stdout = os.Stderr
	return kept, windows.SetStdHandle(windows.STD_OUTPUT_HANDLE, windows.Handle(os.Stderr.Fd()))
}
