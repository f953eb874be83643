//go:build !linux

package spool

import "os"

func punchHole(*os.File, int64, int64) {}
