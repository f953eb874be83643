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
	pointer reflect.Value // that led to it, if one did
}

// findLoose searches v, whose own tagged fields are the container's to fill if filled
// is set. It keeps out of the pointers in skip, which are someone else's concern.
//
// It reads only what can lead to a tagged struct. Below a lock, where other
// goroutines may be writing, it keeps out of maps, slices and interfaces.
func findLoose(v reflect.Value, filled bool, skip []reflect.Value) (found []loose) {
	const maxDepth = 32
	seen := map[[2]any]bool{}
	var walk func(v, pointer reflect.Value, filled, locked bool, depth int)
	walk = func(v, pointer reflect.Value, filled, locked bool, depth int) {
		if v = concrete(v); !v.IsValid() || depth > maxDepth {
			return
		}
		switch in, k := shapeOf(v.Type()), v.Kind(); {
		case in.leads == nowhere:
		case k == reflect.Pointer:
			if p := [2]any{in, v.UnsafePointer()}; !seen[p] && (depth == 0 || !among(skip, v)) {
				seen[p] = true
				walk(v.Elem(), v, filled, locked, depth+1)
			}
		case k == reflect.Struct:
			if !filled && in.zero(v) != nil {
				found = append(found, loose{in, in.zero(v), pointer})
			}
			locked = locked || in.locked
			for _, f := range in.untagged {
				if !locked || shapeOf(f.Type).leads == toTags {
					walk(v.Field(f.Index[0]), reflect.Value{}, f.Anonymous && f.Type.Kind() != reflect.Interface, locked, depth+1)
				}
			}
		case k == reflect.Map && !locked:
			for items := v.MapRange(); items.Next(); {
				walk(items.Value(), reflect.Value{}, false, false, depth+1)
			}
		case k == reflect.Array || k == reflect.Slice && !locked:
			for i := range v.Len() {
				walk(v.Index(i), reflect.Value{}, false, locked, depth+1)
			}
		}
	}
	walk(v, reflect.Value{}, filled, false, 0)
	return found
}

// zero returns the tagged fields of the struct v that are not set.
func (s *shape) zero(v reflect.Value) (fields []*field) {
	for _, f := range s.fields {
		if at, err := v.FieldByIndexErr(f.index); err != nil || at.IsZero() {
			fields = append(fields, f)
		}
	}
	return fields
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

// fault refuses l if it misses a binding that n sees for it, or if nothing has
// been set in it at all. A field may be rightly zero if its maker was given that type.
func (l loose) fault(holder any, n *node, given []edge) error {
	for _, f := range l.zero {
		one, all, why := n.sees.match(new(entry), f)
		blank := len(l.zero) == len(l.fields) && !f.optional && !n.entry.owner.lenient
		excused := slices.ContainsFunc(given, func(e edge) bool { return e.field.typ == f.typ || e.field.typ == l.typ })
		if (blank || one != nil || all != nil || why != "") && !excused {
			return fmt.Errorf("%s is tagged, but nothing fills the %v in %v: embed it, or bind or provide a *%[2]v and inject that; "+
				"if it is finished, use di.AsIs or tag its field `inject:\"-\"`", f.label, l.typ, holder)
		}
	}
	return nil
}
