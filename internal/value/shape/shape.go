// Package shape describes a Go type once, as a tree that the JSON and Avro
// codecs walk beside a pointer, so that a record costs them no reflection.
package shape

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/value/fields"
)

// MaxDepth is how many levels a record may have, itself included.
const MaxDepth = 100

// ErrTooDeep refuses a record past [MaxDepth], and so one that contains itself.
var ErrTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)

// Kind is a way of reading and writing values.
type Kind uint8

// The kinds. Text, Binary and JSON are types that marshal themselves that way.
const (
	Bool Kind = iota
	Int
	Uint
	Float
	String
	Time
	Text
	Binary
	JSON
	Bytes
	Pointer
	Slice
	Array
	Map
	Struct
	Any
)

// Type is a Go type. It is safe for concurrent use.
type Type struct {
	Kind   Kind
	Go     reflect.Type
	Size   uintptr
	ID     int     // counts from 0 among the types of one tree
	Key    *Type   // of a Map
	Elem   *Type   // of a Pointer, Slice, Array or Map
	Fields []Field // of a Struct
}

// Field is a column of a struct.
type Field struct {
	fields.Field
	Shape *Type
}

// Nilable reports whether t has a value that means "none".
func (t *Type) Nilable() bool {
	switch t.Go.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		return true
	}
	return false
}

// Pointee gives what t points at, or t if it is no Pointer.
func (t *Type) Pointee() *Type {
	if t.Kind == Pointer {
		return t.Elem
	}
	return t
}

// Tree is a type and all that it contains.
type Tree struct {
	Root  *Type
	Types []*Type // by ID
	tag   string
	self  []Kind
}

// Of describes t, naming fields by the tag key. A type that can unmarshal itself
// in several ways takes the first of them that self lists.
func Of(t reflect.Type, tag string, self ...Kind) (*Tree, error) {
	tree := &Tree{tag: tag, self: self}
	var err error
	if tree.Root, err = tree.add(t); err != nil {
		return nil, err
	}
	return tree, nil
}

// Writable returns an error if a type in the tree can only unmarshal itself.
func (tree *Tree) Writable() error {
	for _, t := range tree.Types {
		if m, ok := methods[t.Kind]; ok && !reflect.PointerTo(t.Go).Implements(m.marshal) {
			return fmt.Errorf("%s cannot be written: it has %s but not %s", t.Go, m.unmarshal.Method(0).Name, m.marshal.Method(0).Name)
		}
	}
	return nil
}

var methods = map[Kind]struct{ marshal, unmarshal reflect.Type }{
	Text:   {reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[encoding.TextUnmarshaler]()},
	Binary: {reflect.TypeFor[encoding.BinaryMarshaler](), reflect.TypeFor[encoding.BinaryUnmarshaler]()},
	JSON:   {reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.Unmarshaler]()},
}

func (tree *Tree) add(g reflect.Type) (*Type, error) {
	for _, t := range tree.Types {
		if t.Go == g {
			return t, nil
		}
	}
	kind, ok := tree.kindOf(g)
	if !ok {
		return nil, fmt.Errorf("the type %s is not supported", g)
	}
	t := &Type{Kind: kind, Go: g, Size: g.Size(), ID: len(tree.Types)}
	tree.Types = append(tree.Types, t)
	var err error
	switch kind {
	case Struct:
		err = tree.addFields(t)
	case Map:
		if t.Key, err = tree.add(g.Key()); err != nil || t.Key.Kind == Float || t.Key.Kind > Text {
			return nil, fmt.Errorf("the keys of %s cannot be written as text; use strings or integers", g)
		}
		fallthrough
	case Pointer, Slice, Array:
		t.Elem, err = tree.add(g.Elem())
	}
	return t, err
}

func (tree *Tree) addFields(t *Type) error {
	// An unexported field would be lost in writing, and a silent zero in reading.
	if err := fields.Whole(t.Go, tree.tag); err != nil {
		return err
	}
	columns, err := fields.Of(t.Go, tree.tag)
	for _, f := range columns {
		shape, err := tree.add(f.Type)
		if err != nil {
			return fmt.Errorf("%s.%s: %w", t.Go, f.Path, err)
		}
		t.Fields = append(t.Fields, Field{f, shape})
	}
	return err
}

func (tree *Tree) kindOf(g reflect.Type) (Kind, bool) {
	if g == reflect.TypeFor[time.Time]() {
		return Time, true
	}
	for _, kind := range tree.self {
		opaque := !fields.Plain(g)
		if kind == Binary { // unreadable to other tools, so only for a struct that has no other form
			opaque = g.Kind() == reflect.Struct && fields.Whole(g, tree.tag) != nil && !embeds(g)
		}
		if opaque && reflect.PointerTo(g).Implements(methods[kind].unmarshal) {
			return kind, true
		}
	}
	switch v := reflect.Zero(g); {
	case v.CanInt():
		return Int, true
	case v.CanUint():
		return Uint, true
	case v.CanFloat():
		return Float, true
	}
	switch g.Kind() {
	case reflect.Bool:
		return Bool, true
	case reflect.String:
		return String, true
	case reflect.Pointer:
		return Pointer, g.Elem().Kind() != reflect.Pointer
	case reflect.Slice:
		if g.Elem() == reflect.TypeFor[byte]() {
			return Bytes, true
		}
		return Slice, true
	case reflect.Array:
		return Array, true
	case reflect.Map:
		return Map, true
	case reflect.Interface:
		return Any, g.NumMethod() == 0
	}
	return Struct, g.Kind() == reflect.Struct
}

// embeds reports whether a method of the struct g could be that of one field only.
func embeds(g reflect.Type) bool {
	return slices.ContainsFunc(reflect.VisibleFields(g), func(f reflect.StructField) bool { return f.Anonymous })
}

// Match says how well a name in a file fits a field's. Greater is better.
type Match uint8

// The degrees of [Match]. They let "id" win over "_id" where a file has both.
const (
	NoMatch Match = iota
	Folded
	AnyCase
	Exact
)

// Matches compares two names.
func Matches(a, b string) Match {
	switch {
	case a == b:
		return Exact
	case fields.Fold(a) != fields.Fold(b):
		return NoMatch
	case strings.EqualFold(a, b):
		return AnyCase
	}
	return Folded
}

// Fault is an error in one value, with the path to it from the record.
type Fault struct {
	Path string
	Err  error
}

func (f *Fault) Error() string { return fmt.Sprintf("field %s: %v", f.Path, f.Err) }
func (f *Fault) Unwrap() error { return f.Err }

// In places err inside the named field.
func In(name string, err error) error {
	if f, ok := err.(*Fault); ok { // one that is wrapped has another record's path
		if f.Err == ErrTooDeep { // a hundred names would hide the cause
			return &Fault{name, f.Err}
		}
		return &Fault{name + "." + f.Path, f.Err}
	}
	return &Fault{name, err}
}
