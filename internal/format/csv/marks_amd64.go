//go:build !purego

package csv

// mark is markPortably in SSE2, which every amd64 has.
//
//go:noescape
func mark(bits, text *byte, size int, sep byte)
