package shuffle

import (
	"context"

	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/spec/goroutine"
)

// Collector takes the records of one task after another.
type Collector[K, V any] struct {
	emitBuffer emitBuffer[K, V]
	runWriter  runWriter
	_          [128]byte // keeps the next collector off this one's cache lines
}

// Collector returns a new collector. The collectors share the memory evenly.
func (s *Shuffle[K, V]) Collector() *Collector[K, V] {
	c, cfg := new(Collector[K, V]), s.cfg
	in, out := &c.emitBuffer, &c.runWriter
	in.init(cfg)
	*out = runWriter{queue: &in.queue, share: &s.share, index: s.index, partitions: cfg.Partitions, spool: s.pool.New()}
	out.writer = run.NewWriter(s.ctx, out.spool)
	if cfg.Partitions > 1 {
		out.partition = cfg.Partitioner()
	}
	s.mu.Lock()
	s.writers = append(s.writers, out)
	s.share.Store(int64(share(cfg.Memory/2, max(len(s.writers), s.cores))))
	s.mu.Unlock()
	if cfg.Combine == nil {
		in.store = newGrouper(out)
	} else {
		in.store = newCombineStore(in, out)
	}
	return c
}

// Emit returns the function that takes a record, and captures it at once. That
// panics with a *codec.Error if the record cannot be packed, which does no harm,
// and with an *Error if the collector has failed.
func (c *Collector[K, V]) Emit() func(K, V) { return c.emitBuffer.emitter(nil) }

// EmitFor is Emit for the one goroutine that owner allows.
func (c *Collector[K, V]) EmitFor(owner *goroutine.Owner) func(K, V) {
	return c.emitBuffer.emitter(owner)
}

// StartTask makes the following records belong to source n rather than 0. A key's
// values arrive source by source, and are sorted and combined within each. The
// memory for a large record is reserved for the task of ctx.
func (c *Collector[K, V]) StartTask(ctx context.Context, n int) error {
	if c.emitBuffer.task = ctx; n == c.runWriter.source {
		return nil
	}
	err := c.emitBuffer.drain(true)
	c.runWriter.source = n
	// What Combine gained on one source says nothing about the next.
	if in := &c.emitBuffer; err == nil && in.cfg.Combine != nil {
		in.table.Free()
		in.store.free()
		in.store = newCombineStore(in, &c.runWriter)
	}
	return err
}

// EndTask lets go of the last record, which may be large, or part of a large input.
func (c *Collector[K, V]) EndTask() {
	c.emitBuffer.value = *new(V)
}

// Close hands the remaining records to the shuffle.
func (c *Collector[K, V]) Close() error { return c.emitBuffer.close() }
