package shuffle

import (
	"context"
	"encoding/binary"
)

// A feed gives a reader its batches.
type feed interface {
	// next takes back the last batch, if there was one, and returns the next. It
	// must not be called after a batch that is empty or has an error.
	next(last *batch) *batch
	stop()
}

// A reader walks the spans of a partition.
type reader struct {
	layout
	ctx       context.Context
	partition *partition // nil once closed
	feed      feed
	batch     *batch
	spans     []span // of batch
	next      int    // the first of them not yet taken

	// The span last taken runs from the end of before to the end of taken.
	before, taken span
	word          uint64 // its key, if that is a word
	done          bool
	err           error
	_             [128]byte // keeps other readers off these cache lines
}

func (r *reader) nextBatch() bool {
	if r.done {
		return false
	}
	r.batch = r.feed.next(r.batch)
	if r.err = r.batch.err; r.err == nil {
		r.spans, r.next, r.taken = r.batch.spans, 0, span{}
	} else if r.ctx.Err() != nil {
		r.err = context.Cause(r.ctx)
	}
	r.done = r.next == len(r.spans)
	return !r.done
}

func (r *reader) take() {
	r.before, r.taken = r.taken, r.spans[r.next]
	r.next++
}

// nextKey takes the first span of the next key, if there is one.
func (r *reader) nextKey() bool {
	if !r.done && r.ctx.Err() != nil {
		r.spans, r.next, r.done, r.err = nil, 0, true, context.Cause(r.ctx)
	}
	for r.next < len(r.spans) || r.nextBatch() {
		if r.take(); !r.taken.first {
			continue
		}
		if r.keyForm == isWord {
			r.word = binary.BigEndian.Uint64(r.batch.keys[r.before.keyEnd:]) ^ r.keyMask
		}
		return true
	}
	return false
}

// nextValues takes the next span of the same key, if there is one.
func (r *reader) nextValues() bool {
	if r.next == len(r.spans) && (!r.batch.continues || !r.nextBatch()) || r.spans[r.next].first {
		return false
	}
	r.take()
	return true
}

func (r *reader) close() {
	if r.partition != nil {
		r.feed.stop()
		r.partition.leave()
		r.partition, r.spans, r.next, r.done = nil, nil, 0, true
	}
}
