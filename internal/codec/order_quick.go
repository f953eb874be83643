package codec

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/value"
)

// Most keys are made of integers and short strings. The loops here take those, and stop at
// anything else. They call nothing, so their variables stay in registers.

const window = mem.Window

// below2 marks the high bit of the first byte of w that is 0 or 1, and perhaps later ones.
func below2(w uint64) uint64 { return (w - ones*2) &^ w & highs }

// Fields are those of a Key or a SortedValue, in the order that they are packed.
type Fields []leaf

// Pack writes fields of the value at base while it can. to must have room for [mem.Window] bytes
// for each field. It returns how many fields are left, and the size of those that it packed. If none
// is left, whatever it wrote past that size is zeros.
//
// A varint is 0x80 plus the number of bytes that follow or, if negative, 0x7F minus it.
//
//go:noinline
func (ops Fields) Pack(base, to unsafe.Pointer) (left int, size uintptr) {
	for i := range ops {
		l, out := &ops[i], (*[window]byte)(unsafe.Add(to, size))
		p := unsafe.Add(base, l.off)
		switch l.quick {
		case quickVarint:
			var u uint64
			if l.size == 8 {
				u = *(*uint64)(p)
			} else if u = uint64(*(*uint32)(p)); l.signed != 0 {
				u = uint64(int32(u))
			}
			sign := uint64(int64(u)>>63) & l.signed
			width := uintptr(bits.Len64(u^sign)+7) / 8
			out[0] = byte(0x80+width) ^ byte(sign^l.flip)
			be.PutUint64(out[1:], (u^l.flip)<<(64-8*width))
			size += 1 + width
		case quickFixed:
			be.PutUint64(out[:], (value.Load(p, l.size)^l.mask)<<((64-8*l.size)&63))
			size += l.size
		case quickString:
			s := *(*string)(p)
			if !mem.Overreads || uint(len(s)-1) >= window-1 || !mem.InPage(unsafe.StringData(s), window) {
				return len(ops) - i, size
			}
			in, m := (*[2]uint64)(unsafe.Pointer(unsafe.StringData(s))), &mem.Prefixes[uint(len(s))%window]
			lo, hi := in[0]&m.Lo, in[1]&m.Hi
			le.PutUint64(out[:], lo)
			le.PutUint64(out[8:], hi)
			if below2(lo)&m.Lo|below2(hi)&m.Hi != 0 {
				return len(ops) - i, size
			}
			size += uintptr(len(s)) + uintptr(l.terminator)
		default:
			return len(ops) - i, size
		}
	}
	return 0, size
}

// MaxQuickFields is the most fields that [Codec.QuickFields] gives.
const MaxQuickFields = 8

// QuickFields returns the fields of a Key, or nil if no value of T could be packed by them alone.
func (c *Codec[T]) QuickFields() Fields {
	ops := c.order.ops
	if len(ops) > MaxQuickFields || slices.ContainsFunc(ops, func(l leaf) bool { return l.quick == 0 }) {
		return nil
	}
	return ops
}

// unpackQuickly reads ops while it can, and returns how many it read. Their strings refer to src.
//
//go:noinline
func unpackQuickly(ops []leaf, src string, base unsafe.Pointer) (i int, rest string) {
	for ; uint(i) < uint(len(ops)) && mem.Overreads && len(src) > 0 && mem.InPage(unsafe.StringData(src), window); i++ {
		l, in := &ops[i], (*[window]byte)(unsafe.Pointer(unsafe.StringData(src)))
		p := unsafe.Add(base, l.off)
		switch l.quick {
		case quickVarint:
			sign, width := varintHead(in[0], l.flip)
			value.Store(p, l.size, extend(be.Uint64(in[1:])>>(-(8*width)&63)^l.flip, width, sign))
			src = src[1+width:]
		case quickString:
			end := bits.TrailingZeros64(below2(le.Uint64(in[:]))) / 8
			if end == 8 {
				end += bits.TrailingZeros64(below2(le.Uint64(in[8:]))) / 8
			}
			if end == window || in[end] != 0 || l.terminator == 0 {
				return i, src
			}
			*(*string)(p), src = src[:end], src[end+1:]
		default:
			return i, src
		}
	}
	return i, src
}

// varintHead gives the sign, as all bits or none, and the number of bytes that follow.
func varintHead(head byte, flip uint64) (sign uint64, width uintptr) {
	head ^= byte(flip)
	sign = ^uint64(int8(head) >> 7)
	return sign, uintptr(head^byte(sign)) - 0x80
}

// extend keeps the low width bytes of u, and fills the others with the sign.
func extend(u uint64, width uintptr, sign uint64) uint64 {
	low := uint64(1)<<(8*width) - 1
	return u&low | sign&^low
}

// The fields that the loops take.
const (
	quickVarint = 1 + iota
	quickFixed
	quickString
)

// prepare says in l, an op of o, how the loops take it.
func (o *order) prepare(l *leaf) {
	switch {
	case l.kind == varint:
		l.quick = quickVarint
	case l.kind == value.Bool || l.kind == value.Int || l.kind == value.Uint:
		l.quick = quickFixed
	case l.kind == value.String && l.flip == 0:
		if l.quick = quickString; !o.unterminated(l) {
			l.terminator = 1
		}
	}
	if l.node.kind == value.Int {
		l.signed = ^uint64(0)
	}
}
