//go:build !amd64 && !arm64

package mem

import "unsafe"

// Prefetch does nothing on this architecture.
func Prefetch(*byte) {}

// PrefetchAll does nothing on this architecture.
func PrefetchAll(unsafe.Pointer, *uintptr, int, uintptr) {}
