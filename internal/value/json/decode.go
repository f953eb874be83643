package json

import (
	"cmp"
	"encoding/base64"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
)

// Decoder reads values, in one goroutine.
type Decoder struct {
	// Fill may have a function for each field of the outermost struct, which sets that field
	// in the struct at p where the object has no key for it.
	Fill []func(p unsafe.Pointer) error

	scanner
	codec   *Codec
	heap    value.Heap
	objects []object // by type ID
	// careful makes objects look at all their keys first. That is only needed
	// where two keys fit one field, so it is off until a line fails without it.
	careful bool
}

// NewDecoder returns a decoder.
func (c *Codec) NewDecoder() *Decoder {
	d := &Decoder{scanner: scanner{maxDepth: c.maxDepth(), anyBytes: c.printed}, codec: c, heap: c.NewHeap()}
	for _, fields := range c.fields {
		d.objects = append(d.objects, object{fields: fields})
	}
	return d
}

// maxDepth counts arrays and objects. Outside a record, a few may stand for each step of a trail.
func (c *Codec) maxDepth() int {
	if c.View == value.Record {
		return value.MaxDepth
	}
	return 10 * value.MaxTrail
}

// Decode reads text into the zero value of type t at p. An error names the column.
func (d *Decoder) Decode(t *value.Type, p unsafe.Pointer, text string) error {
	if d.line(t, p, text) {
		return nil
	}
	if !d.careful && d.codec.View == value.Record && !errors.Is(d.err, value.ErrTooLarge) {
		t.Value(p).SetZero()
		d.careful = true
		if d.careful = d.line(t, p, text); d.careful {
			return nil
		}
	}
	return &Error{d.errAt, 1 + utf8.RuneCountInString(text[:d.errAt]), d.err}
}

// Error is a fault in a value's text.
type Error struct {
	Offset, Column int
	Err            error
}

func (e *Error) Error() string { return fmt.Sprintf("column %d: %v", e.Column, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

func (d *Decoder) line(t *value.Type, p unsafe.Pointer, line string) (ok bool) {
	d.s, d.depth = line, 0
	d.heap.Reset()
	i := d.value(t, d.space(0), p)
	if i != failed && d.space(i) < len(line) {
		i = d.want(d.space(i), "the end of the line")
	}
	return i != failed
}

var errNull = errors.New("is null")

// value reads the value at i into the zero value of type t at p.
func (d *Decoder) value(t *value.Type, i int, p unsafe.Pointer) int {
	if d.peek(i) == 'n' && d.has(i, "null") {
		if t.Nilable {
			return i + len("null")
		}
		if !zeroIsNull(t) && (t.Kind != value.JSON || d.codec.View == value.Record) {
			return d.fail(i, absent(errNull, t))
		}
	}
	switch t.Kind {
	case value.Int, value.Uint, value.Float:
		return d.number(t, i, p)
	case value.Bool:
		return d.boolean(i, (*bool)(p))
	case value.String:
		if d.codec.isNumber(t) {
			break
		}
		*(*string)(p), i = d.text(i, "a string")
		return i
	case value.Struct, value.Empty:
		return d.object(&d.objects[t.ID], i, p)
	case value.Pointer:
		return d.pointer(t, i, p)
	case value.Slice, value.Array:
		return d.array(t, i, p)
	case value.Map:
		return d.entries(t, i, p)
	case value.Any:
		return d.anything(i, (*any)(p))
	}
	return d.parsed(t, i, p)
}

// zeroIsNull tells a type such as an option, which has a meaning for null, from
// one such as big.Int, which would take it for 0.
func zeroIsNull(t *value.Type) bool {
	if t.Kind != value.JSON || !reflect.PointerTo(t.Go).Implements(reflect.TypeFor[stdjson.Marshaler]()) {
		return false
	}
	text, err := t.Marshal(t.New())
	return err == nil && string(text) == "null"
}

func absent(how error, t *value.Type) error {
	return fmt.Errorf("%w, which the type %s cannot hold; to allow that, use a pointer or tag the field omitempty", how, t.Go)
}

func (d *Decoder) boolean(i int, b *bool) int {
	if *b = d.has(i, "true"); *b {
		return i + len("true")
	}
	if d.has(i, "false") {
		return i + len("false")
	}
	return d.want(i, "true or false")
}

// pointer counts as a level if it leads to another, lest a type that points at itself never end.
func (d *Decoder) pointer(t *value.Type, i int, p unsafe.Pointer) int {
	if d.codec.printed && d.has(i, NotNil) {
		i += len(NotNil)
	}
	if t.Elem.Kind != value.Pointer {
		return d.value(t.Elem, i, d.heap.Point(t, p))
	}
	if d.enter(i) == failed {
		return failed
	}
	i = d.value(t.Elem, i, d.heap.Point(t, p))
	d.depth--
	return i
}

// parsed reads the kinds that are made from text.
func (d *Decoder) parsed(t *value.Type, i int, p unsafe.Pointer) (end int) {
	var text string
	switch isNumber := t.Kind == value.String; {
	case t.Kind == value.JSON:
		if end = d.skip(i); end != failed {
			text = d.s[i:end]
		}
	case isNumber || (t.Kind == value.Decimal || value.UnixUnit(t.Layout) != 0) && d.peek(i) != '"':
		if end = d.numberEnd(i); end == failed {
			return d.want(i, "a number")
		}
		text = d.s[i:end]
	case t.Kind == value.Time && t.Layout == "":
		text, end = d.text(i, "a string (for a number, tag the field `time:\"unix\"` or `time:\"unixmilli\"`)")
	default:
		text, end = d.text(i, "a string")
	}
	if end == failed {
		return failed
	}
	if d.codec.isBase64(t) {
		b, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return d.want(i, "a string in base64")
		}
		text = value.StringOf(b)
	}
	if err := t.Parse(p, text); err != nil {
		return d.fail(i, t.Misfit(text, err))
	}
	return end
}

func (d *Decoder) array(t *value.Type, start int, p unsafe.Pointer) int {
	if d.peek(start) != '[' {
		return d.want(start, "an array")
	}
	if t.Kind == value.Slice {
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
			return d.fail(i, value.ErrTooLarge)
		}
		if elem := d.heap.Next(t, p, n); elem != nil {
			i = d.value(t.Elem, i, elem)
		} else {
			i = d.skip(i)
		}
	}
}

func (d *Decoder) entries(t *value.Type, i int, p unsafe.Pointer) int {
	if !hasNames(t) {
		return d.pairs(t, i, p)
	}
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
			return d.fail(start, value.ErrTooLarge)
		}
		if i = d.value(t.Elem, start, elem); i == failed {
			return d.in(value.Excerpt(key))
		}
		if err := d.heap.PutText(t, p, key, elem); err != nil {
			return d.fail(start, err)
		}
		t.Elem.Value(elem).SetZero()
	}
}

// in places the recorded error inside a field.
func (d *Decoder) in(name string) int { return d.fail(d.errAt, value.In(name, d.err)) }

// pairs reads a Map from a list of [key, value].
func (d *Decoder) pairs(t *value.Type, i int, p unsafe.Pointer) int {
	if d.peek(i) != '[' {
		return d.want(i, "an array")
	}
	d.heap.Empty(t, p)
	i = d.enter(i)
	for n := 0; ; n++ {
		var more bool
		if i, more = d.element(i, n, ']'); !more {
			return i
		}
		if !d.heap.Fits(1, t.Elem) {
			return d.fail(i, value.ErrTooLarge)
		}
		key, elem := t.Key.New(), t.Elem.New()
		if i = d.pass(i, '['); i != failed {
			i = d.pass(d.value(t.Key, i, key), ',')
		}
		if i != failed {
			i = d.pass(d.value(t.Elem, i, elem), ']')
			d.heap.Put(t, p, key, elem)
		}
	}
}

func (d *Decoder) anything(i int, v *any) int {
	t := cmp.Or(anyTypes[d.peek(i)], anyTypes['0'])
	p := d.heap.New(t)
	i = d.value(t, i, p)
	*v = t.Value(p).Interface()
	return i
}
