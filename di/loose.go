package di

import (
	"fmt"
	"reflect"
	"slices"
)

// A loose struct has tagged fields that are zero, and lies where nothing fills them.
type loose struct {
	*shape
	zero    []*field
	pointer any // that led to it, if one did
}

// A search looks through a value for loose structs.
type search struct {
	skip  []any // pointers that are someone else's concern
	root  any
	seen  map[any]bool
	found []loose
}

// findLoose searches v, whose own tagged fields are the container's to fill if filled is set.
func findLoose(v reflect.Value, filled bool, skip []any) []loose {
	if v = concrete(v); !v.IsValid() || shapeOf(v.Type()).leads == nowhere {
		return nil
	}
	s := search{skip: skip, root: pointerIn(v)}
	s.walk(reflect.Indirect(v), nil, filled, false, 0)
	return s.found
}

// walk reads only what can lead to a tagged struct. Below a lock, where other
// goroutines may be writing, it keeps out of maps, slices and interfaces.
func (s *search) walk(v reflect.Value, pointer any, filled, locked bool, depth int) {
	const maxDepth, shallow = 32, 8 // a shallow search is spared the map
	if v = concrete(v); !v.IsValid() || depth > maxDepth {
		return
	}
	in := shapeOf(v.Type())
	switch k := v.Kind(); {
	case in.leads == nowhere:
	case k == reflect.Pointer:
		p := pointerIn(v)
		if p == s.root || s.seen[p] || slices.Contains(s.skip, p) {
			return
		}
		if depth > shallow {
			if s.seen == nil {
				s.seen = map[any]bool{}
			}
			s.seen[p] = true
		}
		s.walk(v.Elem(), p, filled, locked, depth+1)
	case k == reflect.Struct:
		if !filled {
			s.note(v, pointer)
		}
		locked = locked || in.locked
		for _, f := range in.untagged {
			if !locked || shapeOf(f.Type).leads == toTags {
				s.walk(v.Field(f.Index[0]), nil, f.Anonymous && f.Type.Kind() != reflect.Interface, locked, depth+1)
			}
		}
	case k == reflect.Map && !locked:
		for items := v.MapRange(); items.Next(); {
			s.walk(items.Value(), nil, false, false, depth+1)
		}
	case k == reflect.Array || k == reflect.Slice && !locked:
		for i := range v.Len() {
			s.walk(v.Index(i), nil, false, locked, depth+1)
		}
	}
}

func (s *search) note(v reflect.Value, pointer any) {
	l := loose{shape: shapeOf(v.Type()), pointer: pointer}
	for _, f := range l.fields {
		if at, err := v.FieldByIndexErr(f.index); err != nil || at.IsZero() {
			l.zero = append(l.zero, f)
		}
	}
	if len(l.zero) > 0 {
		s.found = append(s.found, l)
	}
}

// Where the values of a type can lead.
const (
	nowhere = iota
	toInterfaces
	toTags
)

func leads(t reflect.Type, seen map[reflect.Type]bool) (most int) {
	if seen[t] {
		return nowhere
	}
	seen[t] = true
	switch k := t.Kind(); {
	case k == reflect.Interface && t != anyType, k == reflect.Slice && t.Elem() == anyType:
		return toInterfaces // elsewhere an any is taken for data
	case k == reflect.Pointer, k == reflect.Slice, k == reflect.Array, k == reflect.Map:
		return leads(t.Elem(), seen)
	case k == reflect.Struct:
		for f := range t.Fields() {
			if !mentionsInject(f.Tag) {
				most = max(most, leads(f.Type, seen))
			} else if f.Tag.Get("inject") != "-" {
				return toTags
			}
		}
	}
	return most
}

// fault refuses l if it misses a binding that view has for it, or if nothing has
// been set in it at all. A field may be rightly zero if its maker was given that type.
func (l loose) fault(holder any, view *Container, given []reflect.Type) error {
	for _, f := range l.zero {
		found, why := match(view, nil, f)
		blank := len(l.zero) == len(l.fields) && !f.optional && !view.lenient
		if (blank || len(found) > 0 || why != "") && !slices.Contains(given, f.typ) && !slices.Contains(given, l.typ) {
			return fmt.Errorf("%s is tagged, but nothing fills the %v in %v: embed it, or bind or provide a *%[2]v and inject that; "+
				"if it is finished, use di.AsIs or tag its field `inject:\"-\"`", f.label, l.typ, holder)
		}
	}
	return nil
}
