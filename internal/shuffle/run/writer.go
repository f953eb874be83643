// Package run sorts, stores and merges entries: pairs of byte strings, ordered
// by key. A stored entry is the key's length, the key, the value's length and
// the value, with lengths as uvarints. Keys may repeat, and keep their order.
package run

import (
	"context"
	"encoding/binary"

	"github.com/sluice/sluice/internal/shuffle/spool"
)

// Segment is a stretch of a spool that holds entries in order.
type Segment struct {
	Spool      *spool.Spool
	Start, End int64
	Widest     int // no entry has more bytes
	Source     int // segments of different sources are never made one
}

// Run is what a Writer wrote: a segment for each partition, and after them
// their offsets, which would not fit in memory for many runs of many partitions.
type Run struct{ all Segment }

// Segment returns the entries of one partition.
func (r Run) Segment(partition int) (Segment, error) {
	var b [16]byte
	s := r.all
	err := s.Spool.Read(b[:], s.End+8*int64(partition))
	s.Start, s.End = int64(binary.LittleEndian.Uint64(b[:])), int64(binary.LittleEndian.Uint64(b[8:]))
	return s, err
}

const writeSize = 64 << 10

// Writer appends runs to a spool.
type Writer struct {
	ctx     context.Context
	spool   *spool.Spool
	buf     []byte
	offsets []byte
	start   int64
	widest  int
}

// NewWriter returns a writer that fails once ctx is done. Nothing else may
// append to s or clear it while the writer is in use.
func NewWriter(ctx context.Context, s *spool.Spool) *Writer {
	return &Writer{ctx: ctx, spool: s, start: s.Size()}
}

// Add writes an entry. Partitions must ascend, and keys within each.
func (w *Writer) Add(partition int, key, value []byte) error {
	w.reach(partition)
	old := len(w.buf)
	b := append(binary.AppendUvarint(w.buf, uint64(len(key))), key...)
	w.buf = append(binary.AppendUvarint(b, uint64(len(value))), value...)
	w.widest = max(w.widest, len(w.buf)-old)
	if len(w.buf) >= writeSize {
		return w.flush()
	}
	return nil
}

// reach notes that every partition up to this one starts here, if not before.
func (w *Writer) reach(partition int) {
	for len(w.offsets) <= 8*partition {
		w.offsets = binary.LittleEndian.AppendUint64(w.offsets, uint64(w.spool.Size())+uint64(len(w.buf)))
	}
}

func (w *Writer) flush() error {
	b := w.buf
	w.buf = b[:0]
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return w.spool.Append(b)
}

// Segment ends a run of one partition, and starts the next.
func (w *Writer) Segment(source int) (Segment, error) {
	err := w.flush()
	s := Segment{w.spool, w.start, w.spool.Size(), w.widest, source}
	w.start, w.widest, w.offsets = s.End, 0, w.offsets[:0]
	return s, err
}

// Run ends a run of so many partitions, and starts the next.
func (w *Writer) Run(source, partitions int) (Run, error) {
	w.reach(partitions)
	w.buf = append(w.buf, w.offsets...)
	s, err := w.Segment(source)
	s.End -= 8 * int64(partitions+1)
	return Run{s}, err
}
