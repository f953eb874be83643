package parquet

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/format/parquet/column"
	"github.com/sluice/sluice/internal/value"
)

// table is the values of a column in a form that only has to be copied to its field. Those of a
// dictionary are thus converted once, rather than for each row.
type table struct {
	column.Values
	times      []time.Time
	dictionary int  // that it was made from, as in [column.Batch]
	faulty     bool // whether the field cannot hold one of them
}

// copyable reports whether records can share a value of the type, since it has no pointer
// through which it could be changed.
func copyable(t *value.Type) bool {
	return t.Kind <= value.Time || t.Kind == value.Decimal && (t.Go.Kind() <= reflect.Float64 || t.Go.Kind() == reflect.String)
}

// load makes the table fit the batch, and reports whether it can be used.
func (t *table) load(f *plan, from *column.Batch) bool {
	switch {
	case f.scalar.plain:
		t.Values = from.Values
		return true
	case !copyable(f.to):
		return false
	case from.Dictionary != 0 && from.Dictionary == t.dictionary:
		return !t.faulty
	}
	n := len(from.Index)
	if t.dictionary = from.Dictionary; t.dictionary != 0 {
		n = from.Len()
	}
	var first unsafe.Pointer
	stride := f.to.Size
	switch {
	case f.to.Kind == value.Time:
		first = unsafe.Pointer(unsafe.SliceData(column.Resize(&t.times, n)))
	case f.to.Go.Kind() == reflect.String:
		first = unsafe.Pointer(unsafe.SliceData(column.Resize(&t.Strings, n)))
	default:
		first, stride = unsafe.Pointer(unsafe.SliceData(column.Resize(&t.Words, n))), 8
	}
	for i := range n {
		if t.faulty = f.scalar.set(unsafe.Add(first, uintptr(i)*stride), &from.Values, int32(i)) != nil; t.faulty {
			return false
		}
	}
	if f.to.Size < 8 {
		for i := range t.Words {
			t.Words[i] = value.Load(unsafe.Pointer(&t.Words[i]), f.to.Size)
		}
	}
	return true
}

// store copies the values that index names to fields of the type to, stride bytes apart.
func (t *table) store(first unsafe.Pointer, stride uintptr, to *value.Type, index []int32) {
	switch {
	case to.Kind == value.Time:
		gather(first, stride, index, t.times)
	case to.Go.Kind() == reflect.String:
		gather(first, stride, index, t.Strings)
	case to.Size == 8:
		gather(first, stride, index, t.Words)
	case to.Size == 4:
		for i, k := range index {
			*(*uint32)(unsafe.Add(first, uintptr(i)*stride)) = uint32(t.Words[k])
		}
	default:
		for i, k := range index {
			value.Store(unsafe.Add(first, uintptr(i)*stride), to.Size, t.Words[k])
		}
	}
}

// gather checks no bounds, since [column.Reader] has checked each index.
func gather[V any](first unsafe.Pointer, stride uintptr, index []int32, values []V) {
	from, at := unsafe.Pointer(unsafe.SliceData(values)), uintptr(0)
	size := unsafe.Sizeof(values[0])
	i := 0
	for ; i+4 <= len(index); i, at = i+4, at+4*stride {
		k, to := (*[4]uint32)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(index)), 4*i)), unsafe.Add(first, at)
		a, b := *(*V)(unsafe.Add(from, uintptr(k[0])*size)), *(*V)(unsafe.Add(from, uintptr(k[1])*size))
		*(*V)(to), *(*V)(unsafe.Add(to, stride)) = a, b
		to = unsafe.Add(to, 2*stride)
		a, b = *(*V)(unsafe.Add(from, uintptr(k[2])*size)), *(*V)(unsafe.Add(from, uintptr(k[3])*size))
		*(*V)(to), *(*V)(unsafe.Add(to, stride)) = a, b
	}
	for ; i < len(index); i, at = i+1, at+stride {
		*(*V)(unsafe.Add(first, at)) = values[index[i]]
	}
}

// storePointers is store for a field that is a pointer, and nil where the level is below def.
func (t *table) storePointers(first unsafe.Pointer, stride uintptr, to *value.Type, from *column.Batch, def int32) {
	if from.Defs == nil {
		t.store(to.PointAll(first, stride, len(from.Index)), to.Size, to, from.Index)
		return
	}
	values, size, at := to.NewArray(len(from.Index)), to.Size, uintptr(0)
	t.store(values, size, to, from.Index)
	for i, level := range from.Defs {
		var p unsafe.Pointer
		if level == def {
			p, at = unsafe.Add(values, at), at+size
		}
		*(*unsafe.Pointer)(unsafe.Add(first, uintptr(i)*stride)) = p
	}
}
