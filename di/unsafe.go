package di

import (
	"reflect"
	"unsafe"
)

// addr is the address of a variable whose type its holder knows. Going by
// address is what reaches unexported fields, and what keeps reflect out of a
// warm Inject.
type addr = unsafe.Pointer

func offset(p addr, n uintptr) addr { return unsafe.Add(p, n) }

// typeID returns a number that no other type has. Types are never freed or moved.
func typeID(t reflect.Type) uint64 {
	return uint64(uintptr((*[2]addr)(addr(&t))[1]))
}

// A layout names a plain type that is laid out as a field's is, pointers
// included, so that copying one as the other keeps the collector's barriers.
type layout uint8

const (
	likeNothing layout = iota
	likePointer
	likeInterface
	likeString
	likeSlice
	likeUint8
	likeUint32
	likeUint64
)

func layoutOf(t reflect.Type) layout {
	switch t.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return likePointer
	case reflect.Interface:
		return likeInterface
	case reflect.String:
		return likeString
	case reflect.Slice:
		return likeSlice
	case reflect.Struct, reflect.Array, reflect.Complex64:
		return likeNothing
	}
	switch t.Size() {
	case 1:
		return likeUint8
	case 4:
		return likeUint32
	case 8:
		return likeUint64
	}
	return likeNothing
}

// store copies to each field of the struct at base the value, of that field's
// own type, at the same index of from. A nil there leaves the field alone.
func store(base addr, fields []field, from []addr) {
	for i, src := range from[:len(fields)] {
		if src == nil {
			continue
		}
		f := &fields[i]
		switch dst := offset(base, f.offset); f.layout {
		case likePointer:
			*(*addr)(dst) = *(*addr)(src)
		case likeInterface:
			*(*any)(dst) = *(*any)(src)
		case likeString:
			*(*string)(dst) = *(*string)(src)
		case likeSlice:
			*(*[]byte)(dst) = *(*[]byte)(src)
		case likeUint8:
			*(*uint8)(dst) = *(*uint8)(src)
		case likeUint32:
			*(*uint32)(dst) = *(*uint32)(src)
		case likeUint64:
			*(*uint64)(dst) = *(*uint64)(src)
		default:
			variable(f.typ, dst).Set(variable(f.typ, src))
		}
	}
}

// variable returns the variable of type t at p, which can be set even if it is
// an unexported field.
func variable(t reflect.Type, p addr) reflect.Value { return reflect.NewAt(t, p).Elem() }

// pointerAt returns the pointer variable at p.
func pointerAt(p addr) *addr { return (*addr)(p) }
