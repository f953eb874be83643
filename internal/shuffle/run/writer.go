// Package run sorts, stores and merges entries: pairs of byte strings, ordered
// by key. Keys may repeat, and keep their order.
//
// A stored entry is the place where its key differs from the one before (code.go), the
// key's length, the key, the value's length and the value, with lengths as uvarints. A large
// entry is preceded by a stub, so that a merge can take in many of them and hold only one: the
// start of the key as above, largeMark, and the two true lengths in four bytes each. Then come
// key and value.
package run

import (
	"cmp"
	"context"
	"encoding/binary"

	"github.com/sluice/sluice/internal/shuffle/spool"
)

// Segment is a stretch of a spool that holds entries in order.
type Segment struct {
	Spool      *spool.Spool
	Start, End int64
	Widest     int // no small entry or stub has more bytes
	HasLarge   bool
	Source     int // segments of different sources are never made one
}

const (
	writeSize = 64 << 10
	maxSmall  = 16 << 10 // bytes of key and value
	largeMark = maxSmall + 1
	stubKey   = 1 << 10
)

// Writer appends runs to a spool.
type Writer struct {
	ctx       context.Context
	spool     *spool.Spool
	buf       []byte
	last      []byte // the start of the last key, in buf or in kept
	kept      []byte
	directory []byte
	next      int // the first partition that has not started
	start     int64
	widest    int
	largest   int // of all large entries
}

// NewWriter returns a writer that fails once ctx is done. Nothing else may
// append to s or clear it while the writer is in use.
func NewWriter(ctx context.Context, s *spool.Spool) *Writer {
	return &Writer{ctx: ctx, spool: s, start: s.Size()}
}

// Add writes an entry. Partitions must ascend, and keys within each.
func (w *Writer) Add(partition int, key, value []byte) error {
	place := 0
	if partition >= w.next {
		w.startPartition(partition)
	} else {
		place = differ(w.last, key, 0)
	}
	if len(key)+len(value) > maxSmall {
		return w.addLarge(place, key, value)
	}
	old := len(w.buf)
	b := w.appendKey(place, key)
	w.buf = append(binary.AppendUvarint(b, uint64(len(value))), value...)
	w.widest = max(w.widest, len(w.buf)-old)
	if len(w.buf) >= writeSize {
		return w.flush()
	}
	return nil
}

func (w *Writer) appendKey(place int, key []byte) []byte {
	b := append(binary.AppendUvarint(append(w.buf, byte(place)), uint64(len(key))), key...)
	w.last = b[len(b)-len(key):]
	return b
}

func (w *Writer) addLarge(place int, key, value []byte) error {
	old := len(w.buf)
	b := binary.AppendUvarint(w.appendKey(place, key[:min(len(key), stubKey)]), largeMark)
	w.buf = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(b, uint32(len(key))), uint32(len(value)))
	w.widest, w.largest = max(w.widest, len(w.buf)-old), max(w.largest, len(key)+len(value))
	return cmp.Or(w.flush(), w.spool.Append(key), w.spool.Append(value))
}

func (w *Writer) startPartition(partition int) {
	w.next = partition + 1
	w.directory = binary.LittleEndian.AppendUint32(w.directory, uint32(partition))
	w.directory = binary.LittleEndian.AppendUint64(w.directory, uint64(w.spool.Size())+uint64(len(w.buf)))
}

func (w *Writer) flush() error {
	b := w.buf
	w.kept = append(w.kept[:0], w.last[:min(len(w.last), stubKey)]...)
	w.buf, w.last = b[:0], w.kept
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return w.spool.Append(b)
}

// Segment ends a run of one partition, and starts the next.
func (w *Writer) Segment(source int) (Segment, error) {
	err := w.flush()
	s := Segment{w.spool, w.start, w.spool.Size(), w.widest, w.largest > 0, source}
	w.start, w.widest, w.directory, w.next = s.End, 0, w.directory[:0], 0
	return s, err
}
