// Package cell converts between Go values and the text of one cell of a table,
// spelt as people and their programs spell it.
package cell

import (
	"bytes"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
	"github.com/sluice/sluice/internal/value/json"
)

// Type describes a Go type that fits in a cell.
type Type struct {
	*value.Type // of the value, not of a pointer to it
	Pointer     bool
	tree        *value.Tree
	json        *json.Codec // for a slice, array, map or struct
	duration    bool
}

// Of describes g, or says why no cell can hold it. layout is for a time that has no tag.
func Of(g reflect.Type, tags value.Tags, layout string) (Type, error) {
	// A spreadsheet takes +Inf for a formula.
	rules := value.Rules{View: value.Scalar, Marshalers: []*value.Marshaler{value.ViaText}, Floats: digits.Spelling{Inf: "Inf", Widen: true}, Tags: tags}
	tree, err := value.Describe(g, rules)
	t := Type{Type: tree.Root.Pointee(), Pointer: tree.Root.Kind == value.Pointer, tree: tree}
	switch t.duration = t.Go == reflect.TypeFor[time.Duration](); {
	case err != nil:
		return t, fmt.Errorf("a cell cannot hold the type %s: %w", g, err)
	case t.Kind == value.Time && t.Layout == "":
		t.Layout = layout
	case t.Kind > value.Pointer:
		rules = json.Standard
		rules.Tags = tags
		t.json, err = json.For(t.Go, rules)
	}
	return t, err
}

// Numeric reports whether the type is spelt as a number.
func (t Type) Numeric() bool { return t.IsNumber() && !t.duration || t.Kind == value.Decimal }

// Textual reports whether the empty text may be one of the type's values.
func (t Type) Textual() bool {
	return t.Kind == value.String || t.Kind == value.Bytes || t.Kind == value.Text
}

// Writable returns an error if [Type.Append] would lose a part of the type.
func (t Type) Writable() error {
	if t.json != nil {
		return t.json.Writable()
	}
	return t.tree.Writable()
}

// Append adds the text of the field at src to buf. absent is true for a nil, which
// has no text. A [Parser] of the same style reads the text back as the same value.
func (t *Type) Append(buf []byte, src unsafe.Pointer, style *value.Style) (_ []byte, absent bool, err error) {
	if t.Pointer {
		src = *(*unsafe.Pointer)(src)
	}
	start := len(buf)
	switch {
	case src == nil || !t.Pointer && t.Kind != value.Text && t.IsNil(src):
		return buf, true, nil
	case t.duration:
		return append(buf, (*(*time.Duration)(src)).String()...), false, nil
	case t.json != nil:
		buf, err = t.json.Append(buf, t.json.Root, src)
		return buf, false, err
	}
	if buf, err = t.Type.Append(buf, src); err != nil || t.Kind != value.Float && t.Kind != value.Decimal || style.Decimal == '.' || style.Likely == '.' {
		return buf, false, err
	}
	switch point := bytes.IndexByte(buf[start:], '.'); {
	case point < 0:
	case style.Decimal == ',':
		buf[start+point] = ','
	case len(buf)-start-point == 4: // 1.234 would have two readings
		buf = append(buf, '0')
	}
	return buf, false, nil
}
