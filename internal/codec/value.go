package codec

import (
	"encoding/binary"
	"fmt"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
)

// A leaf is one step of an encoder: a field that is not a struct, at its offset in the whole.
type leaf struct {
	kind      value.Kind
	off, size uintptr
	node      *node
	name      string // the path of fields, for errors

	// For the ordered roles:
	flip uint64 // all ones if descending
	mask uint64 // turns an integer's bits into ones that sort
	last bool   // the last field may save on what only the fields after it would need

	// For Fields.Pack and unpackQuickly:
	quick, terminator uint8
	signed            uint64 // all ones for a signed integer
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
	n.leaves = []leaf{{kind: n.kind, size: n.Size, node: n}}
	switch n.kind {
	case value.Empty:
		n.leaves, n.minFields = nil, 0
		fallthrough
	case value.Bool, value.Int, value.Uint, value.Float, value.ByteArray:
		n.raw, n.dense, n.packedSize = true, true, int(n.Size)
	case value.Time:
		n.packedSize = packedTime
	case value.Array:
		n.elem.layOut()
		n.raw, n.dense, n.minFields = n.elem.raw, n.elem.dense, n.Len*n.elem.minFields
		n.packedSize = max(n.Len*n.elem.packedSize, -1)
	case value.Struct:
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
			n.ops = append(n.ops, leaf{kind: rawPadding, off: end, size: to - end})
			size += int(to - end)
		}
	}
	for _, l := range n.leaves {
		pad(l.off)
		size, fixed = size+l.node.packedSize, fixed && l.node.packedSize >= 0
		if l.node.dense {
			l.kind = rawMemory
		}
		if i := len(n.ops) - 1; i >= 0 && l.kind == rawMemory && n.ops[i].kind == rawMemory && l.off == end {
			n.ops[i].size += l.size
		} else {
			n.ops = append(n.ops, l)
		}
		end = l.off + l.size
	}
	pad(n.Size)
	if n.kind == value.Struct && fixed {
		n.packedSize = size
		n.dense = n.raw && len(n.ops) == 1 && n.ops[0].kind == rawMemory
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
	n, width := binary.Uvarint(value.BytesOf(src))
	return int(n), src[width:]
}

func (n *node) pack(dst []byte, base unsafe.Pointer, t value.Trail) []byte {
	for i := range n.ops {
		l := &n.ops[i]
		p := unsafe.Add(base, l.off)
		switch l.kind {
		case rawMemory:
			if l.size == 8 {
				dst = le.AppendUint64(dst, le.Uint64(memory(p, 8)))
			} else {
				dst = append(dst, memory(p, l.size)...)
			}
		case rawPadding:
			dst = append(dst, make([]byte, l.size)...)
		case value.String:
			s := *(*string)(p)
			dst = append(appendLength(dst, len(s)), s...)
		case value.Time:
			v := (*time.Time)(p)
			_, offset := v.Zone()
			dst = le.AppendUint64(dst, uint64(v.Unix()))
			dst = le.AppendUint64(dst, uint64(v.Nanosecond())|uint64(offset)<<32)
		case value.Array:
			for j := range l.node.Len {
				dst = l.node.elem.pack(dst, l.node.Elem.At(p, j), t)
			}
		default:
			dst = l.node.packNilable(dst, p, t)
		}
	}
	return dst
}

func (n *node) packNilable(dst []byte, p unsafe.Pointer, t value.Trail) []byte {
	if n.IsNil(p) {
		return append(dst, 0)
	}
	if n.kind == marshaled {
		data := must(n.Marshal(p))
		return append(appendLength(dst, len(data)+1), data...)
	}
	target := *(*unsafe.Pointer)(p)
	switch n.kind {
	case value.Pointer:
		return n.elem.pack(append(dst, 1), target, n.enter(t, target))
	case value.Map:
		inner := n.enter(t, target)
		return must(n.AppendEntries(appendLength(dst, n.Value(p).Len()+1), p, func(dst []byte, key, elem unsafe.Pointer) ([]byte, error) {
			return n.elem.pack(n.key.pack(dst, key, inner), elem, inner), nil
		}))
	}
	_, length := n.Elements(p)
	dst = appendLength(dst, length+1)
	if n.elem.dense {
		return append(dst, memory(target, uintptr(length)*n.elem.Size)...)
	}
	for i := range length {
		elem := n.Elem.At(target, i)
		dst = n.elem.pack(dst, elem, n.enter(t, elem))
	}
	return dst
}

func (n *node) unpack(src string, base unsafe.Pointer, clone bool) string {
	for i := range n.ops {
		l := &n.ops[i]
		p := unsafe.Add(base, l.off)
		switch l.kind {
		case rawMemory:
			copy(memory(p, l.size), src[:l.size])
			src = src[l.size:]
		case rawPadding:
			src = src[l.size:]
		case value.String:
			length, rest := cutLength(src)
			setString(p, rest[:length], clone)
			src = rest[length:]
		case value.Time:
			b := value.BytesOf(src[:packedTime])
			*(*time.Time)(p) = value.MakeTime(int64(le.Uint64(b)), le.Uint32(b[8:]), int(int32(le.Uint32(b[12:]))))
			src = src[packedTime:]
		case value.Array:
			for j := range l.node.Len {
				src = l.node.elem.unpack(src, l.node.Elem.At(p, j), clone)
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
		n.Value(p).SetZero()
		return src
	}
	switch n.kind {
	case marshaled:
		if err := n.Parse(p, src[:length]); err != nil {
			panic(&Error{fmt.Errorf("unmarshaling %s: %w", n.Go, err)})
		}
		return src[length:]
	case value.Pointer:
		target := n.elem.New()
		*(*unsafe.Pointer)(p) = target
		return n.elem.unpack(src, target, clone)
	case value.Map:
		err := n.fillMap(p, length, func(key, elem unsafe.Pointer) error {
			src = n.elem.unpack(n.key.unpack(src, key, clone), elem, clone)
			return nil
		})
		if err != nil {
			panic(&Error{err})
		}
		return src
	}
	data := n.MakeSlice(p, length)
	if n.elem.raw {
		return src[copy(memory(data, uintptr(length)*n.elem.Size), src):]
	}
	for i := range length {
		src = n.elem.unpack(src, n.Elem.At(data, i), clone)
	}
	return src
}

// skip returns what follows the first packed value of src.
func (n *node) skip(src string) string {
	for i := range n.ops {
		l := &n.ops[i]
		var length int
		switch l.kind {
		case rawMemory, rawPadding:
			src = src[l.size:]
		case value.Time:
			src = src[packedTime:]
		case value.String:
			length, src = cutLength(src)
			src = src[length:]
		case value.Array:
			src = l.node.elem.skipMany(src, l.node.Len)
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
	case marshaled:
		return src[length:]
	case value.Pointer:
		return n.elem.skip(src)
	case value.Map:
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
