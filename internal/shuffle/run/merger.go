package run

import (
	"bytes"
	"encoding/binary"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/radix"
)

// Cursor is a position in a segment.
type Cursor struct {
	// Key and Value are the entry there, valid until the merger moves on.
	Key, Value []byte
	Segment    // what has not been read into buf

	buf      []byte
	pos, end int // of the bytes in buf after this entry
	done     bool
}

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
	if c.pos == c.end {
		c.done = true
		return nil
	}
	b := c.buf
	start, end := field(b, c.pos)
	c.Key = b[start:end]
	start, end = field(b, end)
	c.Value, c.pos = b[start:end], end
	return nil
}

// field returns the bounds of the string whose length is at b[i].
func field(b []byte, i int) (start, end int) {
	n, width := binary.Uvarint(b[i:])
	return i + width, i + width + int(n)
}

// A contender is a cursor with the first 16 bytes of its key, which settle
// most comparisons.
type contender struct {
	hi, lo uint64
	cursor int
}

// Merger reads segments as one, in key order. Of equal keys, those of earlier
// segments come first. It must be freed.
type Merger struct {
	cursors []Cursor
	losers  []contender // a tournament, with the winner at 0
	buffers mem.Buffer[byte]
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
	}
	return nil
}

func (m *Merger) contender(i int) contender {
	c := &m.cursors[i]
	if c.done {
		return contender{^uint64(0), ^uint64(0), i}
	}
	return contender{radix.Prefix(c.Key, 8), radix.Prefix(c.Key[min(8, len(c.Key)):], 8), i}
}

// play fills the tournament below node, and returns its winner.
func (m *Merger) play(node int) contender {
	if node >= len(m.cursors) {
		return m.contender(node - len(m.cursors))
	}
	a, b := m.play(2*node), m.play(2*node+1)
	if m.less(b, a) {
		a, b = b, a
	}
	m.losers[node] = b
	return a
}

func (m *Merger) less(a, b contender) bool {
	if a.hi != b.hi {
		return a.hi < b.hi
	}
	if a.lo != b.lo {
		return a.lo < b.lo
	}
	x, y := &m.cursors[a.cursor], &m.cursors[b.cursor]
	if x.done || y.done {
		return !x.done
	}
	order := len(x.Key) - len(y.Key)
	if len(x.Key) > 16 && len(y.Key) > 16 {
		order = bytes.Compare(x.Key[16:], y.Key[16:])
	}
	return order < 0 || order == 0 && a.cursor < b.cursor
}

// Head returns the cursor at the first entry left, or nil if there is none.
func (m *Merger) Head() *Cursor {
	if len(m.losers) == 0 || m.cursors[m.losers[0].cursor].done {
		return nil
	}
	return &m.cursors[m.losers[0].cursor]
}

// Pop moves past the first entry.
func (m *Merger) Pop() error {
	i := m.losers[0].cursor
	if err := m.cursors[i].next(); err != nil {
		return err
	}
	winner := m.contender(i)
	for node := (i + len(m.cursors)) / 2; node > 0; node /= 2 {
		if other := &m.losers[node]; m.less(*other, winner) {
			winner, *other = *other, winner
		}
	}
	m.losers[0] = winner
	return nil
}

// Free releases the memory and leaves no entries.
func (m *Merger) Free() {
	m.buffers.Free()
	*m = Merger{}
}
