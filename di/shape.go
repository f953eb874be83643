package di

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// A field is one thing to be filled: a tagged field of a struct, a
// constructor's parameter, or the result of Get.
type field struct {
	offset   uintptr
	layout   layout
	tagNamed bool // name comes from the tag, so the type is no fallback
	optional bool
	typ      reflect.Type
	typeKey  uint64
	name     string // "" if it is found by type alone
	nameKey  uint64
	label    string // Type.Field
	mistake  string // what is wrong with the tag
}

// A shape is all that injection needs to know of a type. It is worked out once.
type shape struct {
	typ    reflect.Type
	own    []field // in the struct's own memory, embedded values included
	embeds []embed
	fields []*field // own, then those of each embed
}

// An embed is an embedded pointer with something tagged under it.
type embed struct {
	offset uintptr
	*shape
}

// A typeCache remembers something about each type for the life of the process.
type typeCache[V any] struct{ m sync.Map }

func (c *typeCache[V]) get(t reflect.Type, compute func(reflect.Type) *V) *V {
	v, ok := c.m.Load(t)
	if !ok {
		v, _ = c.m.LoadOrStore(t, compute(t))
	}
	return v.(*V)
}

var structShapes, resultShapes typeCache[shape]

// shapeOf returns the shape of the struct type t.
func shapeOf(t reflect.Type) *shape {
	return structShapes.get(t, func(t reflect.Type) *shape {
		label := t.Name()
		if label == "" {
			label = "struct"
		}
		return newShape(t, label, map[reflect.Type]bool{})
	})
}

// taggedShape returns the shape behind t, or nil unless t is a pointer to a
// struct with tagged fields.
func taggedShape(t reflect.Type) *shape {
	if !isStructPointer(t) {
		return nil
	}
	if s := shapeOf(t.Elem()); len(s.fields) > 0 {
		return s
	}
	return nil
}

func isStructPointer(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct
}

// wholeShape returns the shape of a variable that is filled as one, by type.
func wholeShape(t reflect.Type, label string) *shape {
	s := &shape{typ: t, own: []field{newField(t, label)}}
	s.fields = []*field{&s.own[0]}
	return s
}

func newField(t reflect.Type, label string) field {
	return field{typ: t, typeKey: typeKey(t), layout: layoutOf(t), label: label}
}

// newShape works out t's shape. The types in open enclose t: following an
// embedded pointer to one of them would never end.
func newShape(t reflect.Type, label string, open map[reflect.Type]bool) *shape {
	s := &shape{typ: t}
	s.gather(t, 0, label, open)
	for i := range s.own {
		s.fields = append(s.fields, &s.own[i])
	}
	for _, e := range s.embeds {
		s.fields = append(s.fields, e.fields...)
	}
	return s
}

func (s *shape) gather(t reflect.Type, base uintptr, label string, open map[reflect.Type]bool) {
	if !open[t] {
		open[t] = true
		defer delete(open, t)
	}
	for sf := range t.Fields() {
		at, label := base+sf.Offset, label+"."+sf.Name
		tag, tagged := sf.Tag.Lookup("inject")
		switch {
		case tagged || mentionsInject(sf.Tag):
			f := newField(sf.Type, label)
			f.offset = at
			f.parseTag(sf.Name, tag)
			if !tagged {
				f.mistake = fmt.Sprintf("the tag `%s` is malformed; write `inject:\"\"`, with a space between keys and none after the colon", sf.Tag)
			}
			s.own = append(s.own, f)
		case !sf.Anonymous:
		case sf.Type.Kind() == reflect.Struct:
			s.gather(sf.Type, at, label, open)
		case isStructPointer(sf.Type) && !open[sf.Type.Elem()]:
			if sub := newShape(sf.Type.Elem(), label, open); len(sub.fields) > 0 {
				s.embeds = append(s.embeds, embed{at, sub})
			}
		}
	}
}

func (f *field) parseTag(fieldName, tag string) {
	name, option, hasOption := strings.Cut(tag, ",")
	f.name, f.tagNamed = name, name != ""
	if !f.tagNamed {
		f.name = fieldName
	}
	f.nameKey = nameKey(f.name)
	f.optional = option == "optional"
	if hasOption && !f.optional {
		f.mistake = fmt.Sprintf("the tag has the unknown option %q; the only one is \"optional\"", option)
	}
}

// mentionsInject reports whether inject stands as a key in a tag, even in one
// that reflect cannot parse and would pass over in silence.
func mentionsInject(tag reflect.StructTag) bool {
	for i, part := range strings.Split(strings.ReplaceAll(string(tag), `\"`, ""), `"`) {
		if i%2 == 1 {
			continue
		}
		for word := range strings.FieldsFuncSeq(part, func(r rune) bool { return strings.ContainsRune(" :=,;", r) }) {
			if word == "inject" {
				return true
			}
		}
	}
	return false
}

// fill sets the fields of the variable at p from the values that from points
// to, one for each of s.fields.
func (s *shape) fill(p addr, from []addr) {
	store(p, s.own, from)
	from = from[len(s.own):]
	for _, e := range s.embeds {
		ptr := pointerAt(offset(p, e.offset))
		if *ptr == nil {
			*ptr = reflect.New(e.typ).UnsafePointer()
		}
		e.fill(*ptr, from)
		from = from[len(e.fields):]
	}
}

// clone copies the struct at p, so that filling the copy leaves it alone.
func (s *shape) clone(p addr) addr {
	v := reflect.New(s.typ)
	v.Elem().Set(variable(s.typ, p))
	for _, e := range s.embeds {
		if ptr := pointerAt(offset(v.UnsafePointer(), e.offset)); *ptr != nil {
			*ptr = e.clone(*ptr)
		}
	}
	return v.UnsafePointer()
}

// A signature is the shape of a constructor.
type signature struct {
	result  reflect.Type
	params  []*shape
	mistake string
}

var (
	signatures typeCache[signature]
	errorType  = reflect.TypeFor[error]()
)

const wantConstructor = "a constructor is a func(...) T or a func(...) (T, error)"

func newSignature(t reflect.Type) *signature {
	sig := &signature{}
	n := t.NumOut()
	if n > 0 && t.Out(0) != errorType {
		sig.result = t.Out(0)
	}
	if sig.result == nil || n > 2 || n == 2 && t.Out(1) != errorType {
		sig.mistake = fmt.Sprintf("%s, not a %v", wantConstructor, t)
		return sig
	}
	for i := range t.NumIn() {
		in := t.In(i)
		if in.Kind() == reflect.Struct && len(shapeOf(in).fields) > 0 {
			sig.params = append(sig.params, shapeOf(in))
			continue
		}
		s := wholeShape(in, fmt.Sprintf("%v, parameter %d", t, i+1))
		s.own[0].optional = t.IsVariadic() && i == t.NumIn()-1
		sig.params = append(sig.params, s)
	}
	return sig
}
