package shuffle

import (
	"encoding/binary"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/radix"
)

// sortCost returns the memory that it takes to hold, sort and deliver values.
func (l *layout) sortCost(values []byte) int {
	const item = 2 * 16
	switch {
	case l.size == 8:
		return 2 * len(values)
	case l.size > 0:
		return 2*len(values) + len(values)/l.size*item
	}
	cost := 4 * len(values) // they are copied to the heap too, which doubles them
	for ; len(values) > 0; values = values[l.skip(values):] {
		cost += item
	}
	return cost
}

// A span is some of one key's values. It starts where the span before it ends.
type span struct {
	keyEnd, valueEnd uint32
	first            bool // of its key; only such a span holds the key
}

// A batch is a stretch of a partition, on its way from the merge to the reducer.
type batch struct {
	spans     []span
	keys      []byte
	values    mem.Buffer[byte]
	unsorted  bool // the values of each span have yet to be sorted
	continues bool // its last key has more values in the next batch
	err       error

	keyText, valueText string // set by finish
	ready              chan struct{}

	spare mem.Buffer[byte]
	items mem.Buffer[radix.Item]
}

func (b *batch) reset() {
	b.spans, b.keys, b.values.S, b.unsorted = b.spans[:0], b.keys[:0], b.values.S[:0], false
}

// endSpan ends a span with the keys and values added since the last.
func (b *batch) endSpan(first bool) {
	b.spans = append(b.spans, span{uint32(len(b.keys)), uint32(len(b.values.S)), first})
}

// finish does the work that needs no other batch.
func (b *batch) finish(l *layout) {
	if b.unsorted {
		var start uint32
		for _, s := range b.spans {
			b.sort(l, b.values.S[start:s.valueEnd])
			start = s.valueEnd
		}
	}
	if l.valueForm == isWord {
		l.unpackWords(mem.View[uint64](b.values.S))
	}
	// Reducers may keep strings that point into these, so copy them out of the reused buffers.
	b.keyText, b.valueText = string(b.keys), mem.String(b.values.S)
	if l.size < 0 {
		b.valueText = string(b.values.S)
	}
}

// sort orders some of b's values in place.
func (b *batch) sort(l *layout, values []byte) {
	if len(values) == 0 || l.length(values) == len(values) {
		return
	}
	spare := b.spare.Resize(len(values))
	if l.valueForm == isWord {
		radix.Words(mem.View[uint64](values), mem.View[uint64](spare))
		return
	}
	if l.size == 8 {
		flipWords(values)
		radix.Words(mem.View[uint64](values), mem.View[uint64](spare))
		flipWords(values)
		return
	}
	b.items.Resize(0)
	for at := 0; at < len(values); {
		n := l.length(values[at:])
		b.items.Extend(1)[0] = radix.Item{Off: uint32(at), Len: uint32(n)}
		at += n
	}
	n := len(b.items.S)
	items := b.items.Resize(2 * n)
	copy(spare, values)
	radix.Strings(items[:n], items[n:], spare)
	for _, it := range items[:n] {
		values = values[copy(values, spare[it.Off:it.Off+it.Len]):]
	}
}

// flipWords turns native words into big-endian ones, whose bytes sort as they do, and back.
func flipWords(values []byte) {
	for i, w := range mem.View[uint64](values) {
		binary.BigEndian.PutUint64(values[8*i:], w)
	}
}

func (b *batch) free() {
	b.values.Free()
	b.spare.Free()
	b.items.Free()
}
