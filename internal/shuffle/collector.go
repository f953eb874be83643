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
	if cfg.Combine == nil {
		in.store = newGrouper(out)
	} else {
		in.store = &combineStore[K, V]{newCombineTable(in, out.budget), out}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writers = append(s.writers, out)
	s.share.Store(int64(share(cfg.Memory/2, max(len(s.writers), s.cores))))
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
		in.store = &combineStore[K, V]{newCombineTable(in, c.runWriter.budget), &c.runWriter}
	}
	return err
}

// EndTask lets go of the last record, which may be large, or part of a large input.
func (c *Collector[K, V]) EndTask() {
	in := &c.emitBuffer
	in.key, in.value, in.scratch = *new(K), *new(V), nil
}

// Close hands the remaining records to the shuffle.
func (c *Collector[K, V]) Close() error { return c.emitBuffer.close() }

const (
	// cacheHeap is how many bytes of combined values fit in the CPU cache.
	cacheHeap = 8 << 20
	// trialCombines is how many records it takes to judge what Combine gains.
	trialCombines = 1 << 12
)

// combineStore is the store of a collector that has a Combine.
type combineStore[K, V any] struct {
	combineTable[K, V]
	out *runWriter
}

func (c *combineStore[K, V]) addBatch(n int) (full bool, err error) {
	full, err = c.combineTable.addBatch(n)
	// Values that keep growing are best packed while they are still in the cache.
	due := c.weight > c.out.flushSize(cacheHeap) && c.combined > 32*len(c.boxes)
	return full || due, err
}

func (c *combineStore[K, V]) flush() (err error) {
	sorter := &c.out.sorter
	defer sorter.Free()
	var packed []byte
	combined, packedIn, kept := c.combined, c.packedIn, 0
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
	// Combining on the heap costs several times what grouping does. So stop if it
	// hardly shrinks the values, as with append, unless that would leave the work
	// to far fewer reducers than there are cores.
	if cfg := &c.in.cfg; combined > trialCombines && kept > packedIn/2 && min(cfg.Workers, runtime.GOMAXPROCS(0)) <= 4*cfg.Partitions {
		c.in.table.Free()
		c.in.store, c.in.immutable = newGrouper(c.out), nil
	}
	return c.out.flushSorter()
}
