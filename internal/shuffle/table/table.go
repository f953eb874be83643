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
	// A slot is a key and then its value. It is empty if the key's Hi is 0.
	slots mem.Buffer[uint64]
	base  unsafe.Pointer // of the slots
	size  uint64         // their bytes
	hasher
	n, limit int
	spare    int
	arena    mem.Buffer[byte] // long keys
	longSeed maphash.Seed

	warmed  int  // keys of the batch whose homes are in Found
	anyLong bool // among those
	away    [BatchSize]uint8
	hashes  [BatchSize]uint64 // of the batch's long keys
	buf     [window]byte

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
	t.seed, t.longSeed = Key{rand.Uint64(), rand.Uint64()}, maphash.MakeSeed()
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.n }

// KeyBytes returns an upper bound of the total length of the keys.
func (t *Table) KeyBytes() int { return t.n*MaxInline + len(t.arena.S) }

// Size returns the bytes that t will occupy once it has room for another batch.
func (t *Table) Size() int {
	n := int(t.size)
	if t.n+BatchSize > t.limit {
		n *= 2
	}
	return n + len(t.arena.S)
}

func (t *Table) slot(at uint64) *Key { return (*Key)(unsafe.Add(t.base, at)) }

// after returns the offset of the slot that is searched next.
func (t *Table) after(at uint64) uint64 {
	if at += t.stride; at == t.size {
		return 0
	}
	return at
}

// WarmEvery is how many keys are worth a call of Warm: as many as a core can fetch at once.
const WarmEvery = 16

// IsCold reports whether the table has outgrown the cache.
func (t *Table) IsCold() bool { return t.n > cachedKeys }

// Warm starts to fetch the slots of the first n keys, so that they arrive while the
// caller makes more. The keys must not change before the next Find.
func (t *Table) Warm(keys *Keys, n int) {
	from := t.warmed
	if t.warmed = n; from == n {
		return
	}
	anyLong := keys.inline(from, n)
	t.findHomes(keys.Words[from:n], t.Found[from:])
	for i := from; anyLong && i < n; i++ {
		if keys.Words[i].Hi >= long {
			t.hashes[i] = maphash.Bytes(t.longSeed, keys.At(i))
			t.Found[i] = Entry(t.home(t.hashes[i]))
		}
	}
	t.anyLong = t.anyLong || anyLong
	toNextKey := min(t.stride+keySize-1, 64)
	mem.PrefetchAll(t.base, (*uintptr)(&t.Found[from]), n-from, uintptr(toNextKey))
}

// Find sets Found to the entries of the first n keys. It adds missing keys with zero values.
func (t *Table) Find(keys *Keys, n int) {
	for t.n+n > t.limit {
		t.grow()
	}
	if !t.IsCold() && !keys.inline(0, n) {
		for i := 0; i < n; i++ {
			if i += t.findAtHome(keys.Words[i:n], t.Found[i:]); i < n {
				t.Found[i] = t.probe(keys, i)
			}
		}
		return
	}
	if t.Warm(keys, n); t.anyLong && len(t.arena.S) > 256<<10 {
		t.warmArena(keys, n)
	}
	for _, i := range t.notAtHome(keys.Words[:n]) {
		t.Found[i] = t.probe(keys, int(i))
	}
	t.warmed, t.anyLong = 0, false
}

// warmArena starts to fetch the long keys that the batch's are likely to equal.
func (t *Table) warmArena(keys *Keys, n int) {
	for i, k := range keys.Words[:n] {
		if k.Hi < long {
			continue
		}
		at := uint64(t.Found[i])
		for t.slot(at).Hi != 0 && t.slot(at).Lo != t.hashes[i] {
			at = t.after(at)
		}
		if s := t.slot(at); s.Hi >= long {
			stored := t.arena.S[s.Hi&^long:]
			for at := range min(len(keys.At(i)), len(stored), 256)/48 + 1 {
				mem.Prefetch(&stored[min(48*at, len(stored)-1)])
			}
		}
	}
}

// probe finds or adds key i of the batch.
func (t *Table) probe(keys *Keys, i int) Entry {
	k := keys.Words[i]
	if k.Hi >= long {
		k = Key{t.hashes[i], long}
	}
	for at := uint64(t.Found[i]); ; at = t.after(at) {
		switch s := t.slot(at); {
		case s.Hi == 0:
			t.n++
			if *s = k; k.Hi >= long {
				s.Hi |= uint64(t.store(keys.At(i)))
			}
			return Entry(at | 1)
		case s.Lo != k.Lo:
		case k.Hi < long:
			if s.Hi == k.Hi {
				return Entry(at)
			}
		case s.Hi >= long && bytes.Equal(s.stored(nil, t.arena.S), keys.At(i)):
			return Entry(at)
		}
	}
}

// store adds a long key to the arena, and returns its offset.
func (t *Table) store(key []byte) int {
	at := len(t.arena.S)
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
	if 4*count <= sparseSlots && int(4*count*t.stride) <= t.spare && t.size > 0 {
		count *= 2
	}
	t.slots, t.warmed = mem.Buffer[uint64]{}, 0
	slots := t.slots.Resize(int(count * words))
	clear(slots) // a fresh page that is read before it is written costs two faults, and stops other cores
	t.base, t.size, t.shift = unsafe.Pointer(&slots[0]), count*t.stride, uint8(bits.LeadingZeros64(count-1))
	switch n := int(count); {
	case n < sparseSlots && 2*int(t.size) <= t.spare:
		t.limit = n/16 + BatchSize
	case n <= denseSlots:
		t.limit = n / 2
	default:
		t.limit = n / 4 * 3
	}
	for rest := old.S; len(rest) > 0; rest = rest[words:] {
		k := Key{rest[0], rest[1]}
		if k.Hi == 0 {
			continue
		}
		hash := k.Lo
		if k.Hi < long {
			hash = t.hash(k)
		}
		at := t.home(hash)
		for t.slot(at).Hi != 0 {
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
		if ahead := t.slot(min(at+32*t.stride, t.size-t.stride)); ahead.Hi >= long {
			stored := t.arena.S[ahead.Hi&^long:]
			mem.Prefetch(&stored[0])
			mem.Prefetch(&stored[min(64, len(stored)-1)])
		}
		if s := t.slot(at); s.Hi != 0 {
			visit(s.stored(&t.buf, t.arena.S), t.Value(Entry(at)))
		}
	}
	if t.n < t.limit/4 && int(t.size) > t.spare {
		t.Free() // it was sized for more keys than now come
	}
	clear(t.slots.S)
	t.arena.Free()
	t.n = 0
}

// Free releases the memory and leaves t empty.
func (t *Table) Free() {
	t.base, t.n, t.limit, t.size, t.warmed = nil, 0, 0, 0, 0
	t.slots.Free()
	t.arena.Free()
}
