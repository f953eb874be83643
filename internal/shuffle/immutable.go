package shuffle

import (
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/table"
)

// maxImmutable is the size of the largest value that is queued as it is.
const maxImmutable = 256

// immutable queues values that refer to nothing that can change, only to strings
// and time zones. Assigning one captures it, so Combine needs no codec.
type immutable[V any] struct {
	values [table.BatchSize]V
	stringOffsets
}

// stringOffsets holds the offsets of a type's strings.
type stringOffsets []uintptr

// newImmutable returns nil if V is not such a type.
func newImmutable[V any]() *immutable[V] {
	var offsets stringOffsets
	if t := reflect.TypeFor[V](); t.Size() > maxImmutable || !offsets.find(t, 0) {
		return nil
	}
	return &immutable[V]{stringOffsets: offsets}
}

func (x *stringOffsets) find(t reflect.Type, at uintptr) (immutable bool) {
	immutable = true
	switch kind := t.Kind(); {
	case kind == reflect.String:
		*x = append(*x, at)
	case t == reflect.TypeFor[time.Time](), t.Size() == 0:
	case kind == reflect.Struct:
		for f := range t.Fields() {
			immutable = immutable && x.find(f.Type, at+f.Offset)
		}
	case kind == reflect.Array:
		for i := range uintptr(t.Len()) {
			immutable = immutable && x.find(t.Elem(), at+i*t.Elem().Size())
		}
	default:
		return kind <= reflect.Complex128
	}
	return immutable
}

// size returns the total length of the strings of the value at p.
func (x stringOffsets) size(p unsafe.Pointer) (n int) {
	for _, at := range x {
		n += len(*(*string)(unsafe.Add(p, at)))
	}
	return n
}

// own copies the strings of the value at p that are not those of the value at
// was, since they may lie in a block of input. It returns how much they grew.
func (x stringOffsets) own(p, was unsafe.Pointer) (growth int) {
	for _, at := range x {
		s, old := (*string)(unsafe.Add(p, at)), *(*string)(unsafe.Add(was, at))
		if len(*s) != len(old) || unsafe.StringData(*s) != unsafe.StringData(old) {
			*s, growth = strings.Clone(*s), growth+len(*s)-len(old)
		}
	}
	return growth
}

// addImmutable combines the values of the queue into their boxes. *combining is the
// index of the one being combined, for the message of a panic.
func (f *combineTable[K, V]) addImmutable(boxes []int, combining *int) {
	in, queued, n := f.in, f.in.immutable, len(boxes)
	combine, was := in.cfg.Combine, &in.value
	f.combined, f.packedIn = f.combined+n, f.packedIn+in.held+n*int(unsafe.Sizeof(*was))
	for i, index := range boxes {
		var b *box[V]
		if index == len(f.boxes) {
			f.boxes = append(f.boxes, box[V]{value: queued.values[i]})
			b, *was = &f.boxes[len(f.boxes)-1], *new(V)
		} else {
			b, *combining = &f.boxes[index], i
			*was = b.value
			b.value = combine(b.value, queued.values[i])
		}
		f.weight += queued.own(unsafe.Pointer(&b.value), unsafe.Pointer(was))
	}
	*combining, in.held = -1, 0
	clear(queued.values[:n])
}
