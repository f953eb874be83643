// Package table is an open-addressed hash table from byte strings to small
// values. It looks keys up a batch at a time, so that their cache misses overlap.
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
	minSlots = 4 * BatchSize
	// A table of up to cachedSlots is kept sparse, for fewer mispredicted probes.
	cachedSlots = 1 << 14
)

// A slot is empty if its key's hi is 0. A long key's lo is its hash.
type slot[T any] struct {
	value T
	key   Key
}

// Table maps keys to values of T, which must hold no pointers. The zero value is
// empty. A table that has been used must be freed.
type Table[T any] struct {
	// Found holds the results of the last Find.
	Found [BatchSize]*T

	slots    mem.Buffer[slot[T]]
	arena    mem.Buffer[byte]
	n, limit int
	shift    uint // of a hash, to give its home slot
	seed     Key
	longSeed maphash.Seed
	touched  uint64 // keeps loads that only warm the cache from being optimised away
}

// Len returns the number of keys.
func (t *Table[T]) Len() int { return t.n }

// KeyBytes returns an upper bound of the total length of the keys.
func (t *Table[T]) KeyBytes() int { return t.n*maxShort + len(t.arena.S) }

// Size returns the bytes that t will occupy once it has room for another batch.
func (t *Table[T]) Size() int {
	n := len(t.slots.S)
	if t.n+BatchSize > t.limit {
		n *= 2
	}
	return n*int(unsafe.Sizeof(slot[T]{})) + len(t.arena.S)
}

func (k Key) hash(seed Key) uint64 {
	hi, lo := bits.Mul64(k.lo^seed.lo, k.hi^seed.hi)
	return (hi ^ lo) * 0x9E3779B97F4A7C15
}

// Find points Found[i] at the value of b.Keys[i], for i below n, until t is next
// changed. It adds missing keys with zero values, and returns a bit for each.
func (t *Table[T]) Find(b *Batch, n int) (added uint64) {
	for t.n+n > t.limit {
		t.grow()
	}
	slots, seed, shift := t.slots.S, t.seed, t.shift&63
	var homes [BatchSize]uint32
	var touched uint64
	keys := b.Keys[:n]
	for i := range keys {
		k := &keys[i]
		h := k.hash(seed)
		if k.hi >= long {
			h = maphash.Bytes(t.longSeed, b.Bytes(i))
			k.lo = h
		}
		homes[i] = uint32(h >> shift)
	}
	if len(slots) > cachedSlots {
		for _, home := range homes[:n] {
			s := &slots[home]
			touched += s.key.hi + uint64(*(*byte)(unsafe.Pointer(s)))
		}
		t.touched = touched
	}
	for i, k := range keys {
		s := &slots[homes[i]]
		if s.key != k || k.hi >= long {
			var fresh uint64
			s, fresh = t.probe(b, k, int(homes[i]))
			added |= fresh << (i & 63)
		}
		t.Found[i] = &s.value
	}
	return added
}

// probe finds or adds a key of b, starting at slot i. It returns 1 if it added it.
func (t *Table[T]) probe(b *Batch, k Key, i int) (*slot[T], uint64) {
	for slots := t.slots.S; ; i = (i + 1) & (len(slots) - 1) {
		s := &slots[i]
		switch {
		case s.key.hi == 0:
			t.n++
			if s.key = k; k.hi >= long {
				s.key.hi = long | uint64(len(t.arena.S))
				staged := b.arena[k.hi&^long:]
				t.arena.Append(staged[:4+binary.LittleEndian.Uint32(staged)])
			}
			return s, 1
		case s.key.lo != k.lo:
		case k.hi < long:
			if s.key.hi == k.hi {
				return s, 0
			}
		case s.key.hi >= long && bytes.Equal(s.key.bytes(nil, t.arena.S), k.bytes(nil, b.arena)):
			return s, 0
		}
	}
}

func (t *Table[T]) grow() {
	old := t.slots
	defer old.Free()
	if len(old.S) == 0 {
		t.seed, t.longSeed = Key{rand.Uint64(), rand.Uint64()}, maphash.MakeSeed()
	}
	t.slots = mem.Buffer[slot[T]]{}
	slots := t.slots.Resize(max(2*len(old.S), minSlots))
	t.shift = uint(bits.LeadingZeros64(uint64(len(slots) - 1)))
	if t.limit = len(slots) / 2; len(slots) <= cachedSlots {
		t.limit = len(slots)/8 + BatchSize
	}
	for j := range old.S {
		s := &old.S[j]
		if s.key.hi == 0 {
			continue
		}
		h := s.key.lo
		if s.key.hi < long {
			h = s.key.hash(t.seed)
		}
		i := int(h >> t.shift)
		for slots[i].key.hi != 0 {
			i = (i + 1) & (len(slots) - 1)
		}
		slots[i] = *s
	}
}

// Drain passes every entry to visit, in no order, and leaves t empty. The
// arguments are valid during the call.
func (t *Table[T]) Drain(visit func(key []byte, value *T)) {
	var buf [16]byte
	for i := range t.slots.S {
		if s := &t.slots.S[i]; s.key.hi != 0 {
			visit(s.key.bytes(&buf, t.arena.S), &s.value)
			*s = slot[T]{}
		}
	}
	if t.n < t.limit/4 {
		t.Free() // it was sized for more keys than now come
	}
	t.arena.Free()
	t.n = 0
}

// Free releases the memory and leaves t empty.
func (t *Table[T]) Free() {
	t.slots.Free()
	t.arena.Free()
	*t = Table[T]{}
}
