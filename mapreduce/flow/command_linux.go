package flow

import (
	"os/exec"
	"runtime"
	"syscall"
)

// runTied runs cmd so that stopping it stops its children too, and so that it
// does not outlive this process.
func runTied(cmd *exec.Cmd) error {
	// The death signal follows the thread that started the command.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	stopped := false
	cmd.Cancel = func() error {
		stopped = true
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
	err := cmd.Run()
	if stopped {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // usually none are left
	}
	return err
}
