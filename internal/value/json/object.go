package json

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
)

// Limits on what an object remembers, for files whose keys never repeat.
const (
	maxRemembered = 1024
	maxKeyLen     = 256
)

// object is a struct, and what one decoder has learnt of the keys that fill it.
type object struct {
	fields []field
	byFold map[string][]*field
	byKey  map[string]binding
	bound  bool // whether any key has fitted a field
	// leads holds the text that came before each value last time, such as
	// `, "year":`. Lines mostly repeat it, and then one comparison reads a key.
	leads []lead
}

type binding struct {
	field *field // nil for a key that the struct does not want
	match value.Match
}

type lead struct {
	text []byte
	binding
	word, mask [2]uint64 // the first 16 bytes of text
	quick      bool      // that is all of text, and any field is a scalar, so it is cheap to read again
}

func (l *lead) set(text string, b binding) {
	*l = lead{text: append(l.text[:0], text...), binding: b}
	l.quick = len(text) <= 16 && (b.field == nil || b.field.Type.Pointee().Kind <= value.Time && !b.field.quoted)
	for i := range min(len(text), 16) {
		l.word[i/8] |= uint64(text[i]) << (i % 8 * 8)
		l.mask[i/8] |= 0xff << (i % 8 * 8)
	}
}

// bind finds the field that a key fits best.
func (d *Decoder) bind(o *object, key string) binding {
	b, known := o.byKey[key]
	if known {
		return b
	}
	if o.byKey == nil {
		o.byKey, o.byFold = map[string]binding{}, map[string][]*field{}
		for i := range o.fields {
			name := value.Fold(o.fields[i].Name)
			o.byFold[name] = append(o.byFold[name], &o.fields[i])
		}
	}
	for _, f := range o.byFold[value.Fold(key)] {
		if m := f.Matches(f.Name, key); m > b.match && m >= leastMatch[d.codec.View] {
			b, o.bound = binding{f, m}, true
		}
	}
	if len(o.byKey) < maxRemembered && len(key) <= maxKeyLen {
		o.byKey[strings.Clone(key)] = b
	}
	return b
}

// NeedsMatch reports whether t is a struct that any object passes for, and no key has yet
// fitted one of its fields.
func (d *Decoder) NeedsMatch(t *value.Type) bool {
	o := &d.objects[t.ID]
	return t.Kind == value.Struct && !o.bound && len(o.fields) > 0 &&
		!slices.ContainsFunc(o.fields, func(f field) bool { return !f.omittable && !f.Type.Nilable }) &&
		!slices.ContainsFunc(d.Fill, func(fill func(unsafe.Pointer) error) bool { return fill != nil })
}

// Keys gives the first keys that objects of the struct t have had.
func (d *Decoder) Keys(t *value.Type) []string {
	return slices.Sorted(maps.Keys(d.objects[t.ID].byKey))
}

var leastMatch = [...]value.Match{value.Record: value.Folded, value.Standard: value.AnyCase, value.Printed: value.Same}

// lead reads up to the value of the object's nth member.
func (d *Decoder) lead(o *object, i, n int) (b binding, next int, more bool) {
	key, next, more := d.member(i, n)
	if !more {
		return b, next, false
	}
	if b = d.bind(o, key); b.field == nil && d.codec.printed {
		return b, d.fail(i, fmt.Errorf("the struct has no field %s", value.Excerpt(key))), false
	}
	if n <= len(o.leads) && n < maxRemembered && next-i <= maxKeyLen {
		if n == len(o.leads) {
			o.leads = append(o.leads, lead{})
		}
		o.leads[n].set(d.s[i:next], b)
	}
	return b, next, true
}

var (
	errMissing = errors.New("is missing")
	errTwice   = errors.New("appears twice")
)

func (d *Decoder) object(o *object, start int, p unsafe.Pointer) int {
	if d.peek(start) != '{' {
		return d.want(start, "an object")
	}
	var few [32]state
	states := few[:]
	if len(o.fields) > len(few) {
		states = make([]state, len(o.fields))
	}
	if d.careful {
		d.survey(o, start, states)
	}
	i, n, found := d.enter(start), 0, 0
	for ; i != failed; n++ {
		if !d.careful {
			var run, filled int
			i, run, filled = d.repeat(o.leads[min(n, len(o.leads)):], i, p, states)
			n, found = n+run, found+filled
		}
		var b binding
		var more bool
		if n < len(o.leads) && d.has(i, value.StringOf(o.leads[n].text)) {
			b, i = o.leads[n].binding, d.space(i+len(o.leads[n].text))
		} else if d.peek(i) == '}' {
			d.depth--
			i++
			break
		} else if b, i, more = d.lead(o, i, n); !more {
			break
		}
		f := b.field
		if f == nil || b.match < states[f.index].best {
			i = d.skip(i)
			continue
		}
		switch target := unsafe.Add(p, f.Offset); {
		case states[f.index].seen:
			i = d.fail(i, errTwice)
		case f.omittable && d.has(i, "null"):
			i += len("null")
		case f.quoted && d.peek(i) == '"':
			i = d.quoted(f.Type, i, target)
		default:
			i = d.value(f.Type, i, target)
		}
		if i == failed {
			return d.in(f.Name)
		}
		states[f.index].seen = true
		found++
	}
	if i != failed && found < len(o.fields) {
		if err := d.missing(o, states, p); err != nil {
			return d.fail(start, err)
		}
	}
	return i
}

// missing deals with the fields that the object which has just ended had no key for.
func (d *Decoder) missing(o *object, states []state, p unsafe.Pointer) error {
	for n := range o.fields {
		switch f := &o.fields[n]; {
		case states[n].seen:
		case d.depth == 0 && n < len(d.Fill) && d.Fill[n] != nil:
			if err := d.Fill[n](p); err != nil {
				return err
			}
		case !f.omittable && !f.Type.Nilable:
			return value.In(f.Name, absent(errMissing, f.Type))
		}
	}
	return nil
}

// repeat is the quick way through members that are led as they were last time, and
// hold the commonest values. It stops before any other, and says how many it read
// and how many fields they filled.
func (d *Decoder) repeat(leads []lead, i int, p unsafe.Pointer, states []state) (next, n, filled int) {
	s := d.s
	for ; n < len(leads) && i+16 <= len(s); n++ {
		l := &leads[n]
		f, ahead := l.field, value.BytesOf(s)[i:i+16]
		differ := (binary.LittleEndian.Uint64(ahead)&l.mask[0] ^ l.word[0]) | (binary.LittleEndian.Uint64(ahead[8:])&l.mask[1] ^ l.word[1])
		if differ != 0 || !l.quick || f != nil && states[f.index].seen {
			break
		}
		from, end := i+len(l.text), failed
		if f == nil {
			if c := d.peek(from); c == '"' {
				if end, _ = plain(s, from+1); d.peek(end) == '"' {
					end++
				} else {
					end = d.skipText(from)
				}
			} else if c-'1' <= 8 {
				if end = digits.Skip(s, from); d.peek(end) != ',' {
					end = d.numberEnd(from)
				}
			} else if c != '{' && c != '[' {
				end = d.skip(from)
			}
			if end == failed {
				break
			}
			i = end
			continue
		}
		target := unsafe.Add(p, f.Offset)
		if t := f.Type; t.Size == 8 && (t.Kind == value.Int || t.Kind == value.Uint) {
			u, stop := digits.ScanShort(s, from, 0)
			if uint(stop-from-1) < 18 && stop < len(s) && (s[stop] == ',' || s[stop] == '}') && (s[from] != '0' || stop == from+1) {
				*(*uint64)(target), end = u, stop
			} else {
				break
			}
		} else if f.omittable && d.peek(from) == 'n' {
			break
		} else if t.Kind == value.String && d.peek(from) == '"' && !d.codec.isNumber(t) {
			*(*string)(target), end = d.text(from, "a string")
		} else if t.Kind == value.Float {
			end = d.number(t, from, target)
		} else {
			end = d.value(t, from, target)
		}
		if end == failed {
			f.Type.Value(target).SetZero()
			break
		}
		i, states[f.index].seen = end, true
		filled++
	}
	return i, n, filled
}

// state is what is known of one field while one object is read.
type state struct {
	best value.Match // keys that fit the field less well than this are passed over
	seen bool
}

// survey finds how well the best of an object's keys fits each field. It leaves
// a fault in the syntax for the second pass to meet.
func (d *Decoder) survey(o *object, i int, states []state) {
	depth := d.depth
	i = d.enter(i)
	for n := 0; ; n++ {
		key, next, more := d.member(i, n)
		if !more {
			d.depth = depth
			return
		}
		if b := d.bind(o, key); b.field != nil {
			states[b.field.index].best = max(states[b.field.index].best, b.match)
		}
		i = d.skip(next)
	}
}

// quoted reads a value that is inside a string, as the tag option "string" asks.
func (d *Decoder) quoted(t *value.Type, i int, p unsafe.Pointer) int {
	if d.has(i, `""`) || d.has(i, `"null"`) {
		return d.want(i, fmt.Sprintf("a value of type %s", t.Pointee().Go))
	}
	end := d.value(t, i+1, p)
	if end == failed {
		return failed
	}
	if d.peek(end) != '"' {
		return d.want(end, "a closing quote")
	}
	return end + 1
}
