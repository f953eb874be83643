//go:build !linux

package flow

import "os/exec"

func runTied(cmd *exec.Cmd) error { return cmd.Run() }
