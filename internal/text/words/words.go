// Package words splits text at white space, 64 bytes at a time.
package words

import (
	"iter"
	"math/bits"
	"unsafe"
)

// window is how many bytes one mask describes.
const window = 64

// Seq yields the substrings of s that lie between spaces, TABs, LFs, CRs and
// form feeds. It inlines into a range loop, with the loop's body, as long as it
// stays small and calls yield in one place.
func Seq(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := s; rest != ""; {
			text := unsafe.Pointer(unsafe.StringData(rest))
			var mask uint64
			extra := 1
			if len(rest) <= window {
				mask, rest = letters(rest), ""
			} else {
				mask, extra, rest = cut(rest)
			}
			firsts, lasts := mask&^(mask<<1), mask&^(mask>>1)
			for ; firsts != 0; firsts, lasts = firsts&(firsts-1), lasts&(lasts-1) {
				i := bits.TrailingZeros64(firsts)
				word := stringHeader{unsafe.Add(text, i), bits.TrailingZeros64(lasts) - i + extra}
				if !yield(*(*string)(unsafe.Pointer(&word))) {
					return
				}
			}
		}
	}
}

// stringHeader makes a string without the checks of slicing or unsafe.String.
type stringHeader struct {
	data unsafe.Pointer
	len  int
}

// cut takes the whole words from the first window of a longer s. A word that
// fills the window is given as one bit, with its length in extra.
//
//go:noinline
func cut(s string) (mask uint64, extra int, rest string) {
	mask = letters(s)
	if n := bits.Len64(^mask); n > 0 {
		return mask & (1<<n - 1), 1, s[n:]
	}
	n := 0
	for run := window; run == window && n < len(s); n += run {
		run = bits.TrailingZeros64(^letters(s[n:]))
	}
	return 1, n, s[n:]
}

// portableLetters sets bit i if s[i] is part of a word, for the first window of s.
func portableLetters(s string) (mask uint64) {
	n := min(len(s), window)
	if n < 8 {
		var x uint64
		for i := range n {
			x |= uint64(s[i]) << (8 * i)
		}
		return eight(x) & (1<<n - 1)
	}
	for i := 0; i < n-8; i += 8 {
		mask |= eight(load(s[i:])) << (i % window)
	}
	return mask | eight(load(s[n-8:]))<<(n-8)
}

func load(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// eight gives the mask of the bytes of x. Adding 128-c to a 7-bit byte sets its
// top bit if it is at least c, and the separators are the bytes that pass an odd
// number of the bounds of the ranges [9,11), [12,14) and [32,33).
func eight(x uint64) uint64 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	low := x &^ tops
	odd := (low + (128-9)*ones) ^ (low + (128-11)*ones) ^ (low + (128-12)*ones) ^
		(low + (128-14)*ones) ^ (low + (128-32)*ones) ^ (low + (128-33)*ones)
	return (x | ^odd) & tops * 0x0002040810204081 >> 56
}
