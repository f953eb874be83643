package csv

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// marks has a bit for each of 64 bytes of text, by what the byte is. In a file whose
// lines end in CR, lf and cr change places.
type marks struct {
	end   uint64 // an LF, or the first byte of the separator
	lf    uint64
	quote uint64
	cr    uint64
}

// listSlack is how many more offsets than there are ends list may write.
const listSlack = 8

// markPortably fills dst from 64 bytes of text for each element. plain is whether they
// hold no quote and no CR.
func markPortably(dst []marks, text unsafe.Pointer, sep, quote, eol byte) (ascii, plain bool) {
	var all, special uint64
	for i := range dst {
		p := unsafe.Add(text, 64*i)
		lf := match(p, eol)
		dst[i] = marks{end: lf | match(p, sep), lf: lf, quote: match(p, quote), cr: match(p, eol^'\n'^'\r')}
		special |= dst[i].quote | dst[i].cr
		for at := 0; at < 64; at += 8 {
			all |= load(p, at)
		}
	}
	return all&highs == 0, special == 0
}

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// match has a bit for each of 64 bytes that is c.
func match(text unsafe.Pointer, c byte) (found uint64) {
	for at := 0; at < 64; at += 8 {
		w := load(text, at) ^ ones*uint64(c)
		found |= highs &^ (w&^highs + ones*0x7f | w) * 0x0002040810204081 >> 56 << at
	}
	return found
}

// listPortably writes the offset after each end, and counts the ends and the LFs.
func listPortably(dst []uint16, from []marks) (ends, lfs int) {
	for i := range from {
		for m := from[i].end; m != 0; m &= m - 1 {
			dst[ends] = uint16(64*i + bits.TrailingZeros64(m) + 1)
			ends++
		}
		lfs += bits.OnesCount64(from[i].lf)
	}
	return ends, lfs
}

func at(text unsafe.Pointer, p int) byte { return *(*byte)(unsafe.Add(text, p)) }

func load(text unsafe.Pointer, p int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(text, p))[:])
}
