package value

import (
	"reflect"

	"github.com/sluice/sluice/internal/value/digits"
)

// Kind is a way of reading and writing values.
type Kind uint8

// The kinds. Those up to ByteArray are scalars. Text, Binary and JSON are types that
// marshal themselves that way.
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
	Decimal // has a `decimal` tag
	Bytes
	ByteArray // from the view Printed on; elsewhere it is an Array
	Pointer
	Slice
	Array // also a complex number, from the view Printed on
	Map
	Struct
	Any
	Empty // takes no memory; from the view Printed on
)

// Type is a Go type, as some [Rules] see it. It is safe for concurrent use.
// The Types of a recursive type form a cycle.
type Type struct {
	Kind     Kind
	Nilable  bool // its first word is nil if it is
	Marshals bool // it has a marshaler, even if the view does not use it
	Size     uintptr
	Go       reflect.Type
	ID       int     // its place in [Tree.Types]
	Len      int     // of an Array
	Key      *Type   // of a Map
	Elem     *Type   // of a Pointer, Slice, Array or Map
	Fields   []Field // of a Struct, as the tag names and flattens them; up to the view Printed
	Parts    []Field // of a Struct, as Go declares them; from the view Printed on
	Tags
	Precision, Scale int // of a Decimal: its digits, and how many of them follow the point

	holder    holder
	rules     *Rules
	marshaler *Marshaler
	holdsTime bool  // its marshaler may have set a time
	refusal   error // why the view cannot take it
	loss      error // why it can be read but not written
}

// Tags are the tags of a field that mean the same in every format.
type Tags struct {
	// Layout is the `time` tag: a layout for time.Parse, or "unix", "unixmilli",
	// "unixmicro" or "unixnano".
	Layout string
	// Digits is the `decimal` tag: a precision and a scale, such as "12,2".
	Digits string
}

// IsNumber reports whether t is an Int, a Uint or a Float.
func (t *Type) IsNumber() bool { return Int <= t.Kind && t.Kind <= Float }

// IsByteArray reports whether t is an array of bytes underneath, as a UUID is.
func (t *Type) IsByteArray() bool {
	return t.Go.Kind() == reflect.Array && t.Go.Elem() == reflect.TypeFor[byte]()
}

// Pointee gives what t points at, or t if it is no Pointer.
func (t *Type) Pointee() *Type {
	if t.Kind == Pointer {
		return t.Elem
	}
	return t
}

// View is how much of a value its user sees.
type View uint8

// The views. From Printed on they see all of a value's memory, unexported fields included.
const (
	Record   View = iota // a record of a typed file: its fields are its [Columns]
	Scalar               // a cell or a flag: nothing inside a slice, array, map or struct is described
	Standard             // as encoding/json sees it
	Printed              // the default output, which needs no way back
	Exact                // a value on its way to a reducer
	Ordered              // a key: only what sorts, and never through a marshaler
)

// Rules say how to describe a type.
type Rules struct {
	View       View
	Tag        string       // the tag key that names fields
	Marshalers []*Marshaler // those that count, the best first
	Floats     digits.Spelling
	Tags       Tags // of the root
}

// Tree is a type and all that it contains.
type Tree struct {
	Rules
	Root  *Type
	Types []*Type
}

// Writable returns an error if writing would lose a part of the tree's root.
func (tree *Tree) Writable() error {
	for _, t := range tree.Types {
		if t.loss != nil {
			return t.loss
		}
	}
	return nil
}
