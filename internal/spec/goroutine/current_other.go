//go:build !(amd64 || arm64) || purego

package goroutine

import (
	"bytes"
	"runtime"
	"strconv"
)

// current is the number at the head of the calling goroutine's stack trace.
func current() uintptr {
	var trace [32]byte // "goroutine 7 [running]:"
	id, _ := strconv.ParseUint(string(bytes.Fields(trace[:runtime.Stack(trace[:], false)])[1]), 10, 64)
	return uintptr(id)
}
