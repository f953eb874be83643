package run

import (
	"bytes"
	"cmp"
	"math/bits"

	"github.com/sluice/sluice/internal/shuffle/mem"
)

// A contender is a cursor in a tournament, with the code of its key given the key
// that it last lost to or, if it has yet to lose, the last one popped.
type contender struct{ code, cursor uint64 }

// Merger reads segments as one, in key order. Of equal keys, those of earlier
// segments come first. It must be freed.
type Merger struct {
	cursors []Cursor
	losers  []contender // a tournament, with the winner at 0
	buffers mem.Buffer[byte]

	loaded Cursor              // the winner, if it is large
	large  [2]mem.Buffer[byte] // that entry, or two large keys that are being compared
	err    error               // of reading them
	last   []byte              // the last key popped that is too long for codes
}

// bufferSize returns the size of a buffer that takes at least n new bytes of s at a time.
func (s Segment) bufferSize(n int) int {
	return int(min(int64(s.Widest+max(s.Widest, n)), s.End-s.Start))
}

// open starts to merge segments, reading about readSize bytes of each at a time. If their
// spools will not change meanwhile, it takes those that are in memory where they lie.
func (m *Merger) open(segments []Segment, readSize int, inPlace bool) error {
	m.cursors, m.losers = make([]Cursor, len(segments)), make([]contender, len(segments))
	total := 0
	for i, s := range segments {
		c := &m.cursors[i]
		if c.Segment = s; inPlace && !s.HasLarge {
			c.buf = s.Spool.View(s.Start, s.End)
			c.end, c.Start = len(c.buf), s.Start+int64(len(c.buf))
		}
		total += c.bufferSize(readSize)
	}
	buffers := m.buffers.Resize(total)
	for i := range m.cursors {
		c := &m.cursors[i]
		if n := c.bufferSize(readSize); n > 0 {
			c.buf, buffers = buffers[:n:n], buffers[n:]
		}
		if err := c.next(); err != nil {
			return err
		}
	}
	if len(segments) > 0 {
		m.losers[0] = m.playBelow(1)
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

// compareDeep orders keys whose codes cannot.
func (m *Merger) compareDeep(a, b *Cursor) int {
	x, y := a.Key(), b.Key()
	if a.large {
		x = m.read(a, 0, a.keySize)
	}
	if b.large {
		y = m.read(b, 1, b.keySize)
	}
	return bytes.Compare(x, y)
}

// contender gives cursors that are over different codes, so that they never tie.
func (m *Merger) contender(i uint64) contender {
	if code := m.cursors[i].code; code != over {
		return contender{code, i}
	}
	return contender{over | i<<8, i}
}

// playBelow fills the tournament below node, and returns its winner.
func (m *Merger) playBelow(node int) (winner contender) {
	if node >= len(m.cursors) {
		return m.contender(uint64(node - len(m.cursors)))
	}
	a, b := m.playBelow(2*node), m.playBelow(2*node+1)
	if a.tied(b) {
		winner, m.losers[node] = m.breakTie(a, b)
	} else {
		winner, m.losers[node] = a.play(b)
	}
	return winner
}

// tied reports whether it takes the rest of the keys to order a and b.
func (a contender) tied(b contender) bool { return a.code^b.code|(a.code&0xFF^goesOn) == 0 }

// play orders contenders that are not tied. Who wins cannot be predicted, so it has no branch.
func (a contender) play(b contender) (winner, loser contender) {
	_, borrow := bits.Sub64(b.cursor, a.cursor, 0)
	_, borrow = bits.Sub64(b.code, a.code, borrow)
	apart := a.code ^ b.code
	code, cursor := apart&-borrow, (a.cursor^b.cursor)&-borrow
	unequal := uint64(int64(apart|-apart) >> 63)
	return contender{a.code ^ code, a.cursor ^ cursor}, contender{(b.code ^ code) & unequal, b.cursor ^ cursor}
}

func (m *Merger) breakTie(a, b contender) (winner, loser contender) {
	x, y := &m.cursors[a.cursor], &m.cursors[b.cursor]
	place := differ(x.Key(), y.Key(), min(samePlace-int(a.code>>56)+1, maxDigits))
	if place == maxDigits {
		if cmp.Or(m.compareDeep(x, y), cmp.Compare(a.cursor, b.cursor)) > 0 {
			a, b = b, a
		}
		return a, contender{deep, b.cursor}
	}
	winner, loser = contender{code(x.Key(), place), a.cursor}.play(contender{code(y.Key(), place), b.cursor})
	return contender{a.code, winner.cursor}, loser
}

// Repeated reports whether there is a head, with the key of the entry last popped.
func (m *Merger) Repeated() bool {
	if len(m.losers) == 0 {
		return false
	}
	code := m.losers[0].code
	return code == same || code == deep && bytes.Equal(m.Head().Key(), m.last)
}

// Head returns the cursor at the first entry left, or nil if there is none.
func (m *Merger) Head() *Cursor {
	if len(m.losers) == 0 {
		return nil
	}
	switch c := &m.cursors[m.losers[0].cursor]; {
	case c.code == over:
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
	c := &m.cursors[i]
	if c.keyEnd-c.key > deepKey {
		m.last = append(m.last[:0], m.Head().Key()...)
	}
	if err := c.next(); err != nil {
		return err
	}
	winner := m.contender(i)
	for node := (i + uint64(len(m.cursors))) / 2; node > 0; node /= 2 {
		if other := &m.losers[node]; winner.tied(*other) {
			winner, *other = m.breakTie(winner, *other)
		} else {
			winner, *other = winner.play(*other)
		}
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
