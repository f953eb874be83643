package di

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A field is one thing to be filled: a tagged field of a struct, a
// constructor's parameter, or the result of Get.
type field struct {
	label   string // Type.Field
	typ     reflect.Type
	kind    reflect.Kind
	name    string // "" if it is found by type alone
	nameKey any
	mistake string // what is wrong with the tag

	tagNamed      bool // name comes from the tag, so the type is no fallback
	optional, all bool

	index  []int
	behind *field  // the innermost embedded pointer that it lies behind, if any
	offset uintptr // from where that points, or else from the start of the struct
}

// A shape is all that the container needs to know of a type. It is worked out once.
type shape struct {
	typ    reflect.Type
	fields []*field // the tagged ones of a struct
	params []*shape // of a function

	leads    int                   // where its values can lead a search for loose structs
	untagged []reflect.StructField // the fields that lead somewhere
	closable []reflect.StructField // the fields that have a Close method
	locked   bool                  // it has a field from sync or sync/atomic
}

var shapes sync.Map // by type, for the life of the process

func shapeOf(t reflect.Type) *shape {
	s, ok := shapes.Load(t)
	if !ok {
		s, _ = shapes.LoadOrStore(t, newShape(t))
	}
	return s.(*shape)
}

func newShape(t reflect.Type) *shape {
	s := &shape{typ: t, leads: leads(t, map[reflect.Type]bool{})}
	switch {
	case t.Kind() == reflect.Struct && t.Implements(reflect.TypeFor[interface{ isResult() }]()):
		s.fields = whole(t.Field(0).Type, fmt.Sprintf("Get[%v]", t.Field(0).Type), false)
	case t.Kind() == reflect.Func:
		for i := range t.NumIn() {
			param := &shape{typ: t.In(i), fields: whole(t.In(i), fmt.Sprintf("%v, parameter %d", t, i+1), t.IsVariadic() && i == t.NumIn()-1)}
			s.params = append(s.params, cmp.Or(taggedShape(reflect.PointerTo(t.In(i))), param))
		}
	case t.Kind() == reflect.Struct:
		s.gather([]reflect.Type{t}, field{label: cmp.Or(t.Name(), "struct")})
		for f := range t.Fields() {
			s.locked = s.locked || slices.Contains([]string{"sync", "sync/atomic"}, pointee(f.Type).PkgPath())
			if !mentionsInject(f.Tag) && leads(f.Type, map[reflect.Type]bool{}) != nowhere {
				s.untagged = append(s.untagged, f)
			}
			if hasClose(f.Type) || f.Anonymous && hasClose(reflect.PointerTo(f.Type)) {
				s.closable = append(s.closable, f)
			}
		}
	}
	return s
}

// taggedShape returns the shape of the struct with tagged fields that t points to, or nil.
func taggedShape(t reflect.Type) *shape {
	if t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct && shapeOf(t.Elem()).fields != nil {
		return shapeOf(t.Elem())
	}
	return nil
}

// whole returns the one field of a variable that is filled as one, by type.
func whole(t reflect.Type, label string, optional bool) []*field {
	return []*field{{label: label, typ: t, kind: t.Kind(), optional: optional}}
}

// gather adds the fields of the last type of nest, which lies at outer. The others
// enclose it: following an embedded pointer to one of them would never end.
func (s *shape) gather(nest []reflect.Type, outer field) {
	if outer.kind == reflect.Pointer {
		outer.behind, outer.offset = new(outer), 0
	}
	for sf := range nest[len(nest)-1].Fields() {
		f := field{
			label: outer.label + "." + sf.Name, typ: sf.Type, kind: sf.Type.Kind(),
			index: slices.Concat(outer.index, sf.Index), behind: outer.behind, offset: outer.offset + sf.Offset,
		}
		switch inner := pointee(sf.Type); {
		case sf.Tag.Get("inject") == "-":
		case mentionsInject(sf.Tag):
			f.parseTag(sf)
			s.fields = append(s.fields, &f)
		case sf.Anonymous && inner.Kind() == reflect.Struct && !slices.Contains(nest, inner):
			s.gather(append(nest, inner), f)
		}
	}
}

func (f *field) parseTag(sf reflect.StructField) {
	tag, wellFormed := sf.Tag.Lookup("inject")
	parts := strings.Split(tag, ",")
	f.name, f.tagNamed = cmp.Or(parts[0], sf.Name), parts[0] != ""
	f.nameKey = nameKey(f.name)
	for _, option := range parts[1:] {
		f.optional, f.all = f.optional || option == "optional", f.all || option == "all"
		if option != "optional" && option != "all" {
			f.mistake = fmt.Sprintf(`the tag has the unknown option %q; there are "optional" and "all"`, option)
		}
	}
	if f.all && (f.kind != reflect.Slice || f.tagNamed) {
		f.mistake = `the option "all" is for a slice, and takes no name`
	} else if !wellFormed {
		f.mistake = fmt.Sprintf("the tag `%s` is malformed or misspelt; write `inject:\"\"`, with a space between keys and none after the colon", sf.Tag)
	}
}

// mentionsInject reports whether inject, or a slip for it, stands as a key in a
// tag, even in one that reflect cannot parse and would pass over in silence.
func mentionsInject(tag reflect.StructTag) bool {
	for i, part := range strings.Split(strings.ReplaceAll(string(tag), `\"`, ""), `"`) {
		for word := range strings.FieldsFuncSeq(part, func(r rune) bool { return strings.ContainsRune(" :=,;", r) }) {
			if i%2 == 0 && (strings.HasPrefix(word, "inject") || speltAlike(word, "inject", 1)) {
				return true
			}
		}
	}
	return false
}
