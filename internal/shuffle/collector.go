package shuffle

import (
	"context"
	"runtime"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/spec/goroutine"
)

// Collector takes the records of one task after another.
type Collector[K, V any] struct {
	intake intake[K, V]
	outlet outlet
	_      [128]byte // keeps the next collector off this one's cache lines
}

// Collector returns a new collector. The collectors share the memory evenly.
func (s *Shuffle[K, V]) Collector() *Collector[K, V] {
	c, cfg := new(Collector[K, V]), s.cfg
	in, out := &c.intake, &c.outlet
	in.init(cfg)
	*out = outlet{queue: &in.queue, share: &s.share, index: s.index, partitions: cfg.Partitions, spool: s.pool.New()}
	out.writer = run.NewWriter(s.ctx, out.spool)
	if cfg.Partitions > 1 {
		out.partition = cfg.Partitioner()
	}
	if cfg.Combine == nil {
		in.store = newGrouper(out)
	} else {
		in.store = &combiner[K, V]{newFolding(in, out.budget), out}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outlets = append(s.outlets, out)
	s.share.Store(int64(share(cfg.Memory/2, max(len(s.outlets), s.cores))))
	return c
}

// Emit returns the function that takes a record, and captures it at once. That
// panics with a *codec.Error if the record cannot be packed, which does no harm,
// and with an *Error if the collector has failed.
func (c *Collector[K, V]) Emit() func(K, V) { return c.intake.emitter(nil) }

// EmitFor is Emit for the one goroutine that owner allows.
func (c *Collector[K, V]) EmitFor(owner *goroutine.Owner) func(K, V) { return c.intake.emitter(owner) }

// StartTask makes the following records belong to source n rather than 0. A key's
// values arrive source by source, and are sorted and combined within each. The
// memory for a large record is reserved for the task of ctx.
func (c *Collector[K, V]) StartTask(ctx context.Context, n int) error {
	if c.intake.task = ctx; n == c.outlet.source {
		return nil
	}
	err := c.intake.drain(true)
	c.outlet.source = n
	// What Combine gained on one source says nothing about the next.
	if in := &c.intake; err == nil && in.cfg.Combine != nil {
		in.table.Free()
		in.store.free()
		in.store = &combiner[K, V]{newFolding(in, c.outlet.budget), &c.outlet}
	}
	return err
}

// Close hands the remaining records to the shuffle.
func (c *Collector[K, V]) Close() error { return c.intake.close() }

const (
	// cacheHeap is the weight of combined values that the cache holds.
	cacheHeap = 8 << 20
	// trialFolds is how many records it takes to judge what Combine gains.
	trialFolds = 1 << 12
)

// combiner is the store of a collector that has a Combine.
type combiner[K, V any] struct {
	folding[K, V]
	out *outlet
}

func (c *combiner[K, V]) absorb(n int) (full bool, err error) {
	full, err = c.folding.absorb(n)
	// Values that keep growing are best packed while they are still in the cache.
	ripe := c.weight > c.out.stretch(cacheHeap) && c.folded > 32*len(c.boxes)
	return full || ripe, err
}

func (c *combiner[K, V]) flush() (err error) {
	sorter := &c.out.sorter
	defer sorter.Free()
	var packed []byte
	folded, fed, kept := c.folded, c.fed, 0
	c.each(func(key []byte, v *V) {
		switch c.in.valueForm {
		case isRaw:
			packed = unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v))
		case isEmpty:
			packed = zeros[:1]
		default:
			packed = c.in.cfg.Value.Pack(packed[:0], v)
			if len(packed) > maxRecord || sorter.Size() > maxBudget+maxRecord {
				err = errTooLarge
				return
			}
		}
		kept += len(packed)
		sorter.Add(key, packed)
	})
	if err != nil {
		return err
	}
	// Folding on the heap costs several times what grouping does. If it hardly
	// shrinks the values, as with append, the reducers may as well have them all,
	// unless they are far fewer than the workers.
	if cfg := &c.in.cfg; folded > trialFolds && kept > fed/2 && min(cfg.Workers, runtime.GOMAXPROCS(0)) <= 4*cfg.Partitions {
		c.in.table.Free()
		c.in.store, c.in.shallow = newGrouper(c.out), nil
	}
	return c.out.flushSorter()
}
