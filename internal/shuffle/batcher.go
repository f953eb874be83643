package shuffle

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/shuffle/spool"
)

// A batcher cuts the merge of a partition into batches.
type batcher struct {
	layout
	ctx       context.Context
	batchSize int // bytes at which a batch takes no more spans
	sortLimit int // the sortCost of the largest group that is sorted in memory
	readLimit int // bytes of buffers for one merge

	merger run.Merger

	// A larger group is sorted in parts. These are runs in which each distinct
	// value is a key, and the number of its repeats is the value.
	parts     run.Merger
	partSpool *spool.Spool
	delivered uint64 // repeats of the first value of parts
}

// maxKeyBatch is the most that a batch grows to, to hold all of one key's values.
const maxKeyBatch = 4 << 20

// midKey reports whether the last key taken has more values.
func (f *batcher) midKey() bool { return f.parts.Head() != nil || f.merger.Repeated() }

// fill replaces the contents of b with the next spans: none at the end.
func (f *batcher) fill(b *batch) error {
	b.reset()
	defer func() { b.continues = f.midKey() }()
	if f.ctx.Err() != nil {
		return context.Cause(f.ctx)
	}
	if f.parts.Head() != nil {
		return f.fillFromParts(b)
	}
	b.unsorted = f.sorted
	// A batch ends with its last key if it can, so that another reducer may take the next.
	limit, hardLimit := f.batchSize, max(f.batchSize, min(f.sortLimit/4, maxKeyBatch))
	if f.midKey() {
		limit = 0
	}
	for f.parts.Head() == nil {
		head := f.merger.Head()
		if head == nil {
			break
		}
		first := !f.merger.Repeated()
		if size := len(b.keys) + len(b.values.S) + 8*len(b.spans); size >= limit && (first || size >= hardLimit) {
			break
		}
		if first {
			b.keys = append(b.keys, head.Key()...)
		}
		if f.sorted {
			if err := f.gather(b); err != nil {
				return err
			}
			b.endSpan(first)
			continue
		}
		b.values.Append(head.Value())
		if first || len(b.spans) == 0 {
			b.endSpan(first)
		} else {
			b.spans[len(b.spans)-1].valueEnd = uint32(len(b.values.S))
		}
		if err := f.merger.Pop(); err != nil {
			return err
		}
	}
	return nil
}

// gather takes all the values of the next key and source. It adds them to b or,
// if they are too many, leaves them in f.parts.
func (f *batcher) gather(b *batch) error {
	var parts []run.Segment
	start, cost := len(b.values.S), 0
	head := f.merger.Head()
	source := head.Source
	for more := true; more; {
		b.values.Append(head.Value())
		cost += f.sortCost(head.Value())
		if err := f.merger.Pop(); err != nil {
			return err
		}
		head = f.merger.Head()
		more = f.merger.Repeated() && head.Source == source
		if more && cost > f.sortLimit || !more && parts != nil {
			part, err := f.writePart(b, b.values.S[start:])
			if err != nil {
				return err
			}
			parts, b.values.S, cost = append(parts, part), b.values.S[:start], 0
		}
	}
	if parts == nil {
		return nil
	}
	return f.parts.OpenWithin(f.ctx, parts, f.readLimit, f.partSpool)
}

func (f *batcher) writePart(b *batch, values []byte) (run.Segment, error) {
	if b.sort(&f.layout, values); f.valueForm == isWord {
		flipWords(values)
	}
	w := run.NewWriter(f.ctx, f.partSpool)
	var count [binary.MaxVarintLen64]byte
	for len(values) > 0 {
		value := values[:f.length(values)]
		var repeats uint64
		for ; bytes.HasPrefix(values, value); values = values[len(value):] {
			repeats++
		}
		if err := w.Add(0, value, binary.AppendUvarint(count[:0], repeats)); err != nil {
			return run.Segment{}, err
		}
	}
	return w.Segment(0)
}

func (f *batcher) fillFromParts(b *batch) error {
	defer func() {
		if b.endSpan(false); f.valueForm == isWord {
			flipWords(b.values.S)
		}
	}()
	for head := f.parts.Head(); head != nil; head = f.parts.Head() {
		for repeats, _ := binary.Uvarint(head.Value()); f.delivered < repeats; f.delivered++ {
			if len(b.values.S) >= f.batchSize {
				return nil
			}
			b.values.Append(head.Key())
		}
		f.delivered = 0
		if err := f.parts.Pop(); err != nil {
			return err
		}
	}
	return f.partSpool.Clear()
}

func (f *batcher) free() {
	f.merger.Free()
	f.parts.Free()
	_ = f.partSpool.Clear() // nothing in it is wanted
}
