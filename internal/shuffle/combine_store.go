package shuffle

import (
	"runtime"
	"unsafe"
)

const (
	// cacheHeap is how many bytes of combined values fit in the CPU cache.
	cacheHeap = 8 << 20
	// trialCombines is how many records it takes to judge what Combine gains.
	trialCombines = 1 << 12
)

// combineStore is the store of a collector that has a Combine.
type combineStore[K, V any] struct {
	combineTable[K, V]
	out     *runWriter
	records int // since the last flush
}

func newCombineStore[K, V any](in *emitBuffer[K, V], out *runWriter) *combineStore[K, V] {
	out.bypassed, out.keysRepeat = nil, false
	return &combineStore[K, V]{combineTable: newCombineTable(in, out.budget), out: out}
}

func (c *combineStore[K, V]) addBatch(n int) (full bool, err error) {
	if c.out.bypassed != nil {
		return c.out.addToSorter(n), nil
	}
	full, err = c.combineTable.addBatch(n)
	c.records += n
	// Values that keep growing are best packed while they are still in the cache.
	due := c.weight > c.out.flushSize(cacheHeap) && c.combined > 32*len(c.boxes)
	return full || due || c.hardlyRepeat(), err
}

// hardlyRepeat reports whether the table's keys were drawn from millions. The
// values must be plain, which can be stored as they are queued.
func (c *combineStore[K, V]) hardlyRepeat() bool {
	keys := c.in.table.Len()
	return keys >= trialKeys/2 && c.records-keys < keys/24 && !c.out.keysRepeat && c.in.plain()
}

func (c *combineStore[K, V]) free() {
	c.combineTable.free()
	c.out.sorter.Free()
}

func (c *combineStore[K, V]) flush() (err error) {
	if c.out.bypassed != nil {
		return c.out.flushBypassed(1.5)
	}
	if c.hardlyRepeat() {
		c.out.bypass()
		defer c.in.table.Free()
	}
	c.records = 0
	sorter := &c.out.sorter
	defer sorter.Free()
	var packed []byte
	combined, packedIn, kept := c.combined, c.packedIn, 0
	c.each(func(key []byte, v *V) {
		switch c.in.valueForm {
		case isWord:
			c.in.packWords(unsafe.Slice((*uint64)(unsafe.Pointer(v)), 1))
			fallthrough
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
	return c.out.flushSorter(false)
}
