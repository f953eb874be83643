package codec

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
)

const (
	// maxColumns bounds the fields of a type whose arrays are laid out element by element.
	maxColumns = 65536
	// inlineKey is the longest key that the shuffle holds without a pointer.
	inlineKey = 15

	orderedTime = 12
	trailerTime = 4
)

// An order is the encoding of a Key or SortedValue: each field in turn, big-endian, and with its
// bits flipped if it descends. What a SortedValue must keep but not sort by (the sign of a zero,
// the offset of a time) follows in a trailer.
type order struct {
	role    Role
	leaves  []leaf // what the wire holds
	ops     Fields // the same, as packed
	carried []leaf // the fields tagged sort:"-", which come last
	trailer []leaf
	size    int // packed, or -1
}

func errTooWide(n *node) error {
	return fmt.Errorf("%s has more than %d fields and array elements; use a smaller type", n.Go, maxColumns)
}

func newOrder(root *node, role Role) (*order, error) {
	o := &order{role: role}
	if !o.add(root, 0, 0, "") {
		return nil, errTooWide(root)
	}
	if err := o.addCarried(root); err != nil {
		return nil, err
	}
	fixed := true
	for i := range o.leaves {
		l := &o.leaves[i]
		l.last = i == len(o.leaves)-1
		fixed = fixed && !l.isText()
		o.size += l.orderedSize()
		if role == SortedValue && (l.kind == value.Time || l.kind == value.Float && !l.last) {
			o.trailer = append(o.trailer, *l)
			o.size += int(l.trailerSize())
		}
	}
	shorten := role == Key && (!fixed || o.size > inlineKey)
	for _, l := range o.leaves {
		if shorten && (l.kind == value.Int || l.kind == value.Uint) && l.size >= 4 {
			l.kind, fixed = varint, false
		}
		o.prepare(&l)
		o.ops = append(o.ops, l)
	}
	if !fixed {
		o.size = -1
	}
	return o, nil
}

// add appends the leaves of n, and reports whether they are within the limit.
func (o *order) add(n *node, off uintptr, flip uint64, name string) bool {
	switch n.kind {
	case value.Empty:
	case value.Struct:
		for _, f := range n.fields {
			if f.Tag.Get("sort") == "-" {
				o.carried = append(o.carried, leaf{off: off + f.Offset, node: &node{Type: &value.Type{Go: f.Go}}, name: name + "." + f.Name})
				continue
			}
			inner := flip
			if f.Tag.Get("sort") == "desc" {
				inner = ^flip
			}
			if !o.add(f.node, off+f.Offset, inner, name+"."+f.Name) {
				return false
			}
		}
	case value.Array:
		for i := range n.Len {
			if !o.add(n.elem, off+uintptr(i)*n.elem.Size, flip, fmt.Sprintf("%s[%d]", name, i)) {
				return false
			}
		}
	default:
		l := leaf{kind: n.kind, off: off, size: n.Size, node: n, name: name, flip: flip, mask: flip}
		if n.kind == value.Int || n.kind == value.Float {
			l.mask ^= 1 << (8*n.Size - 1)
		}
		o.leaves = append(o.leaves, l)
	}
	return len(o.leaves) <= maxColumns
}

func (l *leaf) orderedSize() int {
	if l.kind == value.Time {
		return orderedTime
	}
	return int(l.size)
}

func (l *leaf) trailerSize() uintptr {
	if l.kind == value.Time {
		return trailerTime
	}
	return 1
}

// infinity returns the bits of +Inf in a float of the given size.
func infinity(size uintptr) int64 {
	if size == 4 {
		return 0xFF << 23
	}
	return 0x7FF << 52
}

// keepsZeroSign reports whether l may sort -0 just before 0, as no later field breaks their tie.
func (o *order) keepsZeroSign(l *leaf) bool { return l.last && o.role == SortedValue }

// rank maps a float to an integer that sorts as cmp.Compare does: its bits if positive, else
// minus one less its magnitude's bits. Every NaN ranks just below -Inf.
func (o *order) rank(l *leaf, p unsafe.Pointer) int64 {
	signed, inf := value.LoadInt(p, l.size), infinity(l.size)
	magnitude := signed & (1<<(8*l.size-1) - 1)
	switch {
	case magnitude > inf:
		return ^(inf + 1)
	case signed >= 0 || magnitude == 0 && !o.keepsZeroSign(l):
		return magnitude
	}
	return ^magnitude
}

func storeRank(p unsafe.Pointer, size uintptr, rank int64) {
	inf := infinity(size)
	switch {
	case rank < ^inf:
		rank = inf | inf>>1 // a quiet NaN
	case rank < 0:
		rank = ^rank | 1<<(8*size-1)
	}
	value.Store(p, size, uint64(rank))
}

// ranks is [Codec.Ranks] for an order of one leaf.
func (o *order) ranks() (pack, unpack func([]uint64)) {
	l := &o.leaves[0]
	flip := func(words []uint64) {
		for i, mask := 0, l.mask; i < len(words); i++ {
			words[i] ^= mask
		}
	}
	switch {
	case l.size != 8:
	case l.kind == value.Int || l.kind == value.Uint:
		return flip, flip
	case l.kind == value.Float:
		pack = func(words []uint64) {
			for i := range words {
				words[i] = uint64(o.rank(l, unsafe.Pointer(&words[i]))) ^ l.mask
			}
		}
		unpack = func(words []uint64) {
			for i, w := range words {
				storeRank(unsafe.Pointer(&words[i]), 8, int64(w^l.mask))
			}
		}
	}
	return pack, unpack
}

// extra returns l's part of the trailer. The usual case is 0.
func (l *leaf) extra(base unsafe.Pointer) uint64 {
	p := unsafe.Add(base, l.off)
	if l.kind == value.Time {
		_, offset := (*time.Time)(p).Zone()
		return uint64(uint32(int32(offset)<<1 ^ int32(offset)>>31))
	}
	if value.Load(p, l.size) == 1<<(8*l.size-1) {
		return 1
	}
	return 0
}

func (l *leaf) setExtra(base unsafe.Pointer, x uint64) {
	p := unsafe.Add(base, l.off)
	switch {
	case x == 0:
	case l.kind == value.Time:
		t := (*time.Time)(p)
		*t = value.MakeTime(t.Unix(), uint32(t.Nanosecond()), int(int32(x>>1)^-int32(x&1)))
	default:
		value.Store(p, l.size, 1<<(8*l.size-1))
	}
}

// appendBig appends the low size bytes of u, the most significant first. It may also
// write to spare capacity.
func appendBig(dst []byte, u uint64, size uintptr) []byte {
	return be.AppendUint64(dst, u<<((64-8*size)&63))[:len(dst)+int(size)]
}

func cutBig(src string, size uintptr) (u uint64, rest string) {
	if len(src) >= 8 {
		return be.Uint64(value.BytesOf(src)) >> (64 - 8*size), src[size:]
	}
	for i := range size {
		u = u<<8 | uint64(src[i])
	}
	return u, src[size:]
}

func flipBytes(b []byte, flip uint64) {
	if flip != 0 {
		for i := range b {
			b[i] = ^b[i]
		}
	}
}

// unterminated reports whether l is a string that the end of its key delimits.
func (o *order) unterminated(l *leaf) bool { return l.last && l.flip == 0 && o.role == Key }

// pack takes the usual key without the cost of entering packFrom.
func (o *order) pack(dst []byte, base unsafe.Pointer) []byte {
	if cap(dst)-len(dst) <= window*len(o.ops) {
		return o.packFrom(0, dst, base)
	}
	left, size := o.ops.Pack(base, unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), len(dst)))
	if dst = dst[:len(dst)+int(size)]; left == 0 && len(o.trailer) == 0 {
		return dst
	}
	return o.packFrom(len(o.ops)-left, dst, base)
}

func (o *order) packFrom(i int, dst []byte, base unsafe.Pointer) []byte {
	for ; i < len(o.ops); i++ {
		l := &o.ops[i]
		p := unsafe.Add(base, l.off)
		start := len(dst)
		switch l.kind {
		case value.Bool, value.Int, value.Uint, varint:
			dst = slices.Grow(dst, window)
			_, size := o.ops[i:i+1].Pack(base, unsafe.Pointer(&dst[:start+1][start]))
			dst = dst[:start+int(size)]
		case value.Float:
			dst = appendBig(dst, uint64(o.rank(l, p))^l.mask, l.size)
		case value.Time:
			t := (*time.Time)(p)
			dst = be.AppendUint64(dst, uint64(t.Unix())^1<<63^l.flip)
			dst = be.AppendUint32(dst, uint32(t.Nanosecond())^uint32(l.flip))
		case value.ByteArray:
			dst = append(dst, memory(p, l.size)...)
			flipBytes(dst[start:], l.flip)
		case value.String:
			if o.unterminated(l) {
				return append(dst, *(*string)(p)...)
			}
			var plain bool
			if dst, plain = appendPlain(dst, *(*string)(p)); !plain {
				dst = appendUnterminated(dst, *(*string)(p))
			}
			dst = append(dst, 0)
			flipBytes(dst[start:], l.flip)
		case unsorted:
			dst = append(l.appendCarried(dst, p), 0) // which the wire form never holds
		}
	}
	for i := range o.trailer {
		l := &o.trailer[i]
		dst = appendBig(dst, l.extra(base), l.trailerSize())
	}
	return dst
}

func (o *order) unpack(src string, base unsafe.Pointer, clone bool) string {
	var u uint64
	i := 0
	if !clone {
		i, src = unpackQuickly(o.ops, src, base)
	}
	for ; i < len(o.ops); i++ {
		l := &o.ops[i]
		p := unsafe.Add(base, l.off)
		switch l.kind {
		case value.Bool, value.Int, value.Uint:
			u, src = cutBig(src, l.size)
			value.Store(p, l.size, u^l.mask)
		case varint:
			src = l.unpackVarint(src, p)
		case value.Float:
			u, src = cutBig(src, l.size)
			storeRank(p, l.size, int64((u^l.mask)<<(64-8*l.size))>>(64-8*l.size))
		case value.Time:
			b := value.BytesOf(src[:orderedTime])
			*(*time.Time)(p) = value.MakeTime(int64(be.Uint64(b)^1<<63^l.flip), be.Uint32(b[8:])^uint32(l.flip), 0)
			src = src[orderedTime:]
		case value.ByteArray:
			src = src[copy(memory(p, l.size), src):]
			flipBytes(memory(p, l.size), l.flip)
		case value.String:
			if o.unterminated(l) {
				setString(p, src, clone)
				return ""
			}
			src = l.unpackTerminated(src, p, clone)
		case unsorted:
			src = l.unpackCarried(src, p, clone)
		}
	}
	for i := range o.trailer {
		l := &o.trailer[i]
		u, src = cutBig(src, l.trailerSize())
		l.setExtra(base, u)
	}
	return src
}

// skip returns the length of the first packed SortedValue of src.
func (o *order) skip(src string) (n int) {
	for i := range o.ops {
		if l := &o.ops[i]; l.isText() {
			n += strings.IndexByte(src[n:], byte(l.flip)) + 1
		} else {
			n += l.orderedSize()
		}
	}
	for i := range o.trailer {
		n += int(o.trailer[i].trailerSize())
	}
	return n
}

func (l *leaf) unpackVarint(src string, p unsafe.Pointer) string {
	sign, size := varintHead(src[0], l.flip)
	u, rest := cutBig(src[1:], size)
	value.Store(p, l.size, extend(u^l.flip, size, sign))
	return rest
}

// appendUnterminated writes 0 and 1 within s as 1 1 and 1 2, so that a zero byte can end it.
func appendUnterminated(dst []byte, s string) []byte {
	for _, b := range []byte(s) {
		if b <= 1 {
			dst = append(dst, 1)
			b++
		}
		dst = append(dst, b)
	}
	return dst
}

func (l *leaf) unpackTerminated(src string, p unsafe.Pointer, clone bool) string {
	flip := byte(l.flip)
	end := strings.IndexByte(src, flip)
	s := src[:end]
	if flip != 0 || !isPlain(s, false) {
		out := make([]byte, 0, end)
		for i := 0; i < end; i++ {
			b := s[i] ^ flip
			if b == 1 {
				i++
				b = (s[i] ^ flip) - 1
			}
			out = append(out, b)
		}
		s, clone = value.StringOf(out), false
	}
	setString(p, s, clone)
	return src[end+1:]
}
