//go:build !purego

package csv

import (
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"
)

func mark(dst []marks, text unsafe.Pointer, sep, quote byte) (ascii, plain bool) {
	if cpu.X86.HasAVX2 {
		return markAVX2(&dst[0], len(dst), text, sep, quote)
	}
	return markPortably(dst, text, sep, quote)
}

func list(dst []uint16, from []marks) (ends, lfs int) {
	if cpu.X86.HasAVX2 {
		_ = dst[64*len(from)+listSlack-1]
		return listAVX2(&dst[0], &from[0], len(from), &setBits)
	}
	return listPortably(dst, from)
}

// setBits has, for each byte, the places of its set bits, counted from 1.
var setBits = func() (table [256][8]uint16) {
	for b := range table {
		for i, m := 0, uint(b); m != 0; i, m = i+1, m&(m-1) {
			table[b][i] = uint16(bits.TrailingZeros(m) + 1)
		}
	}
	return table
}()

//go:noescape
func markAVX2(dst *marks, n int, text unsafe.Pointer, sep, quote byte) (ascii, plain bool)

//go:noescape
func listAVX2(dst *uint16, from *marks, n int, table *[256][8]uint16) (ends, lfs int)
