package csv

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/sluice/sluice/internal/cell"
)

// overread is how far past the end of its text scan may read.
const overread = 32

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

type opcode uint8

const (
	opNone opcode = iota // scan always stops at this column
	opSkip
	opString
	opInteger
	opFloat
)

// op is what scan needs to know of one column.
type op struct {
	code      opcode
	mark      byte // the decimal mark
	unsure    int  // a number of decimals that has two readings, or 0
	shortest  int  // 1 in the first column, so that no blank row is taken
	offset    uintptr
	size      uintptr
	max, min  uint64 // the magnitudes that an integer may have
	sep       uint64 // the separator's first byte, eight times
	end, mask uint64 // what follows the cell
	endSize   int
}

func compile(l *layout) []op {
	ops := make([]op, len(l.columns))
	for i, c := range l.columns {
		end := l.sep
		if i == len(ops)-1 {
			end = l.eol
		}
		var word [8]byte
		o := &ops[i]
		o.endSize = copy(word[:], end)
		o.end, o.mask, o.sep = binary.LittleEndian.Uint64(word[:]), 1<<(8*len(end))-1, ones*uint64(l.sep[0])
		if c.field == nil {
			o.code = opSkip
			continue
		}
		o.offset, o.size = c.offset, c.typ.Size
		switch kind := c.typ.Kind; {
		case c.typ.Pointer:
		case kind == cell.String:
			o.code = opString
		case kind == cell.Int:
			o.code, o.max, o.min = opInteger, c.typ.Max(), c.typ.Max()+1
		case kind == cell.Uint:
			o.code, o.max = opInteger, c.typ.Max()
		case kind == cell.Float:
			if o.mark = c.parser.Decimal | c.parser.Likely; o.mark == 0 {
				o.mark, o.unsure = '.', 3
			}
			if o.mark != l.sep[0] {
				o.code = opFloat
			}
		}
	}
	ops[0].shortest = 1
	return ops
}

var powers = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// scan takes the cells from the ith, which is at p, for as long as they are plain.
// It returns the first column that it did not take, and where that or the next
// row starts. text must end with a line break, and overread more bytes follow it.
//
// No loop here passes a line break, so none needs another bound; and nothing is
// called, so everything stays in registers.
func scan(ops []op, i int, text string, p int, rec unsafe.Pointer) (int, int) {
	base := unsafe.Pointer(unsafe.StringData(text))
	for ; i < len(ops); i++ {
		o := &ops[i]
		q, w := p, load(base, p)
		quoted := byte(w) == '"'
		if quoted {
			q++
			w = load(base, q)
		}
		switch {
		case o.code >= opInteger:
			negative := byte(w) == '-'
			if negative {
				q++
				w = load(base, q)
			}
			n := digits(w)
			if n == 0 {
				return i, p
			}
			v, decimals := value(w, n), 0
			q += n
			if o.code == opInteger {
				if n == 8 {
					w = load(base, q)
					n = digits(w)
					v = v*powers[n&15] + value(w, n)
					q += n
				}
			} else if *(*byte)(unsafe.Add(base, q)) == o.mark {
				w = load(base, q+1)
				// Fifteen digits are exact in a float64, so one division rounds rightly.
				if decimals = digits(w); decimals == o.unsure || n+decimals > 15 {
					return i, p
				}
				v = v*powers[decimals&15] + value(w, decimals)
				q += 1 + decimals
			}
			if quoted {
				if *(*byte)(unsafe.Add(base, q)) != '"' {
					return i, p
				}
				q++
			}
			if load(base, q)&o.mask != o.end {
				return i, p
			}
			dst := unsafe.Add(rec, o.offset)
			switch {
			case o.code == opFloat:
				f := float64(int64(v))
				if negative {
					f = -f
				}
				switch power := int64(powers[decimals&15]); {
				case o.size == 8:
					*(*float64)(dst) = f / float64(power)
				case v < 1<<24:
					*(*float32)(dst) = float32(f) / float32(power)
				default:
					return i, p
				}
			case !negative && v <= o.max:
				cell.StoreInteger(dst, o.size, v)
			case negative && v <= o.min:
				cell.StoreInteger(dst, o.size, -v)
			default:
				return i, p
			}
		case o.code == opNone:
			return i, p
		default:
			from, first, stop := q, byte(w), o.sep
			if quoted {
				stop = ones * '"'
			} else if first == ' ' {
				return i, p
			}
			found := stops(w, stop)
			for ; found == 0; found = stops(load(base, q), stop) {
				q += 8
			}
			q += bits.TrailingZeros64(found) >> 3
			size := q - from
			if quoted {
				if *(*byte)(unsafe.Add(base, q)) != '"' {
					return i, p
				}
				q++
			}
			if load(base, q)&o.mask != o.end || size < o.shortest {
				return i, p
			}
			if o.code == opString {
				if first == guard[0] || size > 0 && *(*byte)(unsafe.Add(base, q-1)) == ' ' {
					return i, p
				}
				*(*string)(unsafe.Add(rec, o.offset)) = text[from : from+size]
			}
		}
		p = q + o.endSize
	}
	return i, p
}

func load(base unsafe.Pointer, p int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(base, p))[:])
}

// digits counts the digits with which w starts.
func digits(w uint64) int {
	w ^= ones * '0'
	return bits.TrailingZeros64((w+ones*(0x80-10)|w)&highs) >> 3
}

// value is the number that the first n bytes of w spell.
func value(w uint64, n int) uint64 {
	w = (w & (ones * 0x0f)) << uint(64-8*n)
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

// stops has its lowest bit in the first byte of w that equals stop's, or is at
// most a CR.
func stops(w, stop uint64) uint64 {
	x := w ^ stop
	return ((x-ones)&^x | (w-ones*('\r'+1))&^w) & highs
}
