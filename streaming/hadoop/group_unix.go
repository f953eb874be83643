//go:build unix

package hadoop

import (
	"os/exec"
	"syscall"
)

// inOwnGroup keeps a terminal's interrupt from cmd, which must live until its job
// has been killed, and has cancelling reach the tasks of the local job runner.
func inOwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
