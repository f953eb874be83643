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
	name    string // "" if it is found by type alone
	nameKey key
	mistake string // what is wrong with the tag

	tagNamed      bool // name comes from the tag, so the type is no fallback
	optional, all bool

	index    []int
	offset   uintptr
	indirect bool // it lies behind an embedded pointer, so offset does not apply
	kind     reflect.Kind
}

// A shape is all that the container needs to know of a type. It is worked out once.
type shape struct {
	typ    reflect.Type
	fields []*field // the tagged ones of a struct
	embeds [][]int  // the embedded pointers with fields under them, outer ones first
	params []*shape // of a function

	leads    int                   // where its values can lead a search for loose structs
	untagged []reflect.StructField // the fields that lead somewhere
	locked   bool                  // it has a field from sync or sync/atomic

	closes   bool                  // it has a Close method
	ownClose bool                  // a struct declares that method, for itself or its pointer
	closable []reflect.StructField // the fields that have a Close method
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
	s := &shape{typ: t, leads: leads(t, map[reflect.Type]bool{}), closes: hasClose(t)}
	if t.Kind() == reflect.Func {
		s.params = paramShapes(t)
	}
	if t.Kind() != reflect.Struct {
		return s
	}
	s.ownClose = declaresClose(t) || declaresClose(reflect.PointerTo(t))
	s.gather([]reflect.Type{t}, field{label: cmp.Or(t.Name(), "struct")})
	for f := range t.Fields() {
		named := f.Type
		if named.Kind() == reflect.Pointer {
			named = named.Elem()
		}
		s.locked = s.locked || named.PkgPath() == "sync" || named.PkgPath() == "sync/atomic"
		if !mentionsInject(f.Tag) && leads(f.Type, map[reflect.Type]bool{}) != nowhere {
			s.untagged = append(s.untagged, f)
		}
		if hasClose(f.Type) || f.Anonymous && hasClose(reflect.PointerTo(f.Type)) {
			s.closable = append(s.closable, f)
		}
	}
	return s
}

// taggedShape returns the shape behind t, or nil unless t is a pointer to a
// struct with tagged fields.
func taggedShape(t reflect.Type) *shape {
	if isStructPointer(t) {
		if s := shapeOf(t.Elem()); len(s.fields) > 0 {
			return s
		}
	}
	return nil
}

// wholeShape returns the shape of a variable that is filled as one, by type.
func wholeShape(t reflect.Type, label string, optional bool) *shape {
	return &shape{typ: t, fields: []*field{{label: label, typ: t, kind: t.Kind(), optional: optional}}}
}

func paramShapes(fn reflect.Type) (params []*shape) {
	for i := range fn.NumIn() {
		s := taggedShape(reflect.PointerTo(fn.In(i)))
		if s == nil {
			s = wholeShape(fn.In(i), fmt.Sprintf("%v, parameter %d", fn, i+1), fn.IsVariadic() && i == fn.NumIn()-1)
		}
		params = append(params, s)
	}
	return params
}

// gather adds the fields of the last type of nest, which lies at outer. The others
// enclose it: following an embedded pointer to one of them would never end.
func (s *shape) gather(nest []reflect.Type, outer field) {
	for sf := range nest[len(nest)-1].Fields() {
		f := field{
			label: outer.label + "." + sf.Name, typ: sf.Type, kind: sf.Type.Kind(),
			index: slices.Concat(outer.index, sf.Index), offset: outer.offset + sf.Offset, indirect: outer.indirect,
		}
		switch tag := sf.Tag.Get("inject"); {
		case tag == "-":
		case mentionsInject(sf.Tag):
			f.parseTag(sf)
			s.fields = append(s.fields, &f)
		case sf.Anonymous && f.kind == reflect.Struct:
			s.gather(append(nest, sf.Type), f)
		case sf.Anonymous && isStructPointer(sf.Type) && !slices.Contains(nest, sf.Type.Elem()):
			fields, embeds := len(s.fields), len(s.embeds)
			f.indirect = true
			if s.gather(append(nest, sf.Type.Elem()), f); len(s.fields) > fields {
				s.embeds = slices.Insert(s.embeds, embeds, f.index)
			}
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
