package codec

import (
	"encoding/binary"
	"time"
	"unsafe"
)

// A leaf is one step of an encoder: a field that is not a struct, at its offset in the whole.
type leaf struct {
	kind      kind
	off, size uintptr
	node      *node
	name      string // the path of fields, for errors

	// For the ordered roles:
	flip uint64 // all ones if descending
	mask uint64 // turns an integer's bits into ones that sort
	last bool   // the last field may save on what only the fields after it would need
}

// A layout is how a Value is encoded. Numbers are packed as their memory, since packed data
// never leaves the machine. Whatever can be nil starts with a uvarint: 0, or its length plus one.
type layout struct {
	done       bool
	raw        bool   // nothing but numbers and bools
	dense      bool   // raw, and without padding
	packedSize int    // or -1
	minFields  int    // the fewest fields on the wire
	leaves     []leaf // what the wire holds
	ops        []leaf // the same, with neighbouring numbers merged
}

const packedTime = 16

// layOut fills n.layout. It only recurses into what n holds by value, so it ends.
func (n *node) layOut() {
	if n.done {
		return
	}
	n.done, n.packedSize, n.minFields = true, -1, 1
	n.leaves = []leaf{{kind: n.kind, size: n.size, node: n}}
	switch n.kind {
	case kNone:
		n.leaves, n.minFields = nil, 0
		fallthrough
	case kBool, kInt, kUint, kFloat, kByteArray:
		n.raw, n.dense, n.packedSize = true, true, int(n.size)
	case kTime:
		n.packedSize = packedTime
	case kArray:
		n.elem.layOut()
		n.raw, n.dense, n.minFields = n.elem.raw, n.elem.dense, n.count*n.elem.minFields
		n.packedSize = max(n.count*n.elem.packedSize, -1)
	case kStruct:
		n.layOutFields()
	}
	n.mergeLeaves()
}

func (n *node) layOutFields() {
	n.leaves, n.raw, n.minFields = nil, true, 0
	for _, f := range n.fields {
		f.layOut()
		n.raw = n.raw && f.raw
		n.minFields += f.minFields
		for _, l := range f.leaves {
			l.off, l.name = l.off+f.Offset, "."+f.Name+l.name
			n.leaves = append(n.leaves, l)
		}
	}
}

func (n *node) mergeLeaves() {
	var end uintptr
	size, fixed := 0, true
	pad := func(to uintptr) {
		if n.raw && to > end {
			n.ops = append(n.ops, leaf{kind: kPadding, off: end, size: to - end})
			size += int(to - end)
		}
	}
	for _, l := range n.leaves {
		pad(l.off)
		size, fixed = size+l.node.packedSize, fixed && l.node.packedSize >= 0
		if l.node.dense {
			l.kind = kMemory
		}
		if i := len(n.ops) - 1; i >= 0 && l.kind == kMemory && n.ops[i].kind == kMemory && l.off == end {
			n.ops[i].size += l.size
		} else {
			n.ops = append(n.ops, l)
		}
		end = l.off + l.size
	}
	pad(n.size)
	if n.kind == kStruct && fixed {
		n.packedSize = size
		n.dense = n.raw && len(n.ops) == 1 && n.ops[0].kind == kMemory
	}
}

func appendLength(dst []byte, n int) []byte {
	if n < 0x80 {
		return append(dst, byte(n))
	}
	return binary.AppendUvarint(dst, uint64(n))
}

func cutLength(src string) (int, string) {
	if src[0] < 0x80 {
		return int(src[0]), src[1:]
	}
	n, width := binary.Uvarint(bytesOf(src))
	return int(n), src[width:]
}

func (n *node) pack(dst []byte, base unsafe.Pointer, t trail) []byte {
	for i := range n.ops {
		l := &n.ops[i]
		p := unsafe.Add(base, l.off)
		switch l.kind {
		case kMemory:
			if l.size == 8 {
				dst = le.AppendUint64(dst, le.Uint64(memory(p, 8)))
			} else {
				dst = append(dst, memory(p, l.size)...)
			}
		case kPadding:
			dst = append(dst, make([]byte, l.size)...)
		case kString:
			s := *(*string)(p)
			dst = append(appendLength(dst, len(s)), s...)
		case kTime:
			v := (*time.Time)(p)
			_, offset := v.Zone()
			dst = le.AppendUint64(dst, uint64(v.Unix()))
			dst = le.AppendUint64(dst, uint64(v.Nanosecond())|uint64(offset)<<32)
		case kArray:
			for j := range l.node.count {
				dst = l.node.elem.pack(dst, l.node.index(p, j), t)
			}
		default:
			dst = l.node.packNilable(dst, p, t)
		}
	}
	return dst
}

func (n *node) packNilable(dst []byte, p unsafe.Pointer, t trail) []byte {
	if n.isNil(p) {
		return append(dst, 0)
	}
	if n.kind == kMarshaler {
		data := n.marshal(p)
		return append(appendLength(dst, len(data)+1), data...)
	}
	target := *(*unsafe.Pointer)(p)
	switch n.kind {
	case kPointer:
		return n.elem.pack(append(dst, 1), target, t.enter(n, target))
	case kMap:
		inner := t.enter(n, target)
		return n.appendEntries(appendLength(dst, n.at(p).Len()+1), p, func(dst []byte, key, elem unsafe.Pointer) []byte {
			return n.elem.pack(n.key.pack(dst, key, inner), elem, inner)
		})
	}
	length := (*slice)(p).len
	dst = appendLength(dst, length+1)
	if n.elem.dense {
		return append(dst, memory(target, uintptr(length)*n.elem.size)...)
	}
	for i := range length {
		elem := n.index(target, i)
		dst = n.elem.pack(dst, elem, t.enter(n, elem))
	}
	return dst
}

func (n *node) unpack(src string, base unsafe.Pointer, clone bool) string {
	for i := range n.ops {
		l := &n.ops[i]
		p := unsafe.Add(base, l.off)
		switch l.kind {
		case kMemory:
			copy(memory(p, l.size), src[:l.size])
			src = src[l.size:]
		case kPadding:
			src = src[l.size:]
		case kString:
			length, rest := cutLength(src)
			setString(p, rest[:length], clone)
			src = rest[length:]
		case kTime:
			b := bytesOf(src[:packedTime])
			*(*time.Time)(p) = makeTime(int64(le.Uint64(b)), le.Uint32(b[8:]), int(int32(le.Uint32(b[12:]))))
			src = src[packedTime:]
		case kArray:
			for j := range l.node.count {
				src = l.node.elem.unpack(src, l.node.index(p, j), clone)
			}
		default:
			src = l.node.unpackNilable(src, p, clone)
		}
	}
	return src
}

func (n *node) unpackNilable(src string, p unsafe.Pointer, clone bool) string {
	length, src := cutLength(src)
	if length--; length < 0 {
		n.at(p).SetZero()
		return src
	}
	switch n.kind {
	case kMarshaler:
		if err := n.unmarshal(src[:length], p); err != nil {
			panic(&Error{err})
		}
		return src[length:]
	case kPointer:
		target := n.elem.alloc()
		*(*unsafe.Pointer)(p) = target
		return n.elem.unpack(src, target, clone)
	case kMap:
		err := n.fillMap(p, length, func(key, elem unsafe.Pointer) error {
			src = n.elem.unpack(n.key.unpack(src, key, clone), elem, clone)
			return nil
		})
		if err != nil {
			panic(&Error{err})
		}
		return src
	}
	data := n.makeSlice(p, length)
	if n.elem.raw {
		return src[copy(memory(data, uintptr(length)*n.elem.size), src):]
	}
	for i := range length {
		src = n.elem.unpack(src, n.index(data, i), clone)
	}
	return src
}

// skip returns what follows the first packed value of src.
func (n *node) skip(src string) string {
	for i := range n.ops {
		l := &n.ops[i]
		var length int
		switch l.kind {
		case kMemory, kPadding:
			src = src[l.size:]
		case kTime:
			src = src[packedTime:]
		case kString:
			length, src = cutLength(src)
			src = src[length:]
		case kArray:
			src = l.node.elem.skipMany(src, l.node.count)
		default:
			if length, src = cutLength(src); length > 0 {
				src = l.node.skipNilable(src, length-1)
			}
		}
	}
	return src
}

func (n *node) skipNilable(src string, length int) string {
	switch n.kind {
	case kMarshaler:
		return src[length:]
	case kPointer:
		return n.elem.skip(src)
	case kMap:
		for range length {
			src = n.elem.skip(n.key.skip(src))
		}
		return src
	}
	return n.elem.skipMany(src, length)
}

func (n *node) skipMany(src string, count int) string {
	if n.packedSize >= 0 {
		return src[count*n.packedSize:]
	}
	for range count {
		src = n.skip(src)
	}
	return src
}
