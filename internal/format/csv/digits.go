package csv

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/sluice/sluice/internal/value/integer"
)

// zeros, by XOR, turns eight digits into their values.
const zeros = ones * '0'

var powers = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// number stores text if it is up to 19 digits, with or without a minus and a
// decimal mark. A word must be there to load at the end of text.
func (o *op) number(text string, dst unsafe.Pointer) bool {
	if text == "" {
		return false
	}
	base, minus := unsafe.Pointer(unsafe.StringData(text)), 0
	if text[0] == '-' {
		minus = 1
	}
	v, end := addDigits(0, base, minus)
	whole, decimals := end-minus, 0
	if o.code == opFloat && end < len(text) && text[end] == o.mark {
		v, end = addDigits(v, base, end+1)
		if decimals = end - minus - whole - 1; decimals == o.unsure {
			return false
		}
	}
	switch sign := int64(1 - 2*minus); {
	case whole == 0 || end != len(text) || whole+decimals > 19:
		return false
	case o.code == opInteger && v <= o.max && (o.signed || minus == 0):
		integer.Store(dst, o.size, uint64(sign)*v)
	case o.code == opFloat && o.size == 8:
		*(*float64)(dst) = float64(sign) * divide(v, powers[decimals])
	case o.code == opFloat && v < 1<<24 && decimals <= 10: // both are exact in a float32
		*(*float32)(dst) = float32(sign) * float32(int64(v)) / float32(int64(powers[decimals]))
	default:
		return false
	}
	return true
}

// divide returns the float64 nearest to a/b.
func divide(a, b uint64) float64 {
	if (a|b)>>53 == 0 || a == 0 {
		return float64(int64(a)) / float64(b)
	}
	up, down := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<up, b<<down
	q, rest := bits.Div64(a>>2, a<<62, b)
	if rest != 0 {
		q |= 1 // far below the 53 bits that are kept, it only breaks a false tie
	}
	return float64(int64(q)) * math.Float64frombits(uint64(1023-62+down-up)<<52)
}

// addDigits appends the digits at p to v, and returns where they end.
func addDigits(v uint64, text unsafe.Pointer, p int) (uint64, int) {
	for {
		w := load(text, p) ^ zeros
		n := bits.TrailingZeros64(nonDigits(w)) >> 3
		if v, p = v*powers[n]+value(w<<uint(64-8*n)), p+n; n < 8 {
			return v, p
		}
	}
}

// nonDigits has the high bit of each byte of w that is above 9, and maybe of some
// bytes after the first of those.
func nonDigits(w uint64) uint64 { return (w + ones*(0x80-10) | w) & highs }

// value is the number whose eight digits are the bytes of w, the first lowest.
func value(w uint64) uint64 {
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}
