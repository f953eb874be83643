//go:build !(linux || darwin || freebsd || netbsd || openbsd)

package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
)

func flock(context.Context, string) (claim, error) { return nil, errors.ErrUnsupported }

func alive(pid int) bool {
	p, err := os.FindProcess(pid)
	if err == nil {
		_ = p.Release()
	}
	return err == nil || errors.Is(err, fs.ErrPermission)
}
