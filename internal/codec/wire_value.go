package codec

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
)

// present starts the field of a byte slice or marshaler that is not nil. An empty field is nil.
const present = "="

// appendWire writes a separator after every field.
func (n *node) appendWire(dst []byte, base unsafe.Pointer, ascii bool, t value.Trail) []byte {
	for i := range n.leaves {
		l := &n.leaves[i]
		p := unsafe.Add(base, l.off)
		switch l.kind {
		case value.String:
			dst = appendEscaped(dst, *(*string)(p), ascii)
		case value.Int:
			dst = digits.AppendInt(dst, value.LoadInt(p, l.size))
		case value.Time:
			dst = value.AppendTime(dst, *(*time.Time)(p))
		case value.Bytes:
			if b := *(*[]byte)(p); b != nil {
				dst = appendEscaped(append(dst, present...), value.StringOf(b), ascii)
			}
		case marshaled:
			if !l.node.IsNil(p) {
				dst = appendEscaped(append(dst, present...), value.StringOf(must(l.node.Marshal(p))), ascii)
			}
		case value.Array:
			for j := range l.node.Len {
				dst = l.node.elem.appendWire(dst, l.node.Elem.At(p, j), ascii, t)
			}
			continue
		case value.Slice, value.Map, value.Pointer:
			if !l.node.IsNil(p) {
				dst = l.node.appendCounted(dst, p, ascii, t)
				continue
			}
		default:
			dst = must(l.node.Append(dst, p))
		}
		dst = append(dst, separator)
	}
	return dst
}

// appendCounted writes how many things a pointer, slice or map holds, and then their fields.
func (n *node) appendCounted(dst []byte, p unsafe.Pointer, ascii bool, t value.Trail) []byte {
	target := *(*unsafe.Pointer)(p)
	switch n.kind {
	case value.Pointer:
		return n.elem.appendWire(append(dst, '1', separator), target, ascii, n.enter(t, target))
	case value.Map:
		inner := n.enter(t, target)
		dst = append(digits.AppendInt(dst, int64(n.Value(p).Len())), separator)
		return must(n.AppendEntries(dst, p, func(dst []byte, key, elem unsafe.Pointer) ([]byte, error) {
			return n.elem.appendWire(n.key.appendWire(dst, key, ascii, inner), elem, ascii, inner), nil
		}))
	}
	_, length := n.Elements(p)
	dst = append(digits.AppendInt(dst, int64(length)), separator)
	for i := 0; i < length && n.elem.minFields > 0; i++ {
		elem := n.Elem.At(target, i)
		dst = n.elem.appendWire(dst, elem, ascii, n.enter(t, elem))
	}
	return dst
}

func (n *node) parseWire(r *fieldReader, base unsafe.Pointer, depth int) error {
	for i := range n.leaves {
		l := &n.leaves[i]
		p := unsafe.Add(base, l.off)
		if l.kind == value.Int && l.size == 8 && r.nextNatural((*uint64)(p)) {
			continue
		}
		if err := l.node.parseLeaf(r, p, depth); err != nil {
			return within(l.name, err)
		}
	}
	return nil
}

func (n *node) parseLeaf(r *fieldReader, p unsafe.Pointer, depth int) (err error) {
	if n.kind == value.Array {
		return n.parseElements(r, p, n.Len, depth)
	}
	s, ok := r.next()
	if !ok {
		return errMissing
	}
	switch n.kind {
	case value.String:
		*(*string)(p), err = unescape(s, r.ascii, false)
	case value.Bytes, marshaled:
		err = n.parseOpaque(s, p, r.ascii)
	case value.Slice, value.Map, value.Pointer:
		return n.parseCounted(r, s, p, depth+1)
	default:
		err = n.Parse(p, s)
	}
	if err != nil {
		return n.fault(s, err)
	}
	return nil
}

func (n *node) parseOpaque(s string, p unsafe.Pointer, ascii bool) error {
	if s == "" && n.Nilable {
		n.Value(p).SetZero()
		return nil
	}
	s, ok := strings.CutPrefix(s, present)
	if !ok {
		return errors.New("want " + present + " before its bytes")
	}
	data, err := unescape(s, ascii, false)
	if err != nil {
		return err
	}
	if n.kind == marshaled {
		return n.Parse(p, data)
	}
	*(*[]byte)(p) = []byte(data)
	return nil
}

func (n *node) parseCounted(r *fieldReader, s string, p unsafe.Pointer, depth int) error {
	if s == "" {
		n.Value(p).SetZero()
		return nil
	}
	count, err := n.claim(r, s)
	if err != nil {
		return n.fault(s, err)
	}
	if depth > value.MaxTrail && (count > 0 || n.kind == value.Map) {
		return value.DepthError(value.MaxTrail)
	}
	switch n.kind {
	case value.Pointer:
		target := n.elem.New()
		*(*unsafe.Pointer)(p) = target
		return n.elem.parseWire(r, target, depth)
	case value.Map:
		return n.fillMap(p, count, func(key, elem unsafe.Pointer) error {
			if err := n.key.parseWire(r, key, depth); err != nil {
				return err
			}
			return n.elem.parseWire(r, elem, depth)
		})
	}
	return n.parseElements(r, n.MakeSlice(p, count), count, depth)
}

// claim reads a count and sets aside the fields that it promises, so that a short line cannot
// ask for much memory.
func (n *node) claim(r *fieldReader, s string) (int, error) {
	count, ok := digits.Parse(s)
	each, limit := n.elem.minFields, math.MaxInt
	if n.kind == value.Map {
		if each += n.key.minFields; each == 0 {
			limit = 1
		}
	}
	if each > 0 {
		limit = r.budget / each
	}
	switch {
	case n.kind == value.Pointer && s != "1":
		return 0, errors.New("want 1, or nothing for nil")
	case !ok:
		return 0, errors.New("want the number of its elements, or nothing for nil")
	case count > uint64(limit):
		return 0, errMissing
	}
	r.budget -= int(count) * each
	return int(count), nil
}

func (n *node) parseElements(r *fieldReader, p unsafe.Pointer, count, depth int) error {
	for i := 0; i < count && n.elem.minFields > 0; i++ {
		if err := n.elem.parseWire(r, n.Elem.At(p, i), depth); err != nil {
			return within(fmt.Sprintf("[%d]", i), err)
		}
	}
	return nil
}
