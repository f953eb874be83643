// Package cell converts between Go values and the text of one cell of a table,
// spelt as people and their programs spell it.
package cell

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"time"
)

// Kind is the way in which a type is spelt.
type Kind uint8

// The kinds. Those from String on can hold the empty text.
const (
	Int Kind = iota
	Uint
	Float
	Bool
	Time
	Duration
	JSON
	String
	Bytes
	Text // encoding.TextMarshaler or encoding.TextUnmarshaler
)

// Type describes a Go type that fits in a cell.
type Type struct {
	Kind    Kind
	Size    uintptr // of the value, not of a pointer to it
	Pointer bool
	value   reflect.Type
}

var (
	textMarshaler   = reflect.TypeFor[encoding.TextMarshaler]()
	textUnmarshaler = reflect.TypeFor[encoding.TextUnmarshaler]()
	jsonMarshaler   = reflect.TypeFor[json.Marshaler]()
	jsonUnmarshaler = reflect.TypeFor[json.Unmarshaler]()
)

// Of describes t, or says why no cell can hold it.
func Of(t reflect.Type) (Type, error) {
	c := Type{value: t}
	if t.Kind() == reflect.Pointer {
		c.Pointer, c.value = true, t.Elem()
	}
	c.Size = c.value.Size()
	switch zero := reflect.Zero(c.value); {
	case c.value == reflect.TypeFor[time.Time]():
		c.Kind = Time
	case c.value == reflect.TypeFor[time.Duration]():
		c.Kind = Duration
	case has(c.value, textMarshaler) || has(c.value, textUnmarshaler):
		c.Kind = Text
	case zero.CanInt():
		c.Kind = Int
	case zero.CanUint():
		c.Kind = Uint
	case zero.CanFloat():
		c.Kind = Float
	case zero.Kind() == reflect.Bool:
		c.Kind = Bool
	case zero.Kind() == reflect.String:
		c.Kind = String
	case zero.Kind() == reflect.Slice && c.value.Elem() == reflect.TypeFor[byte]():
		c.Kind = Bytes
	case zero.Kind() == reflect.Slice, zero.Kind() == reflect.Array, zero.Kind() == reflect.Map, zero.Kind() == reflect.Struct:
		c.Kind = JSON
	default:
		return c, fmt.Errorf("a cell cannot hold the type %s", t)
	}
	return c, nil
}

func has(t, methods reflect.Type) bool { return reflect.PointerTo(t).Implements(methods) }

// Numeric reports whether the type is spelt as a number.
func (t Type) Numeric() bool { return t.Kind <= Float }

// Textual reports whether the empty text may be one of the type's values.
func (t Type) Textual() bool { return t.Kind >= String }

// CanParse returns an error if a [Parser] cannot fill the type.
func (t Type) CanParse() error {
	if t.Kind == Text && !has(t.value, textUnmarshaler) {
		return fmt.Errorf("%s has MarshalText but no UnmarshalText, so it cannot be read", t.value)
	}
	return nil
}

// CanAppend returns an error if [Type.Append] would lose a part of the type.
func (t Type) CanAppend() error {
	switch {
	case t.Kind == Text && !has(t.value, textMarshaler):
		return fmt.Errorf("%s has UnmarshalText but no MarshalText, so it cannot be written", t.value)
	case t.Kind == JSON:
		return keptByJSON(t.value, map[reflect.Type]bool{})
	}
	return nil
}

func keptByJSON(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] || has(t, jsonMarshaler) && has(t, jsonUnmarshaler) || has(t, textMarshaler) && has(t, textUnmarshaler) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return keptByJSON(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name == "_" || f.Tag.Get("json") == "-" {
				continue
			}
			if !f.IsExported() && (!f.Anonymous || f.Type.Kind() != reflect.Struct) {
				return fmt.Errorf("the cell is JSON, which would lose the unexported field %s.%s", t, f.Name)
			}
			if err := keptByJSON(f.Type, seen); err != nil {
				return err
			}
		}
	case reflect.Interface, reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return fmt.Errorf("the cell is JSON, from which the type %s cannot be read back", t)
	}
	return nil
}
