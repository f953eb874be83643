package di

import (
	"reflect"
	"unsafe"
)

// fill sets the fields of the struct at base from variables of their own types, one
// for each. A nil leaves the field alone. Going by address reaches unexported
// fields, and copying the common kinds directly is several times faster than reflect.
func (s *shape) fill(base unsafe.Pointer, from []unsafe.Pointer) {
	for i, f := range s.fields {
		var dst unsafe.Pointer
		if f.indirect {
			dst = locate(reflect.NewAt(s.typ, base), f.index)
		} else {
			dst = unsafe.Add(base, f.offset)
		}
		switch src := from[i]; {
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
		if e.via == nil {
			continue
		}
		v := e.yield()
		if !v.CanAddr() || v.Type() != e.field.typ {
			v = variable(e.field.typ, v)
		}
		from[i] = unsafe.Pointer(v.UnsafeAddr())
	}
	return from
}

// locate returns the address of a field, and allocates the nil pointers on the way.
func locate(v reflect.Value, index []int) unsafe.Pointer {
	for _, i := range index {
		if v.Kind() == reflect.Pointer && v.IsNil() {
			settable(v).Set(reflect.New(v.Type().Elem()))
		}
		v = reflect.Indirect(v).Field(i)
	}
	return v.Addr().UnsafePointer()
}

// clone copies the struct that p points to, so that filling the copy leaves it alone.
func (s *shape) clone(p reflect.Value) reflect.Value {
	v := variable(s.typ, p.Elem())
	for _, index := range s.embeds {
		if f, err := v.FieldByIndexErr(index); err == nil && !f.IsNil() {
			settable(f).Set(variable(f.Type().Elem(), settable(f).Elem()).Addr())
		}
	}
	return v.Addr()
}

// settable lifts reflect's guard from an addressable, unexported field.
func settable(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
}

// variable returns a new variable of type t that holds v, or zero if v is invalid.
func variable(t reflect.Type, v reflect.Value) reflect.Value {
	p := reflect.New(t).Elem()
	if v.IsValid() {
		p.Set(v)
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

// pointerIn returns the pointer that v is or holds, if that identifies a variable,
// as a nil pointer or one to a variable of no size does not.
func pointerIn(v reflect.Value) any {
	if v = concrete(v); v.Kind() != reflect.Pointer || v.IsNil() || v.Type().Elem().Size() == 0 {
		return nil
	}
	return reflect.NewAt(v.Type().Elem(), v.UnsafePointer()).Interface()
}

func isStructPointer(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct
}

func canBeNil(t reflect.Type) bool {
	k := t.Kind()
	return k == reflect.Pointer || k == reflect.Interface || k == reflect.Slice || k == reflect.Map || k == reflect.Chan || k == reflect.Func
}
