//go:build !purego

package csv

import (
	"math"
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"
)

func mark(dst []marks, text unsafe.Pointer, sep, quote, eol byte) (ascii, plain bool) {
	if cpu.X86.HasAVX2 {
		return markAVX2(&dst[0], len(dst), text, sep, quote, eol)
	}
	return markPortably(dst, text, sep, quote, eol)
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
func markAVX2(dst *marks, n int, text unsafe.Pointer, sep, quote, eol byte) (ascii, plain bool)

//go:noescape
func listAVX2(dst *uint16, from *marks, n int, table *[256][8]uint16) (ends, lfs int)

// manyIntegers does the work of [cells.integers] for fields of 8 bytes, four rows at a time, for
// as long as they have at most 8 digits and no quotes.
func manyIntegers(c *cells, i, n int) int {
	if cpu.X86.HasAVX2 {
		return integersAVX2(c, i, n, &constants)
	}
	return i
}

// manyFloats is the same for [cells.floats], and at most 7 decimals.
func manyFloats(c *cells, i, n int, mark byte, unsure int) int {
	if cpu.X86.HasAVX2 {
		return floatsAVX2(c, i, n, &constants, int(mark^'0'), unsure)
	}
	return i
}

// lanes holds the vectors that the assembly needs.
type lanes struct {
	zeros, nines, units, tens, hundreds, tenThousand, one, low16, sixtyFour, twoTo52 [4]uint64

	powers [8]uint32
}

var constants = func() lanes {
	all := func(w uint64) [4]uint64 { return [4]uint64{w, w, w, w} }
	return lanes{
		zeros: all(ones * '0'), nines: all(ones * 9), units: all(ones),
		tens: all(0x010a_010a_010a_010a), hundreds: all(0x0001_0064_0001_0064), tenThousand: all(1e4),
		one: all(1), low16: all(0xffff), sixtyFour: all(64), twoTo52: all(math.Float64bits(1 << 52)),
		powers: [8]uint32{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7},
	}
}()

//go:noescape
func integersAVX2(c *cells, i, n int, k *lanes) int

//go:noescape
func floatsAVX2(c *cells, i, n int, k *lanes, mark, unsure int) int
