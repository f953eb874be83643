package run

import (
	"encoding/binary"

	"github.com/sluice/sluice/internal/shuffle/mem"
)

// Cursor is a position in a segment.
type Cursor struct {
	Segment // what has not been read into buf

	// The entry is held as offsets: storing slices would cost write barriers.
	buf                []byte
	key, keyEnd, value int
	pos, end           int    // of the bytes in buf after the entry
	code               uint64 // of the key, given the one before it; over at the end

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
		c.code = over
		return nil
	}
	b, at := c.buf, c.pos+1
	start, end := at+1, at+1+int(b[at])
	if b[at] >= 0x80 {
		start, end = field(b, at)
	}
	c.key, c.keyEnd, c.code = start, end, code(b[start:end], int(b[c.pos]))
	at = end
	if start, end = at+1, at+1+int(b[at]); b[at] >= 0x80 {
		if start, end = field(b, at); end-start == largeMark {
			c.skipLarge(start)
			return nil
		}
	}
	c.value, c.pos = start, end
	mem.Prefetch(&b[min(end+96, len(b)-1)]) // it has until this cursor wins again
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
