package csv

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// marks show where in a text cells may end.
type marks struct {
	odd   bitmap // the syntax's special byte, and those up to CR that are no separator
	all   bitmap // those, and the first byte of the separator
	ascii bool   // whether all the text is
	safe  int    // the reader's limit when they were set
}

// special is the byte that changes the meaning of the separators after it.
func (s *syntax) special() byte {
	if s.quotes {
		return '"'
	}
	return s.escape
}

// set marks text, whose length must be a multiple of 64, and not 0.
func (m *marks) set(text string, sep, special byte) {
	if size := len(text)/8 + 16; len(m.all) < size {
		m.all, m.odd = make(bitmap, size), make(bitmap, size)
	}
	m.ascii = mark(&m.all[0], &m.odd[0], unsafe.StringData(text), len(text), sep, special)
}

func markPortably(all, odd, text *byte, size int, sep, special byte) (ascii bool) {
	alls, odds, in := unsafe.Slice(all, size/8), unsafe.Slice(odd, size/8), unsafe.Slice(text, size)
	// upTo has a bit for each byte of w that is at most n.
	upTo := func(w, n uint64) byte {
		return byte(highs &^ (w&^highs + ones*(0x7f-n) | w) * 0x0002040810204081 >> 56)
	}
	var seen uint64
	for i := range alls {
		w := binary.LittleEndian.Uint64(in[8*i:])
		seps, others := upTo(w^ones*uint64(sep), 0), upTo(w^ones*uint64(special), 0)|upTo(w, '\r')
		alls[i], odds[i], seen = seps|others, others&^seps, seen|w
	}
	return seen&highs == 0
}

// bitmap has a bit for each byte of a text.
type bitmap []byte

// from gives a window of bits, with that of p lowest.
func (b *bitmap) from(p int) uint64 {
	return load(unsafe.Pointer(unsafe.SliceData(*b)), p>>3) >> (p & 7) & (1<<window - 1)
}

// next finds the first bit from p on, which there must be.
func (b *bitmap) next(p int) int {
	for ; ; p += window {
		if ahead := b.from(p); ahead != 0 {
			return p + bits.TrailingZeros64(ahead)
		}
	}
}
