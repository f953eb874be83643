package shuffle

import (
	"fmt"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/shuffle/spool"
)

// Collector takes the records of one goroutine.
type Collector[K, V any] struct {
	intake    intake[K, V]
	budget    int
	source    int
	partition func(key []byte) int // nil if there is one
	sorter    run.Sorter
	spool     *spool.Spool
	writer    *run.Writer
	runs      []run.Run
	_         [128]byte // keeps the next collector off this one's cache lines
}

// Collector returns a new collector. There may be Config.Workers of them.
func (s *Shuffle[K, V]) Collector() *Collector[K, V] {
	c := &Collector[K, V]{budget: share(s.cfg.Memory/2, s.cfg.Workers), spool: s.pool.New()}
	c.writer = run.NewWriter(s.ctx, c.spool)
	if s.cfg.Partitions > 1 {
		c.partition = s.cfg.Partitioner()
	}
	if s.cfg.Combine == nil {
		c.intake.init(s.cfg, &grouper[K, V]{Collector: c, size: storedSize(s.cfg.Value)})
	} else {
		c.intake.init(s.cfg, &combiner[K, V]{Collector: c, folding: folding[K, V]{in: &c.intake, budget: c.budget, sorted: true}})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.collectors = append(s.collectors, c)
	return c
}

// Emit returns the function that takes a record, and captures it at once. That
// panics with a *codec.Error if the record cannot be packed, which does no harm,
// and with an *Error if the collector has failed.
func (c *Collector[K, V]) Emit() func(K, V) { return c.intake.emitter() }

// Source makes the following records belong to source n rather than 0. A key's
// values arrive source by source, and are sorted and combined within each.
func (c *Collector[K, V]) Source(n int) error {
	if n == c.source {
		return nil
	}
	err := c.intake.drain(true)
	c.source = n
	return err
}

// Close hands the remaining records to the shuffle.
func (c *Collector[K, V]) Close() error { return c.intake.close() }

// sort orders the sorter's entries by partition and key.
func (c *Collector[K, V]) sort() (err error) {
	if c.partition == nil {
		c.sorter.Sort(nil)
		return nil
	}
	cfg := &c.intake.cfg
	var current []byte
	defer func() {
		if v := recover(); v != nil {
			err = blame("the partitioner", cfg.Key, current, v)
		}
	}()
	c.sorter.Sort(func(key []byte) int {
		current = key
		p := c.partition(key)
		if p < 0 || p >= cfg.Partitions {
			panic(fmt.Errorf("there is no partition %d among %d", p, cfg.Partitions))
		}
		return p
	})
	return nil
}

// writeRun makes a run of what write adds for each of the sorter's entries.
func (c *Collector[K, V]) writeRun(write func(partition int, key, value []byte) error) error {
	defer c.sorter.Reset()
	if err := c.sorter.Each(write); err != nil {
		return err
	}
	r, err := c.writer.Run(c.source, c.intake.cfg.Partitions)
	c.runs = append(c.runs, r)
	return err
}

// combiner is the store of a collector that has a Combine.
type combiner[K, V any] struct {
	*Collector[K, V]
	folding[K, V]
}

func (c *combiner[K, V]) flush() (err error) {
	defer c.sorter.Free()
	in := &c.intake
	var packed []byte
	c.each(func(key []byte, v *V) {
		switch in.valueForm {
		case isRaw:
			packed = unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v))
		case isEmpty:
			packed = zeros[:1]
		default:
			packed = in.cfg.Value.Pack(packed[:0], v)
		}
		if len(packed) > maxRecord || c.sorter.Size() > 2*maxBudget {
			err = errTooLarge
			return
		}
		c.sorter.Add(key, packed)
	})
	if err != nil || c.sorter.Len() == 0 {
		return err
	}
	if err := c.sort(); err != nil {
		return err
	}
	return c.writeRun(c.writer.Add)
}
