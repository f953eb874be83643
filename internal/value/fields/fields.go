// Package fields lists the named columns of a struct, so that every format
// agrees on what they are.
package fields

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	spec "github.com/sluice/sluice/internal/spec"
)

// Field is one column of a struct.
type Field struct {
	Name    string // from the tag, or else the Go name
	Path    string // the Go selector, such as "Key.Year", for messages
	Type    reflect.Type
	Offset  uintptr  // from the start of the outermost struct
	Index   []int    // for reflect.Value.FieldByIndex
	Options []string // what follows the name in the tag
	Tag     reflect.StructTag
}

// Has reports whether the field's tag has the option.
func (f Field) Has(option string) bool { return slices.Contains(f.Options, option) }

// Of lists the columns of the struct t in order, named by the given tag key.
//
// Fields that are unexported or tagged "-" are left out. An embedded struct is
// flattened unless its tag names it. A mapreduce.Pair is its key's columns and
// then its value's; a key or value that is not a plain struct is the one column
// "key" or "value". mapreduce.None takes no column. Two names that [Fold] alike
// are an error, and so is an embedded pointer to a struct, which has no offset.
func Of(t reflect.Type, tag string) ([]Field, error) {
	w, err := walk(t, tag)
	if err != nil {
		return nil, err
	}
	paths := map[string]string{}
	for _, f := range w.fields {
		if other, taken := paths[Fold(f.Name)]; taken {
			return nil, fmt.Errorf("%s: %s and %s are both named %q; rename one with a `%s:\"name\"` tag", t, other, f.Path, f.Name, tag)
		}
		paths[Fold(f.Name)] = f.Path
	}
	return w.fields, nil
}

// Whole returns an error if writing the columns of t would lose an unexported
// field that is not tagged "-". It does not look inside the columns' own types.
func Whole(t reflect.Type, tag string) error {
	w, err := walk(t, tag)
	if err == nil && w.hidden != "" {
		err = fmt.Errorf("%s: the unexported field %s would be lost; export it, or tag it `%s:\"-\"`", t, w.hidden, tag)
	}
	return err
}

// Fold returns name without what people vary: letter case, spaces and underscores.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}

// Plain reports whether t is a struct that is no more than its fields, unlike
// time.Time and others that marshal themselves. A struct that embeds such a type
// beside other fields is plain, since the promoted method would lose those.
func Plain(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	if !marshals(t) {
		return true
	}
	for i := range t.NumField() {
		if f := t.Field(i); f.Anonymous && marshals(f.Type) && t.NumField() > 1 {
			return true
		}
	}
	return false
}

var (
	textMarshaler   = reflect.TypeFor[interface{ MarshalText() ([]byte, error) }]()
	textUnmarshaler = reflect.TypeFor[interface{ UnmarshalText([]byte) error }]()
	jsonMarshaler   = reflect.TypeFor[interface{ MarshalJSON() ([]byte, error) }]()
	jsonUnmarshaler = reflect.TypeFor[interface{ UnmarshalJSON([]byte) error }]()
)

func marshals(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer {
		t = reflect.PointerTo(t)
	}
	return slices.ContainsFunc([]reflect.Type{textMarshaler, textUnmarshaler, jsonMarshaler, jsonUnmarshaler}, t.Implements)
}

// is tells the types of package mapreduce by name, so that it may import this one.
func is(t reflect.Type, name string) bool {
	base, _, _ := strings.Cut(t.Name(), "[")
	return base == name && t.PkgPath() == specPath
}

var specPath = reflect.TypeFor[spec.Task]().PkgPath()

type walker struct {
	tag    string
	fields []Field
	hidden string // the first unexported field
}

func walk(t reflect.Type, tag string) (*walker, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	w := &walker{tag: tag}
	if err := w.add(Field{Type: t}); err != nil {
		return nil, fmt.Errorf("%s: %w", t, err)
	}
	return w, nil
}

func (w *walker) add(parent Field) error {
	pair := is(parent.Type, "Pair")
	for i := range parent.Type.NumField() {
		sf := parent.Type.Field(i)
		tag := sf.Tag.Get(w.tag)
		if tag == "-" || sf.Name == "_" || is(sf.Type, "None") {
			continue
		}
		parts := strings.Split(tag, ",")
		f := Field{
			Name: parts[0], Path: strings.TrimPrefix(parent.Path+"."+sf.Name, "."), Type: sf.Type,
			Offset: parent.Offset + sf.Offset, Index: append(slices.Clip(parent.Index), i), Options: parts[1:], Tag: sf.Tag,
		}
		inline := sf.Anonymous && f.Name == ""
		switch {
		case (inline || pair) && Plain(f.Type):
			if err := w.add(f); err != nil {
				return err
			}
			continue
		case inline && f.Type.Kind() == reflect.Pointer && Plain(f.Type.Elem()):
			return fmt.Errorf("%s is an embedded pointer; embed the struct itself, or name it with a `%s:\"name\"` tag", f.Path, w.tag)
		case !sf.IsExported():
			if w.hidden == "" {
				w.hidden = f.Path
			}
			continue
		case pair:
			f.Name = strings.ToLower(sf.Name)
		case f.Name == "":
			f.Name = sf.Name
		}
		w.fields = append(w.fields, f)
	}
	return nil
}
