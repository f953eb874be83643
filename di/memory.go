package di

import (
	"reflect"
	"slices"
	"unsafe"
)

// fill sets the fields of the struct at base from variables of their own types, one
// for each. A nil leaves the field alone. Going by address reaches unexported
// fields, and copying the common kinds directly is several times faster than reflect.
func (s *shape) fill(base unsafe.Pointer, from []unsafe.Pointer) {
	for i, f := range s.fields {
		switch dst, src := f.in(base, false), from[i]; {
		case src == nil:
		case f.kind == reflect.Pointer:
			*(*unsafe.Pointer)(dst) = *(*unsafe.Pointer)(src)
		case f.kind == reflect.Interface:
			*(*any)(dst) = *(*any)(src)
		case f.kind == reflect.String:
			*(*string)(dst) = *(*string)(src)
		default:
			reflect.NewAt(f.typ, dst).Elem().Set(reflect.NewAt(f.typ, src).Elem())
		}
	}
}

// sources gives what fill takes for the fields of edges that have been built.
func sources(edges []edge) []unsafe.Pointer {
	from := make([]unsafe.Pointer, len(edges))
	for i, e := range edges {
		if v := e.yield(); v.CanAddr() && v.Type() == e.field.typ {
			from[i] = unsafe.Pointer(v.UnsafeAddr())
		} else if e.via != nil {
			from[i] = copyOf(e.field.typ, v).UnsafePointer()
		}
	}
	return from
}

// in returns f's address in the struct at base, and allocates the nil embedded
// pointers on the way. With unshare, it points the others at copies.
func (f *field) in(base unsafe.Pointer, unshare bool) unsafe.Pointer {
	if f.behind != nil {
		p, t := (*unsafe.Pointer)(f.behind.in(base, unshare)), f.behind.typ.Elem()
		if *p == nil || unshare {
			*p = copyOf(t, reflect.NewAt(t, *p).Elem()).UnsafePointer()
		}
		base = *p
	}
	return unsafe.Add(base, f.offset)
}

// clone copies the struct that p points to, so that filling the copy leaves it alone.
func (s *shape) clone(p reflect.Value) reflect.Value {
	p = copyOf(s.typ, p.Elem())
	for _, f := range s.fields {
		f.in(p.UnsafePointer(), true)
	}
	return p
}

// copyOf returns a pointer to a new t that holds v, or zero if v is invalid.
func copyOf(t reflect.Type, v reflect.Value) reflect.Value {
	p := reflect.New(t)
	if v.IsValid() {
		p.Elem().Set(v)
	}
	return p
}

// concrete returns what v holds if it is an interface, and otherwise v.
func concrete(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}

// identifies reports whether v is a pointer that stands for one variable, as a nil
// pointer or one to a variable of no size does not.
func identifies(v reflect.Value) bool {
	return v.Kind() == reflect.Pointer && !v.IsNil() && v.Type().Elem().Size() > 0
}

// same reports whether a and b are, or hold, one value. Of a type that == does not take, any two may be.
func same(a, b reflect.Value) bool {
	a, b = concrete(a), concrete(b)
	return a.IsValid() && b.IsValid() && a.Type() == b.Type() && (!a.Comparable() || a.Equal(b))
}

func among(all []reflect.Value, v reflect.Value) bool {
	return slices.ContainsFunc(all, func(o reflect.Value) bool { return same(o, v) })
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
