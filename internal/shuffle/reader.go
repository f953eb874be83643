package shuffle

import (
	"context"
	"encoding/binary"

	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/shuffle/spool"
)

const (
	maxBatch   = 128 << 10
	maxHelpers = 8
)

// A reader walks the spans of a partition.
type reader struct {
	layout
	ctx   context.Context
	batch *batch
	spans []span // of batch
	next  int    // the first of them not yet taken

	// The span last taken runs from the end of before to the end of taken.
	before, taken span
	word          uint64 // its key, if that is a word
	done          bool
	err           error

	_          [128]byte // keeps what the helpers write off the cache lines above
	batcher    batcher
	prefetcher prefetcher
	scratch    *spool.Spool
	cancel     context.CancelFunc
}

// open starts to read a partition, with so much memory and so many workers.
func (r *reader) open(index *run.Index, partition int, pool *spool.Pool, budget, workers int) {
	f := &r.batcher
	f.ctx, r.cancel = context.WithCancel(r.ctx)
	f.layout, f.partSpool, r.scratch = r.layout, pool.New(), pool.New()
	f.batchSize, f.readLimit = min(budget/256+256, maxBatch), budget/4

	segments, err := index.Segments(partition)
	if err == nil {
		err = f.merger.OpenWithin(f.ctx, segments, f.readLimit, r.scratch)
	}
	if err != nil {
		r.done, r.err = true, err
		return
	}
	var size int64
	for _, s := range segments {
		size += s.End - s.Start
	}
	_, largest := index.Size()
	helpers := 0
	if workers = min(workers, budget/recordCopies/(largest+1)); workers > 1 && size > 2*int64(f.batchSize) {
		helpers = 1 // the merge alone cannot be shared
		if f.sorted {
			helpers = min(workers, maxHelpers)
		}
	}
	f.sortLimit = max(budget/2/batchesFor(helpers), piece)
	r.prefetcher.start(f, helpers)
}

// more reports whether there is another span.
func (r *reader) more() bool { return r.next < len(r.spans) || r.nextBatch() }

func (r *reader) nextBatch() bool {
	if r.done {
		return false
	}
	r.batch = r.prefetcher.next(r.batch)
	if r.err = r.batch.err; r.err == nil {
		r.spans, r.next, r.taken = r.batch.spans, 0, span{}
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
		r.spans, r.done, r.err = nil, true, context.Cause(r.ctx)
	}
	for r.more() {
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
	if !r.more() || r.spans[r.next].first {
		return false
	}
	r.take()
	return true
}

func (r *reader) close() {
	if r.cancel == nil {
		return
	}
	r.cancel()
	r.prefetcher.stop()
	r.batcher.free()
	_ = r.scratch.Clear() // nothing in it is wanted
	r.cancel, r.spans, r.done = nil, nil, true
}
