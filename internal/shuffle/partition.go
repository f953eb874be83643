package shuffle

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/shuffle/spool"
)

const (
	maxBatch   = 128 << 10
	maxHelpers = 8
)

// A partition is an open merge, which one reader or several take batches from.
type partition struct {
	batcher
	scratch *spool.Spool
	cancel  context.CancelFunc
	budget  int
	cores   int // how many it is worth, within the budget
	readers atomic.Int32

	turn      sync.Mutex // held to fill a batch, where several goroutines do
	stretches int
	err       error
}

// openPartition starts a merge with so much memory, and at most so many cores.
func openPartition(ctx context.Context, l layout, index *run.Index, n int, pool *spool.Pool, budget, cores int) *partition {
	p := &partition{scratch: pool.New(), budget: budget, cores: 1}
	p.ctx, p.cancel = context.WithCancel(ctx)
	p.layout, p.partSpool = l, pool.New()
	p.batchSize, p.readLimit = min(budget/256+256, maxBatch), budget/4

	segments, err := index.Segments(n)
	if err == nil {
		err = p.merger.OpenWithin(p.ctx, segments, p.readLimit, p.scratch)
	}
	p.err = err
	var size int64
	for _, s := range segments {
		size += s.End - s.Start
	}
	if _, largest := index.Size(); size > 2*int64(p.batchSize) {
		p.cores = max(min(cores, budget/recordCopies/(largest+1), maxHelpers), 1)
	}
	return p
}

// divide shares the budget between so many batches.
func (p *partition) divide(batches int) { p.sortLimit = max(p.budget/2/batches, piece) }

// fill replaces the contents of b with the next spans: none at the end, or after an error.
func (p *partition) fill(b *batch) {
	if p.err == nil {
		p.err = p.batcher.fill(b)
	}
	if b.err = p.err; b.err != nil {
		b.reset()
	}
}

// leave frees the merge once its last reader has left.
func (p *partition) leave() {
	if p.readers.Add(-1) == 0 {
		p.cancel()
		p.free()
		_ = p.scratch.Clear() // nothing in it is wanted
	}
}
