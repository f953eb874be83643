package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value/integer"
)

var (
	be = binary.BigEndian
	le = binary.LittleEndian
)

func memory(p unsafe.Pointer, n uintptr) []byte { return unsafe.Slice((*byte)(p), n) }

// view returns b as a string, for as long as b does not change.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// bytesOf returns s as bytes, to be read only.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func setString(p unsafe.Pointer, s string, clone bool) {
	if clone {
		s = strings.Clone(s)
	}
	*(*string)(p) = s
}

func loadInt(p unsafe.Pointer, size uintptr) int64 { return signExtend(integer.Load(p, size), size) }

func signExtend(u uint64, size uintptr) int64 {
	unused := (64 - 8*size) & 63
	return int64(u<<unused) >> unused
}

// quarterHours holds the zones that clocks are really set to, so that a time costs no allocation.
var quarterHours = sync.OnceValue(func() (zones *[129]*time.Location) {
	zones = new([129]*time.Location)
	for i := range zones {
		zones[i] = time.FixedZone("", (i-64)*900)
	}
	return zones
})

// makeTime never uses the local zone, which differs between machines.
func makeTime(sec int64, nsec uint32, offset int) time.Time {
	t := time.Unix(sec, int64(nsec))
	switch {
	case offset == 0:
		return t.UTC()
	case offset%900 == 0 && -64*900 <= offset && offset <= 64*900:
		return t.In(quarterHours()[offset/900+64])
	}
	return t.In(time.FixedZone("", offset))
}

// slice is the memory of any slice.
type slice struct {
	data     unsafe.Pointer
	len, cap int
}

func (n *node) at(p unsafe.Pointer) reflect.Value { return reflect.NewAt(n.typ, p).Elem() }

func (n *node) isNil(p unsafe.Pointer) bool { return n.nilable && *(*unsafe.Pointer)(p) == nil }

// index returns the address of element i of the array at p.
func (n *node) index(p unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(p, uintptr(i)*n.elem.size)
}

func (n *node) alloc() unsafe.Pointer { return reflect.New(n.typ).UnsafePointer() }

// makeSlice stores a new, non-nil slice at p, and returns its elements.
func (n *node) makeSlice(p unsafe.Pointer, length int) unsafe.Pointer {
	s := (*slice)(p)
	if n.elem.typ.Kind() == reflect.String { // the commonest, and quicker without reflect
		*(*[]string)(p) = make([]string, length)
		return s.data
	}
	*s = slice{data: unsafe.Pointer(new(struct{}))}
	n.at(p).Grow(length)
	s.len = length
	return s.data
}

func (n *node) makeMap(p unsafe.Pointer, size int) reflect.Value {
	m := n.at(p)
	m.Set(reflect.MakeMapWithSize(n.typ, size))
	return m
}

// fillMap stores at p a new map of count entries, each made by read.
func (n *node) fillMap(p unsafe.Pointer, count int, read func(key, elem unsafe.Pointer) error) error {
	m, key, elem := n.makeMap(p, count), n.key.alloc(), n.elem.alloc()
	k, e := n.key.at(key), n.elem.at(elem)
	for range count {
		if err := read(key, elem); err != nil {
			return err
		}
		m.SetMapIndex(k, e)
	}
	if m.Len() != count {
		return fmt.Errorf("two keys of a %s are encoded alike, so one entry would be lost", n.typ)
	}
	return nil
}

// appendEntries appends the entries of the map at p, as write encodes them, sorted by their bytes.
func (n *node) appendEntries(dst []byte, p unsafe.Pointer, write func(dst []byte, key, elem unsafe.Pointer) []byte) []byte {
	m, key, elem := n.at(p), n.key.alloc(), n.elem.alloc()
	k, e := n.key.at(key), n.elem.at(elem)
	start, spans := len(dst), make([][2]int, 0, m.Len())
	for it := m.MapRange(); it.Next(); {
		k.SetIterKey(it)
		e.SetIterValue(it)
		from := len(dst)
		dst = write(dst, key, elem)
		spans = append(spans, [2]int{from, len(dst)})
	}
	if len(spans) < 2 {
		return dst
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return bytes.Compare(dst[a[0]:a[1]], dst[b[0]:b[1]]) })
	end := len(dst)
	for _, s := range spans {
		dst = append(dst, dst[s[0]:s[1]]...)
	}
	return append(dst[:start], dst[end:]...)
}

// maxDepth is how many pointers, slices and maps may lie one inside another.
const maxDepth = 10000

var errTooDeep = fmt.Errorf("value is nested more than %d deep", maxDepth)

// A trail follows an encoder into a value. It remembers the place where its depth was last a
// power of two, so it notices a cycle within a few turns, however much each turn writes.
type trail struct {
	depth int
	at    unsafe.Pointer
	via   *node
}

// enter steps through the pointer, slice or map n to what is at p.
func (t trail) enter(n *node, p unsafe.Pointer) trail {
	if t.depth++; t.depth > maxDepth || p == t.at && n == t.via {
		t.fail(n)
	}
	if t.depth&(t.depth-1) == 0 {
		t.at, t.via = p, n
	}
	return t
}

func (t trail) fail(n *node) {
	if t.depth > maxDepth {
		panic(&Error{fmt.Errorf("%s: %w", n.typ, errTooDeep)})
	}
	panic(&Error{fmt.Errorf("%s: value is cyclic; refer to the other parts by an id", n.typ)})
}
