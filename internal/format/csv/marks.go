package csv

import (
	"encoding/binary"
	"unsafe"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// marks has a bit for each byte of a text, set if the byte may end a cell: it is
// the first of the separator, a quote, or at most a CR.
type marks []byte

// set marks text, whose length must be a multiple of 64.
func (m *marks) set(text string, sep byte) {
	if size := len(text)/8 + 16; cap(*m) < size {
		*m = make([]byte, size)
	}
	if *m = (*m)[:cap(*m)]; text != "" {
		mark(unsafe.SliceData(*m), unsafe.StringData(text), len(text), sep)
	}
}

func markPortably(bits, text *byte, size int, sep byte) {
	out, in := unsafe.Slice(bits, size/8), unsafe.Slice(text, size)
	// above has the high bit of each byte of w that is greater than n.
	above := func(w, n uint64) uint64 { return w&^highs + ones*(0x7f-n) | w }
	for i := range out {
		w := binary.LittleEndian.Uint64(in[8*i:])
		found := highs &^ (above(w^ones*uint64(sep), 0) & above(w^ones*'"', 0) & above(w, '\r'))
		out[i] = byte(found * 0x0002040810204081 >> 56)
	}
}
