//go:build !unix

package hadoop

import "os/exec"

func inOwnGroup(*exec.Cmd) {}
