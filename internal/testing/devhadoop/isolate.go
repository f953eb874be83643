package devhadoop

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
)

// Both variables hold the scratch folder, and say which stage a process is.
const (
	initVar = "SLUICE_DEVCLUSTER_INIT"
	dirVar  = "SLUICE_DEVCLUSTER_DIR"
)

// Isolate starts this program again in a network namespace that has only
// loopback, and exits with its status. In that second run it returns nil.
// Everything started there ends with the program, or with its parent. Call it
// early, and after Install, which needs the network the first time.
//
// Hadoop needs this because its shuffle service and application masters listen
// on every interface, and run anyone's code.
func Isolate() error {
	if os.Getenv(dirVar) != "" {
		return checkIsolated()
	}
	return isolate()
}

func checkIsolated() error {
	if os.Getenv(dirVar) == "" {
		return errors.New("a cluster only starts after Isolate")
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("%s is set, but a cluster here could be reached through %s: unset it", dirVar, i.Name)
		}
	}
	return nil
}

// ExitCode is the status that a shell would give a command which ended with err.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return statusCode(exit.Sys().(syscall.WaitStatus))
	}
	if err != nil {
		return 1
	}
	return 0
}

func statusCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
