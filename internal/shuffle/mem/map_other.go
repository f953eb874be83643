//go:build !linux

package mem

import "unsafe"

// remap declines, so buffers stay on the heap.
func remap(unsafe.Pointer, int, int) (unsafe.Pointer, int) { return nil, 0 }

func unmap(unsafe.Pointer, int) {}
