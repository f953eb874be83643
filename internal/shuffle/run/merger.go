package run

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/radix"
)

// Cursor is a position in a segment.
type Cursor struct {
	Segment // what has not been read into buf

	// The entry is held as offsets: storing slices would cost write barriers.
	buf                []byte
	key, keyEnd, value int
	pos, end           int // of the bytes in buf after the entry
	done               bool

	// Of a large entry, buf holds only the stub.
	large              bool
	body               int64 // where its key starts in the spool
	keySize, valueSize int
}

// Key returns the key of the entry there, valid until the merger moves on.
func (c *Cursor) Key() []byte { return c.buf[c.key:c.keyEnd] }

// Value returns the value of the entry there, valid until the merger moves on.
func (c *Cursor) Value() []byte { return c.buf[c.value:c.pos] }

// next moves to the following entry.
func (c *Cursor) next() error {
	if c.end-c.pos < c.Widest && c.Start < c.End {
		kept := copy(c.buf, c.buf[c.pos:c.end])
		n := int(min(int64(len(c.buf)-kept), c.End-c.Start))
		if err := c.Spool.Read(c.buf[kept:kept+n], c.Start); err != nil {
			return err
		}
		c.Start += int64(n)
		c.pos, c.end = 0, kept+n
	}
	if c.large = false; c.pos == c.end {
		c.done = true
		return nil
	}
	b := c.buf
	start, end := c.pos+1, c.pos+1+int(b[c.pos])
	if b[c.pos] >= 0x80 {
		start, end = field(b, c.pos)
	}
	c.key, c.keyEnd = start, end
	at := end
	if start, end = at+1, at+1+int(b[at]); b[at] >= 0x80 {
		if start, end = field(b, at); end-start == largeMark {
			c.skipLarge(start)
			return nil
		}
	}
	c.value, c.pos = start, end
	return nil
}

// skipLarge moves past a large entry, whose lengths are at buf[i].
func (c *Cursor) skipLarge(i int) {
	c.keySize, c.valueSize = int(binary.LittleEndian.Uint32(c.buf[i:])), int(binary.LittleEndian.Uint32(c.buf[i+4:]))
	c.large, c.body = true, c.Start-int64(c.end-(i+8))
	c.Start, c.pos = c.body+int64(c.keySize)+int64(c.valueSize), c.end
}

// field returns the bounds of the string whose length is at b[i].
func field(b []byte, i int) (start, end int) {
	n, width := binary.Uvarint(b[i:])
	return i + width, i + width + int(n)
}

// A contender is a cursor with the start of its key, which settles most
// comparisons: the first known bytes, and then their number, or one more if the
// key goes on. A cursor that is done has all bits set.
type contender struct{ hi, lo, cursor uint64 }

const known = 15

// Merger reads segments as one, in key order. Of equal keys, those of earlier
// segments come first. It must be freed.
type Merger struct {
	cursors []Cursor
	losers  []contender // a tournament, with the winner at 0
	buffers mem.Buffer[byte]

	loaded Cursor              // the winner, if it is large
	large  [2]mem.Buffer[byte] // that entry, or two large keys that are being compared
	err    error               // of reading them
}

// bufferSize returns the size of a buffer that takes at least n new bytes of s at a time.
func (s Segment) bufferSize(n int) int {
	return int(min(int64(s.Widest+max(s.Widest, n)), s.End-s.Start))
}

// Open starts to merge segments, reading about readSize bytes of each at a time.
func (m *Merger) Open(segments []Segment, readSize int) error {
	total := 0
	for _, s := range segments {
		total += s.bufferSize(readSize)
	}
	buffers := m.buffers.Resize(total)
	m.cursors, m.losers = make([]Cursor, len(segments)), make([]contender, len(segments))
	for i, s := range segments {
		n := s.bufferSize(readSize)
		m.cursors[i], buffers = Cursor{Segment: s, buf: buffers[:n:n]}, buffers[n:]
		if err := m.cursors[i].next(); err != nil {
			return err
		}
	}
	if len(segments) > 0 {
		m.losers[0] = m.play(1)
		m.load(&m.cursors[m.losers[0].cursor])
	}
	return m.err
}

// load reads the entry at c into m.loaded, if it is large.
func (m *Merger) load(c *Cursor) {
	if c.large {
		buf := m.read(c, 0, c.keySize+c.valueSize)
		m.loaded = Cursor{Segment: c.Segment, buf: buf, keyEnd: c.keySize, value: c.keySize, pos: len(buf)}
	}
}

// read reads the start of the large entry at c into one of m.large.
func (m *Merger) read(c *Cursor, into, size int) []byte {
	buf := m.large[into].Resize(size)
	m.err = cmp.Or(m.err, c.Spool.Read(buf, c.body))
	return buf
}

// compareKeys reads large keys only if their starts do not settle the order.
func (m *Merger) compareKeys(a, b *Cursor) int {
	x, y := a.Key(), b.Key()
	if (a.large || b.large) && min(len(x), len(y)) >= stubKey && bytes.Equal(x[:stubKey], y[:stubKey]) {
		if a.large {
			x = m.read(a, 0, a.keySize)
		}
		if b.large {
			y = m.read(b, 1, b.keySize)
		}
	}
	return bytes.Compare(x[known:], y[known:])
}

func (m *Merger) contender(i uint64) contender {
	c := &m.cursors[i]
	if c.done {
		return contender{^uint64(0), ^uint64(0), i}
	}
	key := c.Key()
	rest := key[min(8, len(key)):]
	return contender{radix.Prefix(key, 8), radix.Prefix(rest, known-8) | uint64(min(len(key), known+1)), i}
}

// play fills the tournament below node, and returns its winner.
func (m *Merger) play(node int) contender {
	if node >= len(m.cursors) {
		return m.contender(uint64(node - len(m.cursors)))
	}
	a, b := m.play(2*node), m.play(2*node+1)
	if m.less(b, a) == 1 {
		a, b = b, a
	}
	m.losers[node] = b
	return a
}

// less returns 1 if a comes before b, and otherwise 0.
func (m *Merger) less(a, b contender) uint64 {
	if a.tied(b) {
		if order := m.compareKeys(&m.cursors[a.cursor], &m.cursors[b.cursor]); order != 0 {
			return uint64(order) >> 63
		}
	}
	return a.less(b)
}

// tied reports whether it takes the rest of the keys to order a and b.
func (a contender) tied(b contender) bool {
	return (a.hi^b.hi)|(a.lo^b.lo)|(a.lo&0xFF^(known+1)) == 0
}

// less is Merger.less for contenders that are not tied.
func (a contender) less(b contender) uint64 {
	_, borrow := bits.Sub64(a.cursor, b.cursor, 0)
	_, borrow = bits.Sub64(a.lo, b.lo, borrow)
	_, borrow = bits.Sub64(a.hi, b.hi, borrow)
	return borrow
}

// Head returns the cursor at the first entry left, or nil if there is none.
func (m *Merger) Head() *Cursor {
	if len(m.losers) == 0 {
		return nil
	}
	switch c := &m.cursors[m.losers[0].cursor]; {
	case c.done:
		return nil
	case c.large:
		return &m.loaded
	default:
		return c
	}
}

// Pop moves past the first entry.
func (m *Merger) Pop() error {
	i := m.losers[0].cursor
	if err := m.cursors[i].next(); err != nil {
		return err
	}
	winner := m.contender(i)
	for node := (i + uint64(len(m.cursors))) / 2; node > 0; node /= 2 {
		// Who wins cannot be predicted, so they swap without a branch.
		loser := &m.losers[node]
		other := *loser
		swap := -other.less(winner)
		if other.tied(winner) {
			swap = -m.less(other, winner)
		}
		hi, lo, cursor := (winner.hi^other.hi)&swap, (winner.lo^other.lo)&swap, (winner.cursor^other.cursor)&swap
		*loser = contender{other.hi ^ hi, other.lo ^ lo, other.cursor ^ cursor}
		winner = contender{winner.hi ^ hi, winner.lo ^ lo, winner.cursor ^ cursor}
	}
	m.losers[0] = winner
	if c := &m.cursors[winner.cursor]; c.large {
		m.load(c)
	}
	return m.err
}

// Free releases the memory and leaves no entries.
func (m *Merger) Free() {
	m.buffers.Free()
	m.large[0].Free()
	m.large[1].Free()
	*m = Merger{}
}
