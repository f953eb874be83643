package codec

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unsafe"
)

// present starts the field of a byte slice or marshaler that is not nil. An empty field is nil.
const present = "="

// appendWire writes a separator after every field.
func (n *node) appendWire(dst []byte, base unsafe.Pointer, ascii bool, t trail) []byte {
	for i := range n.leaves {
		l := &n.leaves[i]
		p := unsafe.Add(base, l.off)
		switch l.kind {
		case kString:
			dst = appendEscaped(dst, *(*string)(p), ascii)
		case kInt:
			dst = appendInt(dst, loadInt(p, l.size))
		case kTime:
			dst = appendTime(dst, *(*time.Time)(p))
		case kBytes:
			if b := *(*[]byte)(p); b != nil {
				dst = appendEscaped(append(dst, present...), view(b), ascii)
			}
		case kMarshaler:
			if !l.node.isNil(p) {
				dst = appendEscaped(append(dst, present...), view(l.node.marshal(p)), ascii)
			}
		case kArray:
			for j := range l.node.count {
				dst = l.node.elem.appendWire(dst, l.node.index(p, j), ascii, t)
			}
			continue
		case kSlice, kMap, kPointer:
			if !l.node.isNil(p) {
				dst = l.node.appendCounted(dst, p, ascii, t)
				continue
			}
		default:
			dst = appendScalar(dst, l.kind, p, l.size)
		}
		dst = append(dst, separator)
	}
	return dst
}

// appendCounted writes how many things a pointer, slice or map holds, and then their fields.
func (n *node) appendCounted(dst []byte, p unsafe.Pointer, ascii bool, t trail) []byte {
	target := *(*unsafe.Pointer)(p)
	switch n.kind {
	case kPointer:
		return n.elem.appendWire(append(dst, '1', separator), target, ascii, t.enter(n, target))
	case kMap:
		inner := t.enter(n, target)
		dst = append(appendInt(dst, int64(n.at(p).Len())), separator)
		return n.appendEntries(dst, p, func(dst []byte, key, elem unsafe.Pointer) []byte {
			return n.elem.appendWire(n.key.appendWire(dst, key, ascii, inner), elem, ascii, inner)
		})
	}
	length := (*slice)(p).len
	dst = append(appendInt(dst, int64(length)), separator)
	for i := 0; i < length && n.elem.minFields > 0; i++ {
		elem := n.index(target, i)
		dst = n.elem.appendWire(dst, elem, ascii, t.enter(n, elem))
	}
	return dst
}

func (n *node) parseWire(r *fieldReader, base unsafe.Pointer, depth int) error {
	for i := range n.leaves {
		l := &n.leaves[i]
		p := unsafe.Add(base, l.off)
		if l.kind == kInt && l.size == 8 && r.nextNatural((*uint64)(p)) {
			continue
		}
		if err := l.node.parseLeaf(r, p, depth); err != nil {
			return within(l.name, err)
		}
	}
	return nil
}

func (n *node) parseLeaf(r *fieldReader, p unsafe.Pointer, depth int) (err error) {
	if n.kind == kArray {
		return n.parseElements(r, p, n.count, depth)
	}
	s, ok := r.next()
	if !ok {
		return errMissing
	}
	switch n.kind {
	case kString:
		*(*string)(p), err = unescape(s, r.ascii, false)
	case kBytes, kMarshaler:
		err = n.parseOpaque(s, p, r.ascii)
	case kSlice, kMap, kPointer:
		return n.parseCounted(r, s, p, depth+1)
	default:
		err = parseScalar(s, n.kind, p, n.size)
	}
	if err != nil {
		return n.fault(s, err)
	}
	return nil
}

func (n *node) parseOpaque(s string, p unsafe.Pointer, ascii bool) error {
	if s == "" && n.nilable {
		n.at(p).SetZero()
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
	if n.kind == kMarshaler {
		return n.unmarshal(data, p)
	}
	*(*[]byte)(p) = []byte(data)
	return nil
}

func (n *node) parseCounted(r *fieldReader, s string, p unsafe.Pointer, depth int) error {
	if s == "" {
		n.at(p).SetZero()
		return nil
	}
	count, err := n.claim(r, s)
	if err != nil {
		return n.fault(s, err)
	}
	if depth > maxDepth && (count > 0 || n.kind == kMap) {
		return errTooDeep
	}
	switch n.kind {
	case kPointer:
		target := n.elem.alloc()
		*(*unsafe.Pointer)(p) = target
		return n.elem.parseWire(r, target, depth)
	case kMap:
		return n.fillMap(p, count, func(key, elem unsafe.Pointer) error {
			if err := n.key.parseWire(r, key, depth); err != nil {
				return err
			}
			return n.elem.parseWire(r, elem, depth)
		})
	}
	return n.parseElements(r, n.makeSlice(p, count), count, depth)
}

// claim reads a count and sets aside the fields that it promises, so that a short line cannot
// ask for much memory.
func (n *node) claim(r *fieldReader, s string) (int, error) {
	count, ok := parseDigits(s)
	each, limit := n.elem.minFields, math.MaxInt
	if n.kind == kMap {
		if each += n.key.minFields; each == 0 {
			limit = 1
		}
	}
	if each > 0 {
		limit = r.budget / each
	}
	switch {
	case n.kind == kPointer && s != "1":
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
		if err := n.elem.parseWire(r, n.index(p, i), depth); err != nil {
			return within(fmt.Sprintf("[%d]", i), err)
		}
	}
	return nil
}
