// Package table is an open-addressed hash table from byte strings to small
// values. Keys are put in a batch and looked up together, so that their cache
// misses overlap each other and the caller's work.
package table

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/mem"
)

// BatchSize is the most keys that are looked up together.
const BatchSize = 64

const (
	minSlots = 4 * BatchSize
	// Up to so many slots fit in the cache. They are kept sparse, for fewer
	// mispredicted probes.
	cachedSlots = 1 << 14
	// Past so many, fresh memory costs more than longer probes do.
	denseSlots = 1 << 18
	keySize    = 16
)

// Table maps keys to values that hold no pointers. It must be freed.
type Table struct {
	// A slot is a key and then its value. It is empty if the key's hi is 0.
	slots    mem.Buffer[uint64]
	stride   uint64         // bytes of a slot
	far      unsafe.Pointer // the slots, if they are worth prefetching
	shift    uint8          // of a hash, to give its home slot
	n, limit int
	count    uint64           // of slots
	arena    mem.Buffer[byte] // long keys
	seed     key
	longSeed maphash.Seed

	batch [BatchSize]struct {
		key
		hash uint64
	}
	staged []byte // the batch's long keys
	buf    [16]byte

	// Found holds the results of the last Find.
	Found [BatchSize]unsafe.Pointer
}

// Init prepares an empty table for values of so many bytes.
func (t *Table) Init(valueSize uintptr) {
	t.stride = uint64(keySize+valueSize+7) &^ 7
	t.seed, t.longSeed = key{rand.Uint64(), rand.Uint64()}, maphash.MakeSeed()
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.n }

// KeyBytes returns an upper bound of the total length of the keys.
func (t *Table) KeyBytes() int { return t.n*MaxInline + len(t.arena.S) }

// Size returns the bytes that t will occupy once it has room for another batch.
func (t *Table) Size() int {
	n := 8 * len(t.slots.S)
	if t.n+BatchSize > t.limit {
		n *= 2
	}
	return n + len(t.arena.S)
}

func (t *Table) slot(i uint64) *key {
	return (*key)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.slots.S)), i*t.stride))
}

func (t *Table) home(hash uint64) uint64 { return hash >> (t.shift & 63) }

// value returns what follows the key of a slot.
func (k *key) value() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(k), keySize) }

// Find points Found at the values of the first n keys of the batch, until t is
// next changed. It adds missing keys with zero values, and returns a bit for each.
func (t *Table) Find(n int) (added uint64) {
	for t.n+n > t.limit {
		t.grow()
	}
	if len(t.staged) > 0 && len(t.arena.S) > 1<<20 {
		t.warmArena(n)
	}
	for i := range t.batch[:n] {
		q := &t.batch[i]
		s := t.slot(t.home(q.hash))
		if s.lo != q.lo || s.hi != q.hi || q.hi >= long {
			var fresh uint64
			s, fresh = t.probe(q.key, t.home(q.hash))
			added |= fresh << (i & 63)
		}
		t.Found[i] = s.value()
	}
	return added
}

// warmArena starts to fetch the long keys that the batch's are likely to equal.
func (t *Table) warmArena(n int) {
	for j := range t.batch[:n] {
		q := &t.batch[j]
		if q.hi < long {
			continue
		}
		i := t.home(q.hash)
		for t.slot(i).hi != 0 && t.slot(i).lo != q.lo {
			i = (i + 1) & (t.count - 1)
		}
		if s := t.slot(i); s.hi >= long {
			stored := t.arena.S[s.hi&^long:]
			for at := range min(len(q.record(t.staged)), len(stored), 256)/48 + 1 {
				mem.Prefetch(&stored[min(48*at, len(stored)-1)])
			}
		}
	}
}

// probe finds or adds a key of the batch, from slot i on. It returns 1 if it added it.
func (t *Table) probe(k key, i uint64) (*key, uint64) {
	for ; ; i = (i + 1) & (t.count - 1) {
		switch s := t.slot(i); {
		case s.hi == 0:
			t.n++
			if *s = k; k.hi >= long {
				s.hi = long | uint64(len(t.arena.S))
				t.arena.Append(k.record(t.staged))
			}
			return s, 1
		case s.lo != k.lo:
		case k.hi < long:
			if s.hi == k.hi {
				return s, 0
			}
		case s.hi >= long && bytes.Equal(s.record(t.arena.S), k.record(t.staged)):
			return s, 0
		}
	}
}

// grow doubles the slots. A hash's top bits choose its home, so both the old and
// the new slots are walked in order.
func (t *Table) grow() {
	old := t.slots
	defer old.Free()
	words := t.stride / 8
	t.slots, t.count = mem.Buffer[uint64]{}, max(2*t.count, minSlots)
	slots := t.slots.Resize(int(t.count * words))
	t.shift = uint8(bits.LeadingZeros64(t.count - 1))
	switch n := int(t.count); {
	case n <= cachedSlots:
		t.limit = n/8 + BatchSize
	case n <= denseSlots:
		t.limit, t.far = n/2, unsafe.Pointer(&slots[0])
	default:
		t.limit, t.far = n/4*3, unsafe.Pointer(&slots[0])
	}
	for rest := old.S; len(rest) > 0; rest = rest[words:] {
		k := key{rest[0], rest[1]}
		if k.hi == 0 {
			continue
		}
		hash := k.lo
		if k.hi < long {
			hash = t.hash(k)
		}
		i := t.home(hash)
		for t.slot(i).hi != 0 {
			i = (i + 1) & (t.count - 1)
		}
		for j, w := range rest[:words] {
			slots[i*words+uint64(j)] = w
		}
	}
}

// Drain passes every entry to visit, in no order, and leaves t empty. The
// arguments are valid during the call.
func (t *Table) Drain(visit func(key []byte, value unsafe.Pointer)) {
	for i := range t.count {
		// Long keys lie in the order they came, which is not that of their slots.
		if ahead := t.slot((i + 32) & (t.count - 1)); ahead.hi >= long {
			stored := t.arena.S[ahead.hi&^long:]
			mem.Prefetch(&stored[0])
			mem.Prefetch(&stored[min(64, len(stored)-1)])
		}
		if s := t.slot(i); s.hi != 0 {
			visit(s.bytes(&t.buf, t.arena.S), s.value())
		}
	}
	if t.n < t.limit/4 {
		t.Free() // it was sized for more keys than now come
	}
	clear(t.slots.S)
	t.arena.Free()
	t.n = 0
}

// Free releases the memory and leaves t empty. The batch is unchanged.
func (t *Table) Free() {
	t.far, t.n, t.limit, t.count = nil, 0, 0, 0
	clear(t.Found[:])
	t.slots.Free()
	t.arena.Free()
}
