package value

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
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
		*s = slab{t.NewArray(slabLen), slabLen}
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

// NewArray returns the address of n new zero values.
func (t *Type) NewArray(n int) unsafe.Pointer {
	return reflect.MakeSlice(reflect.SliceOf(t.Go), n, n).UnsafePointer()
}

// PointAll sets n pointers to a t, the first at p and each stride bytes after the last, to
// new zero values. These lie side by side, from the address that it returns.
func (t *Type) PointAll(p unsafe.Pointer, stride uintptr, n int) (values unsafe.Pointer) {
	values = t.NewArray(n)
	for i := range n {
		*(*unsafe.Pointer)(unsafe.Add(p, uintptr(i)*stride)) = t.At(values, i)
	}
	return values
}

// New returns the address of a new zero value, which counts towards the limit.
func (h *Heap) New(t *Type) unsafe.Pointer {
	h.used += uint64(t.Size)
	return t.New()
}

// Set parses text into the scalar at p, or into a new one if t is a Pointer.
func (h *Heap) Set(t *Type, p unsafe.Pointer, text string) error {
	if t.Kind == Pointer {
		t, p = t.Elem, h.Point(t, p)
	}
	return t.Misfit(text, t.Parse(p, text))
}

// New returns the address of a new zero value.
func (t *Type) New() unsafe.Pointer { return reflect.New(t.Go).UnsafePointer() }

// Value gives the variable of type t at p.
func (t *Type) Value(p unsafe.Pointer) reflect.Value { return reflect.NewAt(t.Go, p).Elem() }

// IsNil reports whether the value at p is a nil pointer, slice, map or interface.
func (t *Type) IsNil(p unsafe.Pointer) bool { return t.Nilable && *(*unsafe.Pointer)(p) == nil }

// BytesOf gives the bytes of s, which must not be changed.
func BytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// StringOf gives b as a string, for as long as b is not changed.
func StringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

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
		if i >= t.Len {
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
	if t.Kind == Array && n != t.Len {
		return fmt.Errorf("%d elements do not fit the type %s", n, t.Go)
	}
	return nil
}

// Elements gives the start and the length of the Slice or Array at p.
func (t *Type) Elements(p unsafe.Pointer) (base unsafe.Pointer, n int) {
	if t.Kind == Array {
		return p, t.Len
	}
	h := (*sliceHeader)(p)
	return h.data, h.len
}

// MakeSlice stores at p a new Slice that is not nil, and returns its elements.
func (t *Type) MakeSlice(p unsafe.Pointer, length int) unsafe.Pointer {
	s := (*sliceHeader)(p)
	if t.Elem.Kind == String { // the commonest, and quicker without reflect
		*(*[]string)(p) = make([]string, length)
		return s.data
	}
	*s = sliceHeader{data: unsafe.Pointer(&nowhere)}
	t.Value(p).Grow(length)
	s.len = length
	return s.data
}

// Put adds a copy of the value at elem to the Map at p, and reports whether the key is new.
func (h *Heap) Put(t *Type, p, key, elem unsafe.Pointer) bool {
	m := t.Value(p)
	before := m.Len()
	if before%mapGroup == 0 {
		h.used += mapGroup * uint64(t.Key.Size+t.Elem.Size)
	}
	m.SetMapIndex(t.Key.Value(key), t.Elem.Value(elem))
	return m.Len() > before
}

// PutText is Put for a key that is given as text, and must be new.
func (h *Heap) PutText(t *Type, p unsafe.Pointer, text string, elem unsafe.Pointer) error {
	key := t.Key.New()
	err := h.Set(t.Key, key, text)
	if err == nil && !h.Put(t, p, key, elem) {
		return fmt.Errorf("the key %s appears twice", Excerpt(text))
	}
	return err
}

// AppendEntries appends the entries of the Map at p, as write encodes them. They are sorted, so
// that equal maps are written alike: by the text of their keys, or from the view Printed on by
// their bytes. It stops at the first error.
func (t *Type) AppendEntries(dst []byte, p unsafe.Pointer, write func(dst []byte, key, elem unsafe.Pointer) ([]byte, error)) (_ []byte, err error) {
	type span struct{ rank, from, to int } // dst[rank:from] is the key's text, if that is wanted
	m, key, elem := t.Value(p), t.Key.New(), t.Elem.New()
	k, e, byKey := t.Key.Value(key), t.Elem.Value(elem), t.rules.View < Printed
	start, spans := len(dst), make([]span, 0, m.Len())
	for it := m.MapRange(); it.Next(); {
		k.SetIterKey(it)
		e.SetIterValue(it)
		rank := len(dst)
		if byKey {
			if dst, err = t.Key.Append(dst, key); err != nil {
				return dst, err
			}
		}
		from := len(dst)
		if dst, err = write(dst, key, elem); err != nil {
			return dst, err
		}
		spans = append(spans, span{rank, from, len(dst)})
	}
	slices.SortFunc(spans, func(a, b span) int {
		return cmp.Or(bytes.Compare(dst[a.rank:a.from], dst[b.rank:b.from]), bytes.Compare(dst[a.from:a.to], dst[b.from:b.to]))
	})
	end := len(dst)
	for _, s := range spans {
		dst = append(dst, dst[s.from:s.to]...)
	}
	return append(dst[:start], dst[end:]...), nil
}
