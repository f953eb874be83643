//go:build amd64 || arm64

package mem

import "unsafe"

// Prefetch starts to bring the two dozen bytes at p into the cache, and does not
// wait for them. They need not all exist.
//
//go:noescape
func Prefetch(p *byte)

// PrefetchAll is Prefetch for the bytes at each of n ≥ 1 offsets from base, and gap after them.
//
//go:noescape
func PrefetchAll(base unsafe.Pointer, offsets *uintptr, n int, gap uintptr)
