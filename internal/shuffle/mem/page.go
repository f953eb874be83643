package mem

import "unsafe"

// Page is the smallest page of any machine.
const Page = 4096

// InPage reports whether n bytes from p lie in the page of p, and so can be read if p can.
func InPage(p *byte, n uintptr) bool { return uintptr(unsafe.Pointer(p))%Page <= Page-n }

// Window is how many bytes are read or written at once for a short string, whatever its length.
const Window = 16

// Prefixes has, for each n, the masks that keep the first n bytes of a window's two little-endian
// words. Length is n+1 in the last byte.
var Prefixes = func() (m [Window]struct{ Lo, Hi, Length, _ uint64 }) {
	for n := range m {
		m[n].Lo, m[n].Hi, m[n].Length = 1<<(8*n)-1, 1<<(8*max(n-8, 0))-1, uint64(n+1)<<56
	}
	return m
}()
