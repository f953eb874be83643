// Package mem provides growable buffers that, once large, live outside the Go
// heap. The collector's headroom then does not double them, growing does not
// copy them, and freeing them returns the memory at once.
package mem

import "unsafe"

// mapFrom is the size in bytes from which a buffer leaves the heap.
const mapFrom = 64 << 10

// Buffer is a slice that must be freed. T must hold no pointers. Resize, Extend
// and Free invalidate every slice taken from it. The zero value is empty.
type Buffer[T any] struct {
	// S is the contents. It may be shortened, but not appended to.
	S      []T
	mapped int // bytes, or 0 on the heap
}

// Resize sets the length to n, keeping the contents. Elements that the buffer
// has never held are zero.
func (b *Buffer[T]) Resize(n int) []T {
	if n > cap(b.S) {
		b.grow(n)
	}
	b.S = b.S[:n]
	return b.S
}

// Extend adds n elements and returns them.
func (b *Buffer[T]) Extend(n int) []T {
	old := len(b.S)
	return b.Resize(old + n)[old:]
}

// Append adds a copy of s, which must not be part of b.
func (b *Buffer[T]) Append(s []T) { copy(b.Extend(len(s)), s) }

// Free releases the memory and leaves b empty.
func (b *Buffer[T]) Free() {
	if b.mapped > 0 {
		unmap(unsafe.Pointer(unsafe.SliceData(b.S)), b.mapped)
	}
	*b = Buffer[T]{}
}

func (b *Buffer[T]) grow(n int) {
	n = max(n, 2*cap(b.S))
	size := int(unsafe.Sizeof(b.S[0]))
	if n*size >= mapFrom {
		if p, bytes := remap(unsafe.Pointer(unsafe.SliceData(b.S)), b.mapped, n*size); p != nil {
			s := unsafe.Slice((*T)(p), bytes/size)
			if b.mapped == 0 {
				copy(s, b.S)
			}
			b.S, b.mapped = s[:len(b.S)], bytes
			return
		}
	}
	// Sixteen bytes or more are aligned for any type, which View relies on.
	s := make([]T, len(b.S), max(n, 16))
	copy(s, b.S)
	b.Free()
	b.S = s
}

// View returns the memory of s as elements of another type without pointers.
// s must be aligned for that type, as the start of a Buffer is.
func View[To, From any](s []From) []To {
	var to To
	n := uintptr(len(s)) * unsafe.Sizeof(s[0]) / unsafe.Sizeof(to)
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&s[0])), n)
}

// String returns the memory of b as a string, valid while b is unchanged.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
