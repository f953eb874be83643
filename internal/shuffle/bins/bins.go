// Package bins keeps many growing sequences of records in bounded memory and at
// most one temporary file.
package bins

import (
	"math/bits"
	"slices"

	"github.com/sluice/sluice/internal/shuffle/spool"
)

const (
	minChunk  = 256
	maxChunk  = 64 << 10
	writeSize = 1 << 20
)

// Overhead is how many bytes Bins may hold beyond the memory that it is given.
const Overhead = 2 * writeSize

// Bins is a set of numbered bins. It is not safe for concurrent use.
type Bins struct {
	bins      []bin
	memory    int64
	allocated int64
	free      [bits.UintSize][][]byte // by the log of their capacity
	disk      *spool.Spool
	buf       []byte
}

type bin struct {
	open   []byte
	full   [][]byte
	stored []extent
}

type extent struct{ offset, size int64 }

// New holds about memory bytes before it uses a file in dir.
func New(memory int64, dir string) *Bins {
	return &Bins{memory: memory, disk: spool.NewPool(0, dir).New()}
}

// Add appends a copy of record to a bin.
func (b *Bins) Add(n int, record []byte) error {
	if n >= len(b.bins) {
		b.bins = append(b.bins, make([]bin, n+1-len(b.bins))...)
	}
	to := &b.bins[n]
	if len(record) > cap(to.open)-len(to.open) {
		if err := b.grow(to, len(record)); err != nil {
			return err
		}
	}
	to.open = append(to.open, record...)
	return nil
}

func (b *Bins) grow(to *bin, need int) error {
	class := bits.Len(uint(max(minChunk, min(2*cap(to.open), maxChunk), need) - 1))
	if len(b.free[class]) == 0 && b.allocated+1<<class > b.memory {
		if err := b.spill(); err != nil {
			return err
		}
		class = bits.Len(uint(max(minChunk, need) - 1))
	}
	if to.open != nil {
		to.full = append(to.full, to.open)
	}
	if free := b.free[class]; len(free) > 0 {
		to.open, b.free[class] = free[len(free)-1], free[:len(free)-1]
		return nil
	}
	to.open = make([]byte, 0, 1<<class)
	b.allocated += 1 << class
	return nil
}

// spill moves every bin to the file. It keeps half the memory as free chunks, to
// spare the collector, and gives up the rest, in case other sizes are needed.
func (b *Bins) spill() error {
	clear(b.free[:])
	b.allocated = 0
	b.buf = b.buf[:0]
	for i := range b.bins {
		from := &b.bins[i]
		for _, chunk := range append(from.full, from.open) {
			if err := b.store(from, chunk); err != nil {
				return err
			}
			if size := cap(chunk); size > 0 && b.allocated+int64(size) <= b.memory/2 {
				class := bits.Len(uint(size - 1))
				b.free[class] = append(b.free[class], chunk[:0])
				b.allocated += int64(size)
			}
		}
		from.open, from.full = nil, nil
	}
	return b.disk.Append(b.buf)
}

func (b *Bins) store(from *bin, chunk []byte) error {
	offset, size := b.disk.Size()+int64(len(b.buf)), int64(len(chunk))
	if n := len(from.stored) - 1; n >= 0 && from.stored[n].offset+from.stored[n].size == offset && from.stored[n].size < writeSize {
		from.stored[n].size += size
	} else if size > 0 {
		from.stored = append(from.stored, extent{offset, size})
	}
	if b.buf = append(b.buf, chunk...); len(b.buf) < writeSize {
		return nil
	}
	full := b.buf
	b.buf = b.buf[:0]
	return b.disk.Append(full)
}

// Drain hands a bin's records to use, in order, in chunks that hold whole
// records and last only for the call. It leaves the bin empty.
func (b *Bins) Drain(n int, use func(chunk []byte) error) error {
	if n >= len(b.bins) {
		return nil
	}
	from := b.bins[n]
	b.bins[n] = bin{}
	for _, e := range from.stored {
		b.buf = slices.Grow(b.buf[:0], int(e.size))[:e.size]
		if err := b.disk.Read(b.buf, e.offset); err != nil {
			return err
		}
		if err := use(b.buf); err != nil {
			return err
		}
	}
	for _, chunk := range append(from.full, from.open) {
		b.allocated -= int64(cap(chunk))
		if len(chunk) == 0 {
			continue
		}
		if err := use(chunk); err != nil {
			return err
		}
	}
	return nil
}

// Close releases the file.
func (b *Bins) Close() error { return b.disk.Clear() }
