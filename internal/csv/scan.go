package csv

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/sluice/sluice/internal/cell"
)

// The fast path. It takes only rows that readSlowly would take with the same
// result, and leaves every doubt and every error to it.
//
// It works on r.text[:r.safe], which ends with a line break and has overread more
// bytes behind it. So a search for the next mark ends, and a word can be loaded
// from any place in a row.

const (
	overread = 16
	window   = 56 // the marks that one load gives
	zeros    = ones * '0'
)

// Read sets the fields of the struct at rec from the next row, or returns io.EOF.
func (r *Reader) Read(rec unsafe.Pointer) error {
	if r.pos >= r.safe {
		return r.readSlowly(rec)
	}
	r.from, r.breaks = r.pos, 0
	o, p := r.scan(unsafe.SliceData(r.ops), r.pos, rec)
	for o != nil {
		if p = r.take(o, p, rec); p == 0 {
			return r.readSlowly(rec)
		}
		if o.last {
			break
		}
		o, p = r.scan(o.next(), p, rec)
	}
	r.pos = p
	r.line += 1 + r.breaks
	return nil
}

func (o *op) next() *op { return (*op)(unsafe.Add(unsafe.Pointer(o), unsafe.Sizeof(*o))) }

// scan takes cells, from the one of o at p, for as long as they are plain. It
// returns the first op that it could not do and the place of its cell, or nil and
// the place of the next row. It calls nothing, so that all stays in registers.
func (r *Reader) scan(o *op, p int, rec unsafe.Pointer) (*op, int) {
	text := unsafe.Pointer(unsafe.StringData(r.text))
	for ahead := r.marksFrom(p); ; o = o.next() {
		var n int // the size of the cell
		if ahead != 0 {
			n = bits.TrailingZeros64(ahead)
			ahead >>= (n + o.endSize) & 63
		} else {
			n = r.nextMark(p) - p
			ahead = r.marksFrom(p + n + o.endSize)
		}
		if load(text, p+n)&o.mask != o.end || n < o.shortest {
			return o, p
		}
		w := load(text, p)
		if o.code == opSkip {
			if byte(w) == ' ' && o.shortest != 0 { // the row may be blank
				return o, p
			}
		} else if o.code == opInteger {
			w = (w ^ zeros) << ((64 - 8*n) & 63)
			if uint(n-1) >= 8 {
				if uint(n-1) >= 16 {
					return o, p
				}
				low := load(text, p+n-8) ^ zeros
				if nonDigits(w)|nonDigits(low) != 0 {
					return o, p
				}
				w = value(w)*1e8 + value(low)
			} else if nonDigits(w) == 0 {
				w = value(w)
			} else {
				return o, p
			}
			if w > o.max {
				return o, p
			}
			cell.StoreInteger(unsafe.Add(rec, o.offset), o.size, w)
		} else if o.code == opFloat {
			w = (w ^ zeros) << ((64 - 8*n) & 63)
			other := nonDigits(w)
			if uint(n-1) >= 8 || o.size != 8 {
				return o, p
			}
			decimals := 0
			if other != 0 { // close the gap that the decimal mark leaves
				at := bits.TrailingZeros64(other) - 7
				if decimals = 7 - at>>3; other&(other-1) != 0 || byte(w>>(at&63)) != o.mark^'0' || decimals == o.unsure || n == 1 {
					return o, p
				}
				w = w&(other>>7-1)<<8 | w&-(other<<1)
			}
			*(*float64)(unsafe.Add(rec, o.offset)) = float64(int64(value(w))) / powers[decimals&15]
		} else if o.code == opString && byte(w) != ' ' && byte(w) != guard[0] && (n == 0 || at(text, p+n-1) != ' ') {
			*(*string)(unsafe.Add(rec, o.offset)) = unsafe.String((*byte)(unsafe.Add(text, p)), n)
		} else {
			return o, p
		}
		if p += n + o.endSize; o.last {
			return nil, p
		}
	}
}

// take does the one cell at p, in any spelling. It returns the place of the next
// cell or row, or 0 if the row needs readSlowly.
func (r *Reader) take(o *op, p int, rec unsafe.Pointer) int {
	text := unsafe.Pointer(unsafe.StringData(r.text))
	var t token
	end := r.nextMark(p)
	if t.quoted = at(text, p) == '"'; t.quoted {
		for end = r.nextMark(p + 1); ; end = r.nextMark(end + 1) {
			if c := at(text, end); c == '"' {
				if at(text, end+1) != '"' {
					break
				}
				t.doubled = true
				end++
			} else if isBreak(c) {
				if end+1 >= r.safe {
					return 0
				}
				if c == '\r' || at(text, end-1) != '\r' {
					r.breaks++
				}
			}
		}
		t.text = r.text[p+1 : end]
		end++
	} else {
		t.text = r.text[p:end]
	}
	if load(text, end)&o.mask == o.end && (t.quoted || end == p || at(text, p) != ' ' && at(text, end-1) != ' ') {
		end += o.endSize
	} else {
		quoted := t.quoted
		if end = r.next(r.text[:r.safe], p, &t); t.open || t.stray || t.last != o.last {
			return 0
		}
		if t.quoted && !quoted {
			r.breaks += countBreaks(t.text)
		}
		if t.last {
			end = afterBreak(r.text, end)
		}
	}
	switch {
	case len(t.text) < o.shortest:
		return 0
	case o.code == opString && !t.doubled && (t.text == "" || t.text[0] != guard[0]):
		*(*string)(unsafe.Add(rec, o.offset)) = t.text
	case (o.code == opInteger || o.code == opFloat) && o.number(t.text, unsafe.Add(rec, o.offset)):
	case r.store(o.column, &t, rec) != nil:
		return 0
	}
	return end
}

// number stores text if it is up to 15 digits, with or without a minus and a mark.
func (o *op) number(text string, dst unsafe.Pointer) bool {
	if text == "" {
		return false
	}
	base, minus := unsafe.Pointer(unsafe.StringData(text)), 0
	if text[0] == '-' {
		minus = 1
	}
	v, whole := leadingDigits(base, minus)
	end, decimals := minus+whole, 0
	if o.code == opFloat && end < len(text) && text[end] == o.mark {
		var fraction uint64
		if fraction, decimals = leadingDigits(base, end+1); decimals == o.unsure {
			return false
		}
		v, end = v*uint64(powers[decimals&15])+fraction, end+1+decimals
	}
	// Both v and the power of ten are exact, so one division rounds rightly.
	switch sign := int64(1 - 2*minus); {
	case whole == 0 || end != len(text) || whole+decimals > 15:
		return false
	case o.code == opInteger && v <= o.max && (o.signed || minus == 0):
		cell.StoreInteger(dst, o.size, uint64(sign*int64(v)))
	case o.code == opFloat && o.size == 8:
		*(*float64)(dst) = float64(sign) * float64(int64(v)) / powers[decimals]
	case o.code == opFloat && v < 1<<24 && decimals <= 10:
		*(*float32)(dst) = float32(sign) * float32(int64(v)) / float32(powers[decimals])
	default:
		return false
	}
	return true
}

var powers = [16]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// leadingDigits returns the value and the count of up to 16 digits at p.
func leadingDigits(text unsafe.Pointer, p int) (uint64, int) {
	w := load(text, p) ^ zeros
	if n := bits.TrailingZeros64(nonDigits(w)) >> 3; n < 8 {
		return value(w << uint(64-8*n)), n
	}
	low := load(text, p+8) ^ zeros
	n := bits.TrailingZeros64(nonDigits(low)) >> 3
	return value(w)*uint64(int64(powers[n&15])) + value(low<<uint(64-8*n)), 8 + n
}

// marksFrom has the mark of p in its lowest bit.
func (r *Reader) marksFrom(p int) uint64 {
	return load(unsafe.Pointer(unsafe.SliceData(r.marks)), p>>3) >> (p & 7) & (1<<window - 1)
}

func (r *Reader) nextMark(p int) int {
	for ; ; p += window {
		if ahead := r.marksFrom(p); ahead != 0 {
			return p + bits.TrailingZeros64(ahead)
		}
	}
}

func at(text unsafe.Pointer, p int) byte { return *(*byte)(unsafe.Add(text, p)) }

func load(text unsafe.Pointer, p int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(text, p))[:])
}

// nonDigits has the high bit of the first byte of w that is above 9, and of every
// other such byte.
func nonDigits(w uint64) uint64 { return (w + ones*(0x80-10) | w) & highs }

// value is the number whose eight digits are the bytes of w, the first lowest.
func value(w uint64) uint64 {
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}
