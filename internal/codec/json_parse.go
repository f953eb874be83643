package codec

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// A jsonReader reads what appendJSON writes, with any spacing and any order of members.
type jsonReader struct{ rest string }

func (n *node) parseJSON(s string, p unsafe.Pointer) error {
	r := jsonReader{s}
	n.at(p).SetZero()
	if err := r.value(n, p, 0); err != nil {
		return err
	}
	if r.take(""); r.rest != "" {
		return r.want("the end")
	}
	return nil
}

// take passes any blanks and then, if it is next, the token.
func (r *jsonReader) take(token string) (found bool) {
	r.rest, found = strings.CutPrefix(strings.TrimLeft(r.rest, " "), token)
	return found
}

func (r *jsonReader) want(what string) error {
	return fmt.Errorf("JSON: want %s at %s", what, excerpt(r.rest))
}

// list calls item for each of the items between two brackets.
func (r *jsonReader) list(opening, closing string, item func() error) error {
	if !r.take(opening) {
		return r.want(opening)
	}
	for first := true; !r.take(closing); first = false {
		if !first && !r.take(",") {
			return r.want(", or " + closing)
		}
		if err := item(); err != nil {
			return err
		}
	}
	return nil
}

// object calls item with each member's name, to read its value.
func (r *jsonReader) object(item func(name string) error) error {
	return r.list("{", "}", func() error {
		name, err := r.text()
		if err != nil {
			return err
		}
		if !r.take(":") {
			return r.want(":")
		}
		return item(name)
	})
}

// tuple reads an array of exactly count items.
func (r *jsonReader) tuple(count int, item func(i int) error) error {
	i := 0
	err := r.list("[", "]", func() error {
		if i++; i > count {
			return r.want("]")
		}
		return item(i - 1)
	})
	if err == nil && i < count {
		return fmt.Errorf("JSON: want %d elements, not %d", count, i)
	}
	return err
}

// value reads into p, which holds zero.
func (r *jsonReader) value(n *node, p unsafe.Pointer, depth int) error {
	if n.nilable && r.take("null") {
		return nil
	}
	if depth > maxDepth {
		return errTooDeep
	}
	switch n.kind {
	case kPointer:
		target := n.elem.alloc()
		*(*unsafe.Pointer)(p) = target
		return r.value(n.elem, target, depth+1)
	case kNone, kStruct:
		return r.object(func(name string) error {
			i := slices.IndexFunc(n.members, func(m member) bool { return m.name == name })
			if i < 0 {
				return fmt.Errorf("JSON: %s has no field %s", n.typ, excerpt(name))
			}
			return r.value(n.members[i].node, unsafe.Add(p, n.members[i].off), depth)
		})
	case kArray:
		return r.tuple(n.count, func(i int) error { return r.value(n.elem, n.index(p, i), depth) })
	case kSlice:
		n.makeSlice(p, 0)
		return r.list("[", "]", func() error {
			s := (*slice)(p)
			n.at(p).Grow(1)
			s.len++
			return r.value(n.elem, n.index(s.data, s.len-1), depth+1)
		})
	case kMap:
		return r.entries(n, p, depth+1)
	}
	s, err := r.atom(n)
	if err != nil {
		return err
	}
	return n.setAtom(s, p)
}

func (r *jsonReader) entries(n *node, p unsafe.Pointer, depth int) error {
	m := n.makeMap(p, 0)
	entry := func(readKey func(key unsafe.Pointer) error) error {
		key, elem := n.key.alloc(), n.elem.alloc()
		err := readKey(key)
		if err == nil {
			err = r.value(n.elem, elem, depth)
		}
		m.SetMapIndex(n.key.at(key), n.elem.at(elem))
		return err
	}
	if n.key.namesMembers() {
		return r.object(func(name string) error {
			return entry(func(key unsafe.Pointer) error { return n.key.setAtom(name, key) })
		})
	}
	return r.list("[", "]", func() error {
		return r.tuple(1, func(int) error {
			return entry(func(key unsafe.Pointer) error {
				err := r.value(n.key, key, depth)
				if err == nil && !r.take(",") {
					return r.want(",")
				}
				return err
			})
		})
	})
}

// atom returns the text of a value that the reader does not look into.
func (r *jsonReader) atom(n *node) (string, error) {
	r.take("")
	end := len(r.rest)
	switch {
	case n.kind == kMarshaler && n.marshaler == viaJSON:
		dec := json.NewDecoder(strings.NewReader(r.rest))
		if err := dec.Decode(new(json.RawMessage)); err != nil {
			return "", fmt.Errorf("JSON: %w", err)
		}
		end = int(dec.InputOffset())
	case n.kind > kFloat || strings.HasPrefix(r.rest, `"`):
		return r.text()
	default:
		if i := strings.IndexAny(r.rest, " ,]}"); i >= 0 {
			end = i
		}
	}
	s := r.rest[:end]
	r.rest = r.rest[end:]
	return s, nil
}

func (n *node) setAtom(s string, p unsafe.Pointer) (err error) {
	switch n.kind {
	case kString:
		*(*string)(p) = s
	case kBytes:
		*(*[]byte)(p), err = base64.StdEncoding.DecodeString(s)
	case kMarshaler:
		err = n.unmarshal(s, p)
	default:
		err = parseScalar(s, n.kind, p, n.size)
	}
	return n.fault(s, err)
}

// text reads a string.
func (r *jsonReader) text() (string, error) {
	if !r.take(`"`) {
		return "", r.want("a string")
	}
	var out []byte
	for {
		i := strings.IndexAny(r.rest, `"\`)
		if i < 0 {
			return "", errors.New("JSON: a string has no end")
		}
		plain, closed := r.rest[:i], r.rest[i] == '"'
		if r.rest = r.rest[i:]; closed {
			if r.rest = r.rest[1:]; out == nil {
				return plain, nil
			}
			return view(append(out, plain...)), nil
		}
		var ok bool
		if out, ok = r.escape(append(out, plain...)); !ok {
			return "", r.want("a valid escape")
		}
	}
}

// escape appends what the next escape sequence stands for.
func (r *jsonReader) escape(out []byte) ([]byte, bool) {
	if len(r.rest) >= 2 {
		if i := strings.IndexByte(jsonEscapes, r.rest[1]); i >= 0 {
			r.rest = r.rest[2:]
			return append(out, jsonEscaped[i]), true
		}
	}
	c, ok := r.codeUnit()
	switch {
	case 0xDC80 <= c && c <= 0xDCFF:
		return append(out, byte(c)), ok
	case utf16.IsSurrogate(c):
		low, _ := r.codeUnit()
		c = utf16.DecodeRune(c, low)
		ok = c != utf8.RuneError
	}
	return utf8.AppendRune(out, c), ok
}

func (r *jsonReader) codeUnit() (rune, bool) {
	if len(r.rest) < 6 || r.rest[:2] != `\u` {
		return 0, false
	}
	c, err := strconv.ParseUint(r.rest[2:6], 16, 16)
	if err == nil {
		r.rest = r.rest[6:]
	}
	return rune(c), err == nil
}
