// Package codec turns keys and values into bytes and back, in three forms: packed, for the
// embedded shuffle; wire, for lines in a pipe; and text, for the default output. docs/data.md
// specifies the last two.
//
// A type is examined once and compiled to a flat list of operations at fixed offsets, so a
// record costs no reflection unless it holds a map or a type that marshals itself.
package codec

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
)

// Role says what a type is used as, which decides what it may hold and how it is encoded.
type Role int

const (
	// Key encodings sort as the keys do, and equal keys have equal bytes. They are not self-delimiting.
	Key Role = iota
	// Value encodings are lossless and self-delimiting.
	Value
	// SortedValue encodings are lossless and self-delimiting, and sort as the values do.
	SortedValue

	output // the role of a Text's type
)

// Error is the panic of a codec whose marshaler fails, in either direction, or whose value is
// cyclic or nested more than 10,000 deep. The Parse methods return an error instead.
type Error struct{ Err error }

// Error returns the message of the cause.
func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A shape is a kind of type that is common enough to bypass the list of operations.
type shape uint8

const (
	general    shape = iota
	loneString       // one ascending string
	loneInt          // one ascending signed 8-byte integer
)

// Codec encodes one type in one role. It is immutable, and safe for concurrent use.
type Codec[T any] struct {
	role   Role
	shape  shape
	image  bool // packing is one copy
	isWord bool
	mask   uint64
	size   int
	root   *node
	order  *order // nil for a Value
}

type cacheKey struct {
	typ  reflect.Type
	role Role
}

var cache sync.Map

// compiled returns what build makes of T, and remembers it.
func compiled[T, C any](role Role, build func(reflect.Type) (*C, error)) (*C, error) {
	key := cacheKey{reflect.TypeFor[T](), role}
	if c, ok := cache.Load(key); ok {
		return c.(*C), nil
	}
	built, err := build(key.typ)
	if err != nil {
		return nil, err
	}
	c, _ := cache.LoadOrStore(key, built)
	return c.(*C), nil
}

// New returns the codec of T in a role. Its error names every field that cannot make the trip
// or cannot be ordered.
func New[T any](role Role) (*Codec[T], error) {
	return compiled[T](role, func(g reflect.Type) (*Codec[T], error) {
		tree, err := value.Describe(g, rulesOf(role))
		if err != nil {
			return nil, err
		}
		root := link(tree)
		c := &Codec[T]{role: role, root: root}
		leaves := root.leaves
		if role == Value {
			c.size, c.image = root.packedSize, root.dense
		} else {
			if c.order, err = newOrder(root, role); err != nil {
				return nil, err
			}
			c.size, leaves = c.order.size, c.order.leaves
		}
		if len(leaves) == 1 && leaves[0].size == root.Size {
			c.specialize(&leaves[0])
		}
		return c, nil
	})
}

// specialize chooses the direct paths of a type that is nothing but l.
func (c *Codec[T]) specialize(l *leaf) {
	switch {
	case l.kind == value.String && l.flip == 0:
		c.shape = loneString
	case (l.kind == value.Int || l.kind == value.Uint) && l.size == 8:
		if l.kind == value.Int && l.flip == 0 {
			c.shape = loneInt
		}
		if c.role != Value {
			c.isWord, c.mask = true, l.mask
		}
	}
}

// Pack appends the packed form of *v to dst. It may also write to spare capacity.
func (c *Codec[T]) Pack(dst []byte, v *T) []byte {
	p := unsafe.Pointer(v)
	switch {
	case c.isWord:
		return be.AppendUint64(dst, *(*uint64)(p)^c.mask)
	case c.image && unsafe.Sizeof(*v) == 8:
		return append(dst, (*[8]byte)(p)[:8:8]...)
	case c.image:
		return append(dst, memory(p, unsafe.Sizeof(*v))...)
	case c.role == Value:
		return c.root.pack(dst, p, value.Trail{})
	case c.shape == loneString && c.role == Key:
		return append(dst, *(*string)(p)...)
	}
	return c.order.pack(dst, p)
}

// Packer returns Pack for a Key, for code that has no type parameters.
func (c *Codec[T]) Packer() func(dst []byte, v unsafe.Pointer) []byte { return c.order.pack }

// Ranks returns, if T is a SortedValue made of one 8-byte number, functions that turn the
// bits of such values into unsigned integers that sort as they do, and back.
func (c *Codec[T]) Ranks() (pack, unpack func([]uint64)) {
	if c.role != SortedValue || c.root.Size != 8 || len(c.order.leaves) != 1 {
		return nil, nil
	}
	return c.order.ranks()
}

// Unpack overwrites *v with the first packed value of src, which must come from Pack, and returns
// the rest. Nothing in *v refers to src. A Key takes all of src.
func (c *Codec[T]) Unpack(src []byte, v *T) (rest []byte) {
	return src[len(src)-len(c.unpack(value.StringOf(src), v, true)):]
}

// UnpackString is like Unpack, but strings in *v may be substrings of src.
func (c *Codec[T]) UnpackString(src string, v *T) (rest string) {
	return c.unpack(src, v, false)
}

func (c *Codec[T]) unpack(src string, v *T, clone bool) string {
	p := unsafe.Pointer(v)
	switch {
	case c.isWord:
		*(*uint64)(p) = be.Uint64(value.BytesOf(src)) ^ c.mask
		return src[8:]
	case c.Raw():
		copy(memory(p, unsafe.Sizeof(*v)), src[:unsafe.Sizeof(*v)])
		return src[unsafe.Sizeof(*v):]
	case c.role == Value:
		return c.root.unpack(src, p, clone)
	}
	return c.order.unpack(src, p, clone)
}

// Skip returns the length of the first packed value of src. For a Key that is all of src.
func (c *Codec[T]) Skip(src []byte) int {
	switch {
	case c.size >= 0:
		return c.size
	case c.role == Value:
		return len(src) - len(c.root.skip(value.StringOf(src)))
	case c.role == SortedValue:
		return c.order.skip(value.StringOf(src))
	}
	return len(src)
}

// Size returns the length of every packed value, or -1 if it varies.
func (c *Codec[T]) Size() int { return c.size }

// Raw reports whether the role is Value and the packed form is T's memory, which holds no
// pointers. Pack writes padding as zeros, and Unpack accepts any.
func (c *Codec[T]) Raw() bool { return c.role == Value && c.root.raw }

// IsString reports whether T is a string type with no marshaler. As a Key, its packed form is
// then just its bytes.
func (c *Codec[T]) IsString() bool { return c.root.kind == value.String && !c.root.Marshals }

// Word reports whether T is a Key or SortedValue made of one 8-byte integer, whose packed form is
// its bits XOR mask, big-endian.
func (c *Codec[T]) Word() (mask uint64, ok bool) { return c.mask, c.isWord }
