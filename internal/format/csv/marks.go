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

// marks has a bit for each byte of a text, set if the byte may end a cell: it is
// the first of the separator, the syntax's special byte, or at most a CR.
type marks struct {
	bits  []byte
	ascii bool // whether all the text is
	safe  int  // the reader's limit when they were set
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
	if size := len(text)/8 + 16; len(m.bits) < size {
		m.bits = make([]byte, size)
	}
	m.ascii = mark(&m.bits[0], unsafe.StringData(text), len(text), sep, special)
}

func markPortably(bits, text *byte, size int, sep, special byte) (ascii bool) {
	out, in := unsafe.Slice(bits, size/8), unsafe.Slice(text, size)
	// above has the high bit of each byte of w that is greater than n.
	above := func(w, n uint64) uint64 { return w&^highs + ones*(0x7f-n) | w }
	var seen uint64
	for i := range out {
		w := binary.LittleEndian.Uint64(in[8*i:])
		found := highs &^ (above(w^ones*uint64(sep), 0) & above(w^ones*uint64(special), 0) & above(w, '\r'))
		out[i], seen = byte(found*0x0002040810204081>>56), seen|w
	}
	return seen&highs == 0
}

// from gives a window of bits, with that of p lowest.
func (m *marks) from(p int) uint64 {
	return load(unsafe.Pointer(unsafe.SliceData(m.bits)), p>>3) >> (p & 7) & (1<<window - 1)
}

// next finds the first bit from p on, which there must be.
func (m *marks) next(p int) int {
	for ; ; p += window {
		if ahead := m.from(p); ahead != 0 {
			return p + bits.TrailingZeros64(ahead)
		}
	}
}
