//go:build !linux

package devhadoop

import (
	"fmt"
	"os"
	"syscall"
)

var errNotLinux = fmt.Errorf("%w: a cluster needs Linux's network namespaces", ErrUnavailable)

func isolate() error                 { return errNotLinux }
func ownGroup() *syscall.SysProcAttr { return nil }
func freeze(*os.Process) error       { return errNotLinux }
func thaw(*os.Process) error         { return errNotLinux }
func killTree(p *os.Process) error   { return p.Kill() }
