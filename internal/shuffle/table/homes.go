package table

import (
	"math/bits"
	"unsafe"
)

// The loops here run for every key. They call nothing, and copy what they
// need of the table, so that it stays in registers.

// A hasher gives keys their home slots.
type hasher struct {
	seed   Key
	shift  uint8  // of a hash, to give the number of its home slot
	stride uint64 // bytes of a slot
}

func (h hasher) hash(k Key) uint64 {
	hi, lo := bits.Mul64(k.Lo^h.seed.Lo, k.Hi^h.seed.Hi)
	return (hi ^ lo) * 0x9E3779B97F4A7C15
}

// home returns the offset of the slot where the search for a hash starts.
func (h hasher) home(hash uint64) uint64 { return hash >> (h.shift & 63) * h.stride }

// findHomes sets found to the home slots of keys, as if all were short.
//
//go:noinline
func (h hasher) findHomes(keys []Key, found []Entry) {
	found = found[:len(keys)]
	for i, k := range keys {
		found[i] = Entry(h.home(h.hash(k)))
	}
}

// apart is 0 if the slot has the words of k.
func apart(base unsafe.Pointer, at Entry, k Key) uint64 {
	s := (*Key)(unsafe.Add(base, at))
	return (s.Lo ^ k.Lo) | (s.Hi ^ k.Hi)
}

// notAtHome lists the keys that Found does not lead to. Which they are cannot be
// predicted, so it has no branch.
//
//go:noinline
func (t *Table) notAtHome(keys []Key) []uint8 {
	var count uint64
	base, found := t.base, t.Found[:len(keys)]
	for i, k := range keys {
		t.away[uint8(count)] = uint8(i)
		_, differs := bits.Sub64(0, apart(base, found[i], k), 0)
		count += differs
	}
	return t.away[:count]
}

// findAtHome finds short keys while they are in their home slots, and returns how many were.
//
//go:noinline
func (t *Table) findAtHome(keys []Key, found []Entry) int {
	h, base := t.hasher, t.base
	found = found[:len(keys)]
	for i, k := range keys {
		at := Entry(h.home(h.hash(k)))
		if found[i] = at; apart(base, at, k) != 0 {
			return i
		}
	}
	return len(keys)
}
