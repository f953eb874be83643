// Package table is an open-addressed hash table from byte strings to small
// values. Keys are looked up in batches, so that their cache misses overlap.
package table

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/mem"
)

const (
	minSlots = 2 * BatchSize
	// Up to so many keys stay in the cache.
	cachedKeys = 1 << 11
	// Up to so many slots are kept sparse, for fewer mispredicted probes.
	sparseSlots = 1 << 17
	// Past so many, fresh memory costs more than longer probes do.
	denseSlots = 1 << 19
	keySize    = 16
)

// Table maps keys to values that hold no pointers. It must be freed.
type Table struct {
	// A slot is a key and then its value. It is empty if the key's hi is 0.
	slots    mem.Buffer[uint64]
	base     unsafe.Pointer // of the slots
	size     uint64         // their bytes
	stride   uint64         // bytes of a slot
	shift    uint8          // of a hash, to give the number of its home slot
	n, limit int
	spare    int
	arena    mem.Buffer[byte] // long keys
	seed     key
	longSeed maphash.Seed

	batch [BatchSize]key
	buf   [Window]byte

	// Found holds the results of the last Find.
	Found [BatchSize]Entry
}

// An Entry is the offset of a slot, with the lowest bit set if its key was just added.
type Entry uintptr

// Added reports whether Find added the key for this place in the batch.
func (e Entry) Added() bool { return e&1 != 0 }

// Value returns the value of an entry, until t is next changed.
func (t *Table) Value(e Entry) unsafe.Pointer { return unsafe.Add(t.base, e&^1+keySize) }

// Init prepares an empty table for values of so many bytes. It may take spare
// bytes more than its keys need, to be quicker.
func (t *Table) Init(valueSize uintptr, spare int) {
	t.stride, t.spare = uint64(keySize+valueSize+7)&^7, spare
	t.seed, t.longSeed = key{rand.Uint64(), rand.Uint64()}, maphash.MakeSeed()
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.n }

// KeyBytes returns an upper bound of the total length of the keys.
func (t *Table) KeyBytes() int { return t.n*maxInline + len(t.arena.S) }

// Size returns the bytes that t will occupy once it has room for another batch.
func (t *Table) Size() int {
	n := int(t.size)
	if t.n+BatchSize > t.limit {
		n *= 2
	}
	return n + len(t.arena.S)
}

func (t *Table) slot(at uint64) *key { return (*key)(unsafe.Add(t.base, at)) }

// home returns the offset of the slot where the search for a hash starts.
func (t *Table) home(hash uint64) uint64 { return hash >> (t.shift & 63) * t.stride }

// after returns the offset of the slot that is searched next.
func (t *Table) after(at uint64) uint64 {
	if at += t.stride; at == t.size {
		return 0
	}
	return at
}

// Find sets Found to the entries of the first n keys. It adds missing keys with zero values.
func (t *Table) Find(keys *Keys, n int) {
	for t.n+n > t.limit {
		t.grow()
	}
	anyLong := t.load(keys, n)
	if t.n > cachedKeys && n > 0 {
		mem.PrefetchAll(t.base, (*uintptr)(&t.Found[0]), n)
	}
	if anyLong && len(t.arena.S) > 256<<10 {
		t.warmArena(keys, n)
	}
	for i := t.pastHomes(0, n); i < n; i = t.pastHomes(i+1, n) {
		t.Found[i] = t.probe(keys, i)
	}
}

// pastHomes returns the first key from i on that is not in its home slot, or n. A
// long key may be there, but never looks so.
func (t *Table) pastHomes(i, n int) int {
	for base := t.base; i < n; i++ {
		if s, k := (*key)(unsafe.Add(base, t.Found[uint8(i)])), &t.batch[uint8(i)]; (s.lo^k.lo)|(s.hi^k.hi) != 0 {
			break
		}
	}
	return i
}

// warmArena starts to fetch the long keys that the batch's are likely to equal.
func (t *Table) warmArena(keys *Keys, n int) {
	for i, k := range t.batch[:n] {
		if k.hi < long {
			continue
		}
		at := uint64(t.Found[i])
		for t.slot(at).hi != 0 && t.slot(at).lo != k.lo {
			at = t.after(at)
		}
		if s := t.slot(at); s.hi >= long {
			stored := t.arena.S[s.hi&^long:]
			for at := range min(len(keys.At(i)), len(stored), 256)/48 + 1 {
				mem.Prefetch(&stored[min(48*at, len(stored)-1)])
			}
		}
	}
}

// probe finds or adds key i of the batch.
func (t *Table) probe(keys *Keys, i int) Entry {
	k := t.batch[i]
	for at := uint64(t.Found[i]); ; at = t.after(at) {
		switch s := t.slot(at); {
		case s.hi == 0:
			t.n++
			if *s = k; k.hi >= long {
				s.hi |= uint64(t.store(keys.At(i)))
			}
			return Entry(at | 1)
		case s.lo != k.lo:
		case k.hi < long:
			if s.hi == k.hi {
				return Entry(at)
			}
		case s.hi >= long && bytes.Equal(s.bytes(nil, t.arena.S), keys.At(i)):
			return Entry(at)
		}
	}
}

// store adds a long key to the arena, and returns its offset. That is never 0, so
// that no slot equals a long key of the batch.
func (t *Table) store(key []byte) int {
	at := max(len(t.arena.S), 1)
	b := t.arena.Resize(at + 4 + len(key))[at:]
	binary.LittleEndian.PutUint32(b, uint32(len(key)))
	copy(b[4:], key)
	return at
}

// grow doubles the slots. A hash's top bits choose its home, so both the old and
// the new slots are walked in order.
func (t *Table) grow() {
	old := t.slots
	defer old.Free()
	words, count := t.stride/8, max(2*t.size/t.stride, minSlots)
	t.slots = mem.Buffer[uint64]{}
	slots := t.slots.Resize(int(count * words))
	t.base, t.size, t.shift = unsafe.Pointer(&slots[0]), count*t.stride, uint8(bits.LeadingZeros64(count-1))
	switch n := int(count); {
	case n < sparseSlots && 2*int(t.size) <= t.spare:
		t.limit = n/32 + BatchSize
	case n <= denseSlots:
		t.limit = n / 2
	default:
		t.limit = n / 4 * 3
	}
	for rest := old.S; len(rest) > 0; rest = rest[words:] {
		k := key{rest[0], rest[1]}
		if k.hi == 0 {
			continue
		}
		hash := k.lo
		if k.hi < long {
			hash = k.hash(t.seed)
		}
		at := t.home(hash)
		for t.slot(at).hi != 0 {
			at = t.after(at)
		}
		for j, w := range rest[:words] {
			slots[at/8+uint64(j)] = w
		}
	}
}

// Drain passes every entry to visit, in no order, and leaves t empty. The
// arguments are valid during the call.
func (t *Table) Drain(visit func(key []byte, value unsafe.Pointer)) {
	for at := uint64(0); at < t.size; at += t.stride {
		// Long keys lie in the order they came, which is not that of their slots.
		if ahead := t.slot(min(at+32*t.stride, t.size-t.stride)); ahead.hi >= long {
			stored := t.arena.S[ahead.hi&^long:]
			mem.Prefetch(&stored[0])
			mem.Prefetch(&stored[min(64, len(stored)-1)])
		}
		if s := t.slot(at); s.hi != 0 {
			visit(s.bytes(&t.buf, t.arena.S), t.Value(Entry(at)))
		}
	}
	if t.n < t.limit/4 {
		t.Free() // it was sized for more keys than now come
	}
	clear(t.slots.S)
	t.arena.Free()
	t.n = 0
}

// Free releases the memory and leaves t empty.
func (t *Table) Free() {
	t.base, t.n, t.limit, t.size = nil, 0, 0, 0
	t.slots.Free()
	t.arena.Free()
}
