//go:build (amd64 || arm64) && !purego

package goroutine

// current is the address of the runtime's record of the calling goroutine.
func current() uintptr
