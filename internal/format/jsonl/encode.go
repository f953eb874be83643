package jsonl

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/internal/value/shape"
)

// Encoder writes values that a [Decoder] reads back, in one goroutine.
type Encoder[T any] struct{ encoder }

type encoder struct {
	root    *shape.Type
	objects []*object // by type ID
	buf     []byte
	scratch []byte
}

// NewEncoder returns an encoder, or says why a T can only be read.
func (c Codec[T]) NewEncoder() (*Encoder[T], error) {
	return &Encoder[T]{encoder{root: c.tree.Root, objects: newObjects(c.tree)}}, c.tree.Writable()
}

// Append adds *rec to b, with no line break. With an error it returns b.
func (e *Encoder[T]) Append(b []byte, rec *T) ([]byte, error) {
	e.buf = b
	if err := e.value(e.root, unsafe.Pointer(rec), 0); err != nil {
		return b, err
	}
	return e.buf, nil
}

func (e *encoder) put(s string) { e.buf = append(e.buf, s...) }

// value writes the value at p, which is inside depth objects and arrays.
func (e *encoder) value(t *shape.Type, p unsafe.Pointer, depth int) (err error) {
	if t.Kind > shape.Time && t.Nilable() && *(*unsafe.Pointer)(p) == nil {
		e.put("null")
		return nil
	}
	switch t.Kind {
	case shape.Float:
		if f := t.Float(p); math.IsNaN(f) || math.IsInf(f, 0) {
			return e.formatted(t, p) // as a string, so that the line is still JSON
		}
		fallthrough
	case shape.Bool, shape.Int, shape.Uint:
		e.buf, err = t.Format(e.buf, p)
		return err
	case shape.String:
		if t.Go == numberType {
			return e.number(*(*string)(p))
		}
		return e.text(*(*string)(p))
	case shape.Pointer:
		from := len(e.buf)
		if err = e.value(t.Elem, *(*unsafe.Pointer)(p), depth); err == nil && string(e.buf[from:]) == "null" {
			err = errors.New("a pointer to nil would be read back as a nil pointer")
		}
		return err
	case shape.Any:
		return e.anything(*(*any)(p), depth)
	case shape.JSON:
		return e.raw(t, p, depth)
	case shape.Time, shape.Text, shape.Binary, shape.Bytes:
		return e.formatted(t, p)
	}
	if depth++; depth > shape.MaxDepth {
		return shape.ErrTooDeep
	}
	switch t.Kind {
	case shape.Struct:
		return e.object(e.objects[t.ID], p, depth)
	case shape.Map:
		return e.entries(t, p, depth)
	}
	e.put("[")
	base, n := t.Elements(p)
	for i := range n {
		if err := e.value(t.Elem, t.Elem.At(base, i), depth); err != nil {
			return err
		}
		e.put(",")
	}
	e.close("]")
	return nil
}

// close ends an object or an array whose every element is followed by a comma.
func (e *encoder) close(closer string) {
	e.buf = append(bytes.TrimSuffix(e.buf, []byte(",")), closer...)
}

func (e *encoder) object(o *object, p unsafe.Pointer, depth int) error {
	e.put("{")
	for _, f := range o.fields {
		value := unsafe.Add(p, f.Offset)
		if f.omittable && f.Shape.IsZero(value) {
			continue
		}
		t := f.Shape
		if f.quoted && t.Kind == shape.Pointer && !t.IsZero(value) {
			t, value = t.Elem, *(*unsafe.Pointer)(value)
		}
		err := e.text(f.Name)
		if e.put(":"); err == nil && f.quoted && t.Kind != shape.Pointer {
			err = e.formatted(t, value)
		} else if err == nil {
			err = e.value(t, value, depth)
		}
		if err != nil {
			return shape.In(f.Name, err)
		}
		e.put(",")
	}
	e.close("}")
	return nil
}

func (e *encoder) entries(t *shape.Type, p unsafe.Pointer, depth int) error {
	entries, err := t.Entries(p)
	e.put("{")
	for _, entry := range entries {
		if err := e.text(entry.Key); err != nil {
			return err
		}
		e.put(":")
		if err := e.value(t.Elem, entry.Value, depth); err != nil {
			return err
		}
		e.put(",")
	}
	e.close("}")
	return err
}

func (e *encoder) anything(v any, depth int) error {
	for _, t := range []*shape.Type{anyObject, anyArray, anyString, anyBool, anyNumber} {
		if t.Go == reflect.TypeOf(v) {
			p := t.New()
			t.Value(p).Set(reflect.ValueOf(v))
			return e.value(t, p, depth)
		}
	}
	return fmt.Errorf("an any that holds the type %T would be read back as another; give the field that type", v)
}

// formatted writes a value's text as a string.
func (e *encoder) formatted(t *shape.Type, p unsafe.Pointer) (err error) {
	if e.scratch, err = t.Format(e.scratch[:0], p); err != nil {
		return err
	}
	if t.Kind == shape.Bytes || t.Kind == shape.Binary {
		e.buf = append(base64.StdEncoding.AppendEncode(append(e.buf, '"'), e.scratch), '"')
		return nil
	}
	return e.text(shape.Freeze(e.scratch))
}

// raw writes what MarshalJSON returns, on one line.
func (e *encoder) raw(t *shape.Type, p unsafe.Pointer, depth int) (err error) {
	if e.scratch, err = t.Format(e.scratch[:0], p); err != nil {
		return err
	}
	out := bytes.NewBuffer(e.buf)
	if err := json.Compact(out, e.scratch); err != nil {
		return fmt.Errorf("MarshalJSON of %s: %w", t.Go, err)
	}
	check := scanner{s: shape.Freeze(out.Bytes()), depth: depth}
	check.skip(len(e.buf))
	e.buf = out.Bytes()
	return check.err
}

func (e *encoder) number(s string) error {
	if (&scanner{s: s}).numberEnd(0) != len(s) {
		return fmt.Errorf("the json.Number %.40q is not a number", s)
	}
	e.put(s)
	return nil
}

func (e *encoder) text(s string) error {
	const hex = "0123456789abcdef"
	b := append(e.buf, '"')
	for scan, i := (scanner{s: s}), 0; ; i++ {
		end, ascii := scan.plain(i)
		if !ascii && !utf8.ValidString(s[i:end]) {
			return fmt.Errorf("%.40q is not valid UTF-8, which JSON cannot hold; use []byte, or Avro", s)
		}
		if b, i = append(b, s[i:end]...), end; i == len(s) {
			e.buf = append(b, '"')
			return nil
		}
		if short := strings.IndexByte(escaped, s[i]); short >= 0 {
			b = append(b, '\\', escapes[short])
		} else {
			b = append(b, '\\', 'u', '0', '0', hex[s[i]>>4], hex[s[i]&15])
		}
	}
}
