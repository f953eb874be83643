// Package jsonl reads and writes one JSON value a line.
//
// The usual libraries turn null, a missing field and invalid UTF-8 into zeros and
// replacement characters without a word, and cannot write NaN. This one refuses
// the former and carries the latter, and its strings are parts of the line.
package jsonl

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/internal/value/shape"
)

// Codec is the JSON form of T. It is safe for concurrent use.
type Codec[T any] struct{ tree *shape.Tree }

// For returns the codec of T, or says why JSON cannot hold a T.
func For[T any]() (Codec[T], error) {
	tree, err := shape.Of(reflect.TypeFor[T](), "json", shape.JSON, shape.Text, shape.Binary)
	return Codec[T]{tree}, err
}

var numberType = reflect.TypeFor[json.Number]()

// Decoder reads lines, in one goroutine.
type Decoder[T any] struct{ decoder }

type decoder struct {
	scanner
	root    *shape.Type
	heap    shape.Heap
	objects []*object // by type ID
	// careful makes objects look at all their keys first. That is only needed
	// where two keys fit one field, so it is off until a line fails without it.
	careful bool
}

// NewDecoder returns a decoder.
func (c Codec[T]) NewDecoder() *Decoder[T] {
	return &Decoder[T]{decoder{root: c.tree.Root, heap: c.tree.NewHeap(), objects: newObjects(c.tree)}}
}

// Decode overwrites *rec with the value in line. An error names the column.
func (d *Decoder[T]) Decode(line string, rec *T) error {
	var zero T
	*rec = zero
	if d.line(line, unsafe.Pointer(rec)) {
		return nil
	}
	if !d.careful && !errors.Is(d.err, shape.ErrTooLarge) {
		*rec, d.careful = zero, true
		if d.careful = d.line(line, unsafe.Pointer(rec)); d.careful {
			return nil
		}
	}
	return fmt.Errorf("column %d: %w", 1+utf8.RuneCountInString(line[:d.errAt]), d.err)
}

func (d *decoder) line(line string, p unsafe.Pointer) (ok bool) {
	d.s, d.depth = line, 0
	d.heap.Reset()
	i := d.value(d.root, d.space(0), p)
	if i != failed && d.space(i) < len(line) {
		i = d.want(d.space(i), "the end of the line")
	}
	return i != failed
}

var errNull = errors.New("is null")

// value reads the value at i into the zero value of type t at p.
func (d *decoder) value(t *shape.Type, i int, p unsafe.Pointer) int {
	if d.peek(i) == 'n' && d.has(i, "null") {
		if t.Nilable() {
			return i + len("null")
		}
		if !zeroIsNull(t) {
			return d.fail(i, absent(errNull, t))
		}
	}
	switch t.Kind {
	case shape.Int, shape.Uint:
		return d.integer(t, i, p)
	case shape.Float:
		return d.float(t, i, p)
	case shape.Bool:
		return d.boolean(i, (*bool)(p))
	case shape.String:
		if t.Go == numberType {
			return d.number(i, (*json.Number)(p))
		}
		*(*string)(p), i = d.text(i, "a string")
		return i
	case shape.Struct:
		return d.object(d.objects[t.ID], i, p)
	case shape.Pointer:
		return d.value(t.Elem, i, d.heap.Point(t, p))
	case shape.Slice, shape.Array:
		return d.array(t, i, p)
	case shape.Map:
		return d.entries(t, i, p)
	case shape.Any:
		return d.anything(i, (*any)(p))
	}
	return d.parsed(t, i, p)
}

// zeroIsNull tells a type such as an option, which has a meaning for null, from
// one such as big.Int, which would take it for 0.
func zeroIsNull(t *shape.Type) bool {
	m, ok := reflect.New(t.Go).Interface().(json.Marshaler)
	if !ok || t.Kind != shape.JSON {
		return false
	}
	text, err := m.MarshalJSON()
	return err == nil && string(text) == "null"
}

func absent(how error, t *shape.Type) error {
	return fmt.Errorf("%w, which the type %s cannot hold; to allow that, use a pointer or tag the field omitempty", how, t.Go)
}

func (d *decoder) boolean(i int, b *bool) int {
	if *b = d.has(i, "true"); *b {
		return i + len("true")
	}
	if d.has(i, "false") {
		return i + len("false")
	}
	return d.want(i, "true or false")
}

func (d *decoder) number(i int, n *json.Number) int {
	end := d.numberEnd(i)
	if end == failed {
		return d.want(i, "a number")
	}
	*n = json.Number(d.s[i:end])
	return end
}

// parsed reads the kinds that are made from text.
func (d *decoder) parsed(t *shape.Type, i int, p unsafe.Pointer) (end int) {
	var text string
	if t.Kind != shape.JSON {
		text, end = d.text(i, "a string")
	} else if end = d.skip(i); end != failed {
		text = d.s[i:end]
	}
	if end == failed {
		return failed
	}
	if t.Kind == shape.Bytes || t.Kind == shape.Binary {
		b, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return d.want(i, "a string in base64")
		}
		text = shape.Freeze(b)
	}
	if err := t.Parse(p, text); err != nil {
		return d.fail(i, err)
	}
	return end
}

func (d *decoder) array(t *shape.Type, start int, p unsafe.Pointer) int {
	if d.peek(start) != '[' {
		return d.want(start, "an array")
	}
	if t.Kind == shape.Slice {
		d.heap.Empty(t, p)
	}
	i := d.enter(start)
	for n := 0; ; n++ {
		var more bool
		if i, more = d.element(i, n, ']'); !more {
			if err := t.CheckLen(n); err != nil && i != failed {
				return d.fail(start, err)
			}
			return i
		}
		if !d.heap.Fits(1, t.Elem) {
			return d.fail(i, shape.ErrTooLarge)
		}
		if elem := d.heap.Next(t, p, n); elem != nil {
			i = d.value(t.Elem, i, elem)
		} else {
			i = d.skip(i)
		}
	}
}

func (d *decoder) entries(t *shape.Type, i int, p unsafe.Pointer) int {
	if d.peek(i) != '{' {
		return d.want(i, "an object")
	}
	d.heap.Empty(t, p)
	elem := t.Elem.New()
	i = d.enter(i)
	for n := 0; ; n++ {
		key, start, more := d.member(i, n)
		if !more {
			return start
		}
		if !d.heap.Fits(1, t.Elem) {
			return d.fail(start, shape.ErrTooLarge)
		}
		if i = d.value(t.Elem, start, elem); i == failed {
			return d.in(fmt.Sprintf("%.40q", key))
		}
		if err := d.heap.Put(t, p, key, elem); err != nil {
			return d.fail(start, err)
		}
		t.Elem.Value(elem).SetZero()
	}
}

// in places the recorded error inside a field.
func (d *decoder) in(name string) int { return d.fail(d.errAt, shape.In(name, d.err)) }

// The types that an any holds, beside nil. A json.Number keeps every digit.
var (
	anyObject = mustShape[map[string]any]()
	anyArray  = mustShape[[]any]()
	anyString = mustShape[string]()
	anyBool   = mustShape[bool]()
	anyNumber = mustShape[json.Number]()
)

func mustShape[T any]() *shape.Type {
	c, err := For[T]()
	if err != nil {
		panic(err)
	}
	return c.tree.Root
}

func (d *decoder) anything(i int, v *any) int {
	t := anyNumber
	switch d.peek(i) {
	case '{':
		t = anyObject
	case '[':
		t = anyArray
	case '"':
		t = anyString
	case 't', 'f':
		t = anyBool
	}
	p := d.heap.New(t)
	i = d.value(t, i, p)
	*v = t.Value(p).Interface()
	return i
}
