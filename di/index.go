package di

import (
	"reflect"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// An index finds bindings by key. It is a hash trie threaded through the
// entries themselves: unlike a map it allocates nothing, and as it only grows,
// readers need no lock.
type index struct{ root atomic.Pointer[entry] }

// find returns the entry with this key and name, or nil.
func (x *index) find(key uint64, name string) *entry {
	e, _ := x.seek(key, name)
	return e
}

// insert adds e, unless its name or type is taken: then it returns the holder.
// Calls must not overlap.
func (x *index) insert(e *entry) *entry {
	holder, slot := x.seek(e.key, e.name)
	if holder == nil {
		slot.Store(e)
	}
	return holder
}

func (x *index) seek(key uint64, name string) (*entry, *atomic.Pointer[entry]) {
	slot := &x.root
	for path := key; ; path <<= 2 {
		e := slot.Load()
		if e == nil || e.key == key && (name == "" || strings.EqualFold(e.name, name)) {
			return e, slot
		}
		slot = &e.below[path>>62]
	}
}

// spread is odd, so multiplying by it mixes the high bits and loses nothing.
const spread = 0x9E3779B97F4A7C15

// typeKey is different for every type.
func typeKey(t reflect.Type) uint64 { return typeID(t) * spread }

// nameKey is the same for names that strings.EqualFold holds equal.
func nameKey(name string) (key uint64) {
	for _, r := range name {
		if r >= utf8.RuneSelf {
			r = leastFold(r)
		} else if 'a' <= r && r <= 'z' {
			r -= 'a' - 'A'
		}
		key = (key + uint64(r)) * spread
	}
	return key
}

func leastFold(r rune) rune {
	least := r
	for f := unicode.SimpleFold(r); f != r; f = unicode.SimpleFold(f) {
		least = min(least, f)
	}
	return least
}
