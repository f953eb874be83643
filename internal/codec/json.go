package codec

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// JSON is written here, not by encoding/json, because that drops unexported fields, replaces
// invalid UTF-8, and fails on NaN and on maps with float or struct keys.

// A member is a field of a JSON object.
type member struct {
	name   string
	prefix string // "name":
	off    uintptr
	node   *node
}

// nameMembers fills n.members. As in encoding/json, a tag renames or omits a field, and an
// embedded struct lends its fields; but where names would clash, Go's own are used.
func (n *node) nameMembers() {
	n.members = n.tagged(0)
	names := map[string]bool{}
	for _, m := range n.members {
		names[m.name] = true
	}
	if len(names) < len(n.members) {
		n.members = nil
		for _, f := range n.fields {
			if f.Tag.Get("json") != "-" {
				n.members = append(n.members, newMember(f.Name, f.Offset, f.node))
			}
		}
	}
}

func (n *node) tagged(off uintptr) (members []member) {
	for _, f := range n.fields {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Tag.Get("json") == "-":
		case name != "":
			members = append(members, newMember(name, off+f.Offset, f.node))
		case f.Anonymous && f.kind == kStruct:
			members = append(members, f.tagged(off+f.Offset)...)
		default:
			members = append(members, newMember(f.Name, off+f.Offset, f.node))
		}
	}
	return members
}

func newMember(name string, off uintptr, n *node) member {
	return member{name, string(appendJSONString(nil, name)) + ":", off, n}
}

// appendJSONString writes a byte that is not UTF-8 as one of the lone surrogates \udc80 to
// \udcff, as Python's surrogateescape does.
func appendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for i := 0; i < len(s); i++ {
		switch b := s[i]; {
		case b >= utf8.RuneSelf:
			if _, width := utf8.DecodeRuneInString(s[i:]); width > 1 {
				dst = append(dst, s[i:i+width]...)
				i += width - 1
			} else {
				dst = append(dst, '\\', 'u', 'd', 'c', hexDigits[b>>4], hexDigits[b&15])
			}
		case b >= ' ' && b != '"' && b != '\\':
			dst = append(dst, b)
		default:
			if j := strings.IndexByte(jsonEscaped, b); j >= 0 {
				dst = append(dst, '\\', jsonEscapes[j])
			} else {
				dst = append(dst, '\\', 'u', '0', '0', hexDigits[b>>4], hexDigits[b&15])
			}
		}
	}
	return append(dst, '"')
}

const (
	jsonEscaped = "\"\\\b\f\n\r\t/"
	jsonEscapes = `"\bfnrt/`
)

// closeList replaces the comma after the last of a list's items, if it has any.
func closeList(dst []byte, bracket byte) []byte {
	return append(bytes.TrimSuffix(dst, []byte{','}), bracket)
}

func (n *node) appendJSON(dst []byte, p unsafe.Pointer, t trail) []byte {
	if n.isNil(p) {
		return append(dst, "null"...)
	}
	switch n.kind {
	case kNone:
		return append(dst, "{}"...)
	case kString:
		return appendJSONString(dst, *(*string)(p))
	case kBytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), *(*[]byte)(p)), '"')
	case kMarshaler:
		if n.marshaler != viaJSON {
			return appendJSONString(dst, view(n.marshal(p)))
		}
		out := bytes.NewBuffer(dst)
		if err := json.Compact(out, n.marshal(p)); err != nil {
			panic(&Error{fmt.Errorf("marshaling %s: MarshalJSON wrote bad JSON: %w", n.typ, err)})
		}
		return out.Bytes()
	case kPointer:
		target := *(*unsafe.Pointer)(p)
		return n.elem.appendJSON(dst, target, t.enter(n, target))
	case kStruct:
		dst = append(dst, '{')
		for _, m := range n.members {
			dst = append(m.node.appendJSON(append(dst, m.prefix...), unsafe.Add(p, m.off), t), ',')
		}
		return closeList(dst, '}')
	case kArray:
		dst = append(dst, '[')
		for i := range n.count {
			dst = append(n.elem.appendJSON(dst, n.index(p, i), t), ',')
		}
		return closeList(dst, ']')
	case kSlice:
		s := (*slice)(p)
		dst = append(dst, '[')
		for i := range s.len {
			elem := n.index(s.data, i)
			dst = append(n.elem.appendJSON(dst, elem, t.enter(n, elem)), ',')
		}
		return closeList(dst, ']')
	case kMap:
		return n.appendJSONMap(dst, p, t.enter(n, *(*unsafe.Pointer)(p)))
	}
	start := len(dst)
	dst = appendScalar(dst, n.kind, p, n.size)
	// NaN and the infinities, which end in a letter, are not JSON numbers.
	if n.kind == kTime || n.kind == kByteArray || n.kind == kFloat && dst[len(dst)-1] > '9' {
		dst = append(slices.Insert(dst, start, '"'), '"')
	}
	return dst
}

// namesMembers reports whether a map with keys of n is a JSON object. Any other map is a list
// of [key, value] pairs.
func (n *node) namesMembers() bool {
	return kBool <= n.kind && n.kind <= kByteArray || n.kind == kMarshaler && n.marshaler != viaJSON
}

func (n *node) appendJSONMap(dst []byte, p unsafe.Pointer, t trail) []byte {
	if !n.key.namesMembers() {
		return closeList(n.appendEntries(append(dst, '['), p, func(dst []byte, key, elem unsafe.Pointer) []byte {
			dst = append(n.key.appendJSON(append(dst, '['), key, t), ',')
			return append(n.elem.appendJSON(dst, elem, t), ']', ',')
		}), ']')
	}
	return closeList(n.appendEntries(append(dst, '{'), p, func(dst []byte, key, elem unsafe.Pointer) []byte {
		start := len(dst)
		if dst = n.key.appendJSON(dst, key, t); dst[start] != '"' {
			dst = append(slices.Insert(dst, start, '"'), '"')
		}
		return append(n.elem.appendJSON(append(dst, ':'), elem, t), ',')
	}), '}')
}
