package json

import (
	"bytes"
	"encoding/base64"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
	"github.com/sluice/sluice/internal/value/utf"
)

// Append adds the t at p to dst, with no line break. A [Decoder] reads it back.
func (c *Codec) Append(dst []byte, t *value.Type, p unsafe.Pointer) ([]byte, error) {
	return c.value(dst, t, p, value.Trail{})
}

func (c *Codec) value(dst []byte, t *value.Type, p unsafe.Pointer, trail value.Trail) (_ []byte, err error) {
	if t.IsNil(p) {
		return append(dst, "null"...), nil
	}
	switch t.Kind {
	case value.Bool, value.Int, value.Uint, value.Decimal:
		return t.Append(dst, p)
	case value.Float:
		if !digits.Finite(t.Float(p)) {
			return c.quoted(dst, t, p) // so that the line is still JSON
		}
		return t.Append(dst, p)
	case value.String:
		s := *(*string)(p)
		if !c.isNumber(t) {
			return c.text(dst, s)
		}
		if s == "" && c.View == value.Standard {
			s = "0"
		} else if (&scanner{s: s}).numberEnd(0) != len(s) {
			err = fmt.Errorf("the json.Number %.40q is not a number", s)
		}
		return append(dst, s...), err
	case value.Time:
		if value.UnixUnit(t.Layout) != 0 {
			return t.Append(dst, p)
		}
		return c.quoted(dst, t, p)
	case value.Text, value.Binary, value.Bytes, value.ByteArray:
		return c.quoted(dst, t, p)
	case value.JSON:
		return c.raw(dst, t, p, trail.Depth)
	case value.Pointer:
		return c.pointer(dst, t, *(*unsafe.Pointer)(p), trail)
	case value.Any:
		return c.anything(dst, *(*any)(p), trail)
	}
	if c.View == value.Record {
		if trail.Depth++; trail.Depth > value.MaxDepth {
			return dst, value.DepthError(value.MaxDepth)
		}
	}
	switch t.Kind {
	case value.Struct, value.Empty:
		return c.object(dst, c.fields[t.ID], p, trail)
	case value.Map:
		return c.entries(dst, t, p, trail)
	}
	dst = append(dst, '[')
	base, n := t.Elements(p)
	for i := 0; i < n && err == nil; i++ {
		elem := t.Elem.At(base, i)
		var inner value.Trail
		if inner, err = c.enter(trail, t, elem); err == nil {
			dst, err = c.value(dst, t.Elem, elem, inner)
			dst = append(dst, ',')
		}
	}
	return closeList(dst, ']'), err
}

// enter follows t to p. A record needs no trail, since its depth is small.
func (c *Codec) enter(trail value.Trail, t *value.Type, p unsafe.Pointer) (value.Trail, error) {
	if c.View == value.Record || t.Kind == value.Array {
		return trail, nil
	}
	trail, ok := trail.Enter(t, p)
	if !ok {
		return trail, trail.Err(t)
	}
	return trail, nil
}

// closeList replaces the comma after the last of a list's items, if it has any.
func closeList(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

func (c *Codec) pointer(dst []byte, t *value.Type, target unsafe.Pointer, trail value.Trail) ([]byte, error) {
	start := len(dst)
	trail, err := c.enter(trail, t, target)
	if err == nil {
		dst, err = c.value(dst, t.Elem, target, trail)
	}
	switch {
	case err != nil || dst[start] != 'n' && dst[start] != NotNil[0]:
		return dst, err
	case c.printed:
		return slices.Insert(dst, start, []byte(NotNil)...), nil
	}
	return dst, errors.New("a pointer to nil would be read back as a nil pointer")
}

func (c *Codec) object(dst []byte, fields []field, base unsafe.Pointer, trail value.Trail) (_ []byte, err error) {
	dst = append(dst, '{')
	for i := range fields {
		f := &fields[i]
		t, p := f.Type, unsafe.Add(base, f.Offset)
		if f.omittable && c.omits(t, p) {
			continue
		}
		if dst = append(dst, f.prefix...); !f.quoted || t.IsNil(p) {
			dst, err = c.value(dst, t, p, trail)
		} else if t.Kind == value.Pointer {
			dst, err = c.quoted(dst, t.Elem, *(*unsafe.Pointer)(p))
		} else {
			dst, err = c.quoted(dst, t, p)
		}
		if err != nil {
			return dst, value.In(f.Name, err)
		}
		dst = append(dst, ',')
	}
	return closeList(dst, '}'), nil
}

// omits reports whether omitempty leaves out the value at p. In a record, that loses nothing.
func (c *Codec) omits(t *value.Type, p unsafe.Pointer) bool {
	switch k := t.Go.Kind(); {
	case k == reflect.String:
		return *(*string)(p) == ""
	case c.View == value.Record: // bytes rather than ==, which takes -0 for 0
		return strings.Trim(unsafe.String((*byte)(p), t.Size), "\x00") == ""
	case k == reflect.Array || k == reflect.Slice || k == reflect.Map:
		return t.Value(p).Len() == 0
	default:
		return k != reflect.Struct && t.Value(p).IsZero()
	}
}

func (c *Codec) entries(dst []byte, t *value.Type, p unsafe.Pointer, trail value.Trail) ([]byte, error) {
	trail, err := c.enter(trail, t, *(*unsafe.Pointer)(p))
	if err != nil {
		return dst, err
	}
	opening, before, between, after, closing := byte('{'), "", ":", ",", byte('}')
	if !hasNames(t) {
		opening, before, between, after, closing = '[', "[", ",", "],", ']'
	}
	dst, err = t.AppendEntries(append(dst, opening), p, func(dst []byte, key, elem unsafe.Pointer) (_ []byte, err error) {
		if dst = append(dst, before...); hasNames(t) && !t.Key.IsNil(key) {
			dst, err = c.quoted(dst, t.Key, key)
		} else {
			dst, err = c.value(dst, t.Key, key, trail)
		}
		if err == nil {
			dst, err = c.value(append(dst, between...), t.Elem, elem, trail)
		}
		return append(dst, after...), err
	})
	return closeList(dst, closing), err
}

func (c *Codec) anything(dst []byte, v any, trail value.Trail) ([]byte, error) {
	for _, t := range anyTypes {
		if t.Go == reflect.TypeOf(v) {
			p := t.New()
			t.Value(p).Set(reflect.ValueOf(v))
			return c.value(dst, t, p, trail)
		}
	}
	return dst, fmt.Errorf("an any that holds the type %T would be read back as another; give the field that type", v)
}

// quoted writes a scalar's text as a string.
func (c *Codec) quoted(dst []byte, t *value.Type, p unsafe.Pointer) ([]byte, error) {
	start := len(dst)
	dst, err := t.Append(append(dst, '"'), p)
	text := value.StringOf(dst[start+1:])
	if err == nil && c.isBase64(t) {
		return append(base64.StdEncoding.AppendEncode(dst[:start+1], bytes.Clone(dst[start+1:])), '"'), nil
	}
	if end, ascii := plain(text, 0); err != nil || ascii && end == len(text) {
		return append(dst, '"'), err
	}
	return c.text(dst[:start], strings.Clone(text))
}

func (c *Codec) isBase64(t *value.Type) bool {
	return t.Kind == value.Bytes || t.Kind == value.Binary && !c.printed
}

// raw writes what MarshalJSON returns, on one line.
func (c *Codec) raw(dst []byte, t *value.Type, p unsafe.Pointer, depth int) ([]byte, error) {
	data, err := t.Marshal(p)
	if err != nil {
		return dst, err
	}
	out := bytes.NewBuffer(dst)
	if err := stdjson.Compact(out, data); err != nil {
		return dst, fmt.Errorf("MarshalJSON of %s: %w", t.Go, err)
	}
	check := scanner{s: value.StringOf(out.Bytes()), depth: depth, maxDepth: c.maxDepth()}
	check.skip(len(dst))
	return out.Bytes(), check.err
}

func (c *Codec) text(dst []byte, s string) ([]byte, error) {
	dst = append(dst, '"')
	for i := 0; ; i++ {
		end, ascii := plain(s, i)
		switch run := s[i:end]; {
		case ascii || utf.Valid(run) && (c.View != value.Standard || !strings.Contains(run, "\xe2\x80")):
			dst = append(dst, run...)
		case c.printed || utf.Valid(run):
			dst = c.escapeRunes(dst, run)
		default:
			return dst, fmt.Errorf("%.40q is not valid UTF-8, which JSON cannot hold; use []byte, or Avro", s)
		}
		if i = end; i == len(s) {
			return append(dst, '"'), nil
		}
		if short := strings.IndexByte(escaped, s[i]); short >= 0 {
			dst = append(dst, '\\', escapes[short])
		} else {
			dst = fmt.Appendf(dst, `\u%04x`, s[i])
		}
	}
}

// escapeRunes escapes bytes that are not UTF-8, and the line separators that encoding/json does.
func (c *Codec) escapeRunes(dst []byte, s string) []byte {
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			dst = fmt.Appendf(dst, `\udc%02x`, s[0])
		case (r == '\u2028' || r == '\u2029') && !c.printed:
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = append(dst, s[:size]...)
		}
		s = s[size:]
	}
	return dst
}
