package mem

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	hugePage = 2 << 20
	// hugeFrom keeps the unused end of the last huge page a small share of a buffer.
	hugeFrom = 2 * hugePage
)

// remap returns a mapping of at least want bytes that replaces the one of old
// bytes at p, if old is not 0. It returns nil if the system refuses.
func remap(p unsafe.Pointer, old, want int) (unsafe.Pointer, int) {
	huge := want >= hugeFrom
	if huge {
		want = (want + hugePage - 1) &^ (hugePage - 1) // the kernel aligns such sizes
	}
	var err error
	if old == 0 {
		p, err = unix.MmapPtr(-1, 0, nil, uintptr(want), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	} else {
		p, err = unix.MremapPtr(p, uintptr(old), nil, uintptr(want), unix.MREMAP_MAYMOVE)
	}
	if err != nil {
		return nil, 0
	}
	if huge {
		_ = unix.Madvise(unsafe.Slice((*byte)(p), want), unix.MADV_HUGEPAGE) // only advice
	}
	return p, want
}

func unmap(p unsafe.Pointer, size int) {
	_ = unix.MunmapPtr(p, uintptr(size)) // nothing can be done about a failure
}
