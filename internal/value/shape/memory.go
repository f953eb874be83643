package shape

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// Heap makes the values behind a decoder's pointers and slices. Small ones are
// allocated many at a time, so that a nullable column or a short list costs little.
// It also counts them, since a few bytes of a file can ask for a great many.
type Heap struct {
	slabs []slab // by type ID
	used  uint64 // by this record
}

// MaxDecoded is how many bytes the pointers, slices and maps of one record may take.
const MaxDecoded = 256 << 20

// ErrTooLarge refuses a record past [MaxDecoded].
var ErrTooLarge = fmt.Errorf("the decoded record is larger than the limit of %d MiB", MaxDecoded>>20)

// Reset starts the count of a new record.
func (h *Heap) Reset() { h.used = 0 }

// Fits reports whether the record is within the limit, with count more values of type t.
func (h *Heap) Fits(count uint64, t *Type) bool {
	return h.used+min(count, MaxDecoded+1)*uint64(t.Size) <= MaxDecoded
}

type slab struct {
	base unsafe.Pointer
	left int
}

const (
	slabLen    = 128
	mapHeader  = 48
	mapGroup   = 8  // the entries that a map makes room for at once
	shortSlice = 16 // a slice that outgrows this moves out of its slab
)

// NewHeap makes a heap for the types of the tree, for one goroutine.
func (tree *Tree) NewHeap() Heap { return Heap{slabs: make([]slab, len(tree.Types))} }

// take gives the next value in the slab of t, or in a new one if that has not room
// for so many. t must be a kind up to Time: nothing else is taken while one is read.
func (h *Heap) take(t *Type, room int) unsafe.Pointer {
	s := &h.slabs[t.ID]
	if s.left < room {
		*s = slab{reflect.MakeSlice(reflect.SliceOf(t.Go), slabLen, slabLen).UnsafePointer(), slabLen}
	}
	s.left--
	return t.At(s.base, slabLen-1-s.left)
}

// Point sets the Pointer at p to a new zero value, and returns its address.
func (h *Heap) Point(t *Type, p unsafe.Pointer) unsafe.Pointer {
	target := (*unsafe.Pointer)(p)
	if h.used += uint64(t.Elem.Size); t.Elem.Kind <= Time {
		*target = h.take(t.Elem, 1)
	} else {
		*target = t.Elem.New()
	}
	return *target
}

// New returns the address of a new zero value, which counts towards the limit.
func (h *Heap) New(t *Type) unsafe.Pointer {
	h.used += uint64(t.Size)
	return t.New()
}

// New returns the address of a new zero value.
func (t *Type) New() unsafe.Pointer { return reflect.New(t.Go).UnsafePointer() }

// At returns the address of the ith of the values of type t that start at base.
func (t *Type) At(base unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(base, uintptr(i)*t.Size)
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

var nowhere uint64

// Empty sets the Slice or Map at p to one that is empty but not nil.
func (h *Heap) Empty(t *Type, p unsafe.Pointer) {
	if t.Kind == Map {
		h.used += mapHeader
		t.Value(p).Set(reflect.MakeMap(t.Go))
	} else {
		*(*sliceHeader)(p) = sliceHeader{data: unsafe.Pointer(&nowhere)}
	}
}

// Next returns the address for element i of the Slice or Array at p, which has
// been given i so far. A Slice grows by one zero value; a full Array gives nil.
func (h *Heap) Next(t *Type, p unsafe.Pointer, i int) unsafe.Pointer {
	if t.Kind == Array {
		if i >= t.Go.Len() {
			return nil
		}
		return t.Elem.At(p, i)
	}
	s := (*sliceHeader)(p)
	switch h.used += uint64(t.Elem.Size); {
	case t.Elem.Kind <= Time && i < shortSlice:
		// With no spare capacity, an append cannot reach a neighbour.
		if s.cap = i + 1; i == 0 {
			s.data = h.take(t.Elem, shortSlice)
		} else {
			h.take(t.Elem, 1)
		}
	case s.len == s.cap:
		t.Value(p).Grow(max(1, min(max(s.len, 4), (MaxDecoded/2)/int(1+t.Elem.Size))))
	}
	s.len++
	return t.Elem.At(s.data, i)
}

// CheckLen returns an error if t is an Array whose length is not n.
func (t *Type) CheckLen(n int) error {
	if t.Kind == Array && n != t.Go.Len() {
		return fmt.Errorf("%d elements do not fit the type %s", n, t.Go)
	}
	return nil
}

// Elements gives the start and the length of the Slice or Array at p.
func (t *Type) Elements(p unsafe.Pointer) (base unsafe.Pointer, n int) {
	if t.Kind == Array {
		return p, t.Go.Len()
	}
	h := (*sliceHeader)(p)
	return h.data, h.len
}

// Put adds a copy of the value at elem to the Map at p, under a key that is new.
func (h *Heap) Put(t *Type, p unsafe.Pointer, key string, elem unsafe.Pointer) error {
	k := t.Key.New()
	if err := t.Key.Parse(k, key); err != nil {
		return err
	}
	m := t.Value(p)
	before := m.Len()
	if before%mapGroup == 0 {
		h.used += mapGroup * uint64(t.Key.Size+t.Elem.Size)
	}
	if m.SetMapIndex(t.Key.Value(k), t.Elem.Value(elem)); m.Len() == before {
		return fmt.Errorf("the key %.40q appears twice", key)
	}
	return nil
}

// Entry is a key of a Map, as text, and the address of a copy of its value.
type Entry struct {
	Key   string
	Value unsafe.Pointer
}

// Entries lists the Map at p by key, so that equal maps are written alike.
func (t *Type) Entries(p unsafe.Pointer) ([]Entry, error) {
	m := t.Value(p)
	entries := make([]Entry, 0, m.Len())
	values := reflect.MakeSlice(reflect.SliceOf(t.Elem.Go), m.Len(), m.Len()).UnsafePointer()
	key := t.Key.New()
	var keys []byte
	for iter := m.MapRange(); iter.Next(); {
		value, from := t.Elem.At(values, len(entries)), len(keys)
		t.Key.Value(key).SetIterKey(iter)
		t.Elem.Value(value).SetIterValue(iter)
		var err error
		if keys, err = t.Key.Format(keys, key); err != nil {
			return nil, err
		}
		entries = append(entries, Entry{Freeze(keys[from:]), value})
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	return entries, nil
}
