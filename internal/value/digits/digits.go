// Package digits converts between numbers and decimal text, eight digits at a time.
package digits

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unsafe"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080

	// Zeros turns eight digits into their values by XOR, and back.
	Zeros = ones * '0'
)

var le = binary.LittleEndian

// Spread returns the eight decimal digits of u, which is below 1e8, one to a byte, the first lowest.
func Spread(u uint64) uint64 {
	fours := u/1e4 | u%1e4<<32
	high := fours * 10486 >> 20 & 0x0000007F0000007F
	twos := high | (fours-100*high)<<16
	tens := twos * 103 >> 10 & 0x000F000F000F000F
	return tens | (twos-10*tens)<<8
}

// Powers are the powers of ten.
var Powers = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// Width is how many digits u has. It is known long before they are, so whatever
// follows them need not wait.
func Width(u uint64) int {
	n := bits.Len64(u) * 1233 >> 12
	_, below := bits.Sub64(u|1, Powers[n], 0)
	return n + 1 - int(below)
}

// small holds the digits of each number, little-endian, and in the last byte how many they are.
var small = func() (texts [1000]uint32) {
	for u := range uint64(len(texts)) {
		n := Width(u)
		texts[u] = uint32((Spread(u)|Zeros)>>(8*(8-n))) | uint32(n)<<24
	}
	return texts
}()

// AppendUint is strconv.AppendUint, but may also write to spare capacity.
func AppendUint(dst []byte, u uint64) []byte {
	if u < uint64(len(small)) {
		return le.AppendUint32(dst, small[u])[:len(dst)+int(small[u]>>24)]
	}
	return AppendWide(dst, u, Width(u))
}

// AppendWide appends u, whose width is n.
func AppendWide(dst []byte, u uint64, n int) []byte {
	switch {
	case n <= 8:
		return le.AppendUint64(dst, (Spread(u)|Zeros)>>(8*(8-n)&63))[:len(dst)+n]
	case n <= 10:
		head := u / 1e8
		tens := head * 103 >> 10
		dst = le.AppendUint16(dst, uint16((tens|(head-10*tens)<<8|Zeros&0xFFFF)>>(8*(10-n)&63)))[:len(dst)+n-8]
	default:
		dst = AppendWide(dst, u/1e8, n-8)
	}
	return le.AppendUint64(dst, Spread(u%1e8)|Zeros)
}

// AppendInt is AppendUint with a sign.
func AppendInt(dst []byte, v int64) []byte {
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	return AppendUint(dst, uint64(v))
}

// Spelling is how a format writes the few floats on which formats differ. Every parser takes
// them all. The zero value is Go's: +Inf, -Inf, 1e-07.
type Spelling struct {
	Inf, NegInf   string
	ShortExponent bool // 1e-7
	Widen         bool // the float32 nearest 1e-6 is a little less, so it has an exponent
}

// Finite reports whether f is neither NaN nor infinite.
func Finite(f float64) bool { return f-f == 0 }

// Magnitude is the absolute value of v.
func Magnitude(v int64) uint64 { return uint64((v ^ v>>63) - v>>63) }

// Append writes the shortest decimal that reads back as f in a float of the given size,
// with an exponent only below 1e-6 and from 1e21.
func (s *Spelling) Append(dst []byte, f float64, size uintptr) []byte {
	// Two decimals of up to 15 digits (6 for a float32) never share a float, so one that reads
	// back is the shortest.
	abs := math.Abs(f)
	if size == 8 && abs < 1e9 {
		if m := int64(abs*1e6 + 0.5); float64(m)/1e6 == abs {
			return appendMillionths(dst, math.Signbit(f), uint64(m))
		}
	} else if size == 4 && abs < 1e4 {
		if m := int64(abs*100 + 0.5); float32(m)/100 == float32(abs) {
			return appendMillionths(dst, math.Signbit(f), uint64(m)*1e4)
		}
	}
	small := 1e-6
	if size == 4 && !s.Widen {
		small = float64(float32(small))
	}
	switch {
	case math.IsInf(f, 1):
		return append(dst, cmp.Or(s.Inf, "+Inf")...)
	case math.IsInf(f, -1):
		return append(dst, cmp.Or(s.NegInf, "-Inf")...)
	case small <= abs && abs < 1e21:
		return strconv.AppendFloat(dst, f, 'f', -1, 8*int(size))
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, 8*int(size))
	if n := len(dst); s.ShortExponent && abs < small && dst[n-3] == '-' && dst[n-2] == '0' {
		return append(dst[:n-2], dst[n-1])
	}
	return dst
}

func appendMillionths(dst []byte, negative bool, m uint64) []byte {
	if negative {
		dst = append(dst, '-')
	}
	dst = AppendUint(dst, m/1e6)
	if m%1e6 == 0 {
		return dst
	}
	w := Spread(m % 1e6 * 10) // a zero, which becomes the point, and then the fraction
	return le.AppendUint64(dst, (w|Zeros)-('0'-'.'))[:len(dst)+8-bits.LeadingZeros64(w)/8]
}

// Gather undoes Spread.
func Gather(w uint64) uint64 {
	w = w * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	w = w * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return w * (10000<<32 + 1) >> 32
}

// NonDigits marks the high bit of the first byte of w that is above 9, and perhaps later ones.
func NonDigits(w uint64) uint64 { return (w | (w + ones*0x76)) & highs }

// Parse reads one to twenty digits. Unless ok, u is arbitrary.
func Parse(s string) (u uint64, ok bool) {
	b, n := unsafe.Slice(unsafe.StringData(s), len(s)), uint(len(s))
	var w uint64
	switch {
	case n-4 <= 4:
		w = uint64(le.Uint32(b)) | uint64(le.Uint32(b[n-4:]))<<(8*(n-4)&63)
	case n-1 <= 2:
		w = uint64(b[0]) | uint64(b[n/2])<<(8*(n/2)&63) | uint64(b[n-1])<<(8*(n-1)&63)
	case n-9 <= 7:
		head, tail := (le.Uint64(b)^Zeros)<<(8*(16-n)&63), le.Uint64(b[n-8:])^Zeros
		return Gather(head)*1e8 + Gather(tail), NonDigits(head)|NonDigits(tail) == 0
	case n-17 <= 3:
		head, ok1 := Parse(s[:n-16])
		tail, ok2 := Parse(s[n-16:])
		u = head*1e16 + tail
		return u, ok1 && ok2 && head <= math.MaxUint64/uint64(1e16) && u >= tail
	default:
		return 0, false
	}
	w = (w ^ Zeros) << (8 * (8 - n) & 63)
	return Gather(w), NonDigits(w) == 0
}

// Scan adds the digits at s[i:] to v, which may overflow, and returns where they end.
func Scan(s string, i int, v uint64) (sum uint64, end int) {
	for b := unsafe.Slice(unsafe.StringData(s), len(s)); i+8 <= len(b); {
		w := le.Uint64(b[i:]) ^ Zeros
		n := bits.TrailingZeros64(NonDigits(w)) >> 3
		if v, i = v*Powers[n]+Gather(w<<uint(64-8*n)), i+n; n < 8 {
			return v, i
		}
	}
	return ScanShort(s, i, v)
}

// Skip returns where the digits at s[i:] end.
func Skip(s string, i int) int {
	for b := unsafe.Slice(unsafe.StringData(s), len(s)); i+8 <= len(b); i += 8 {
		if other := NonDigits(le.Uint64(b[i:]) ^ Zeros); other != 0 {
			return i + bits.TrailingZeros64(other)>>3
		}
	}
	_, i = ScanShort(s, i, 0)
	return i
}

// ScanShort is [Scan] a byte at a time. For a few digits that is quicker: it is inlined,
// and what follows need not wait to learn where they end.
func ScanShort(s string, i int, v uint64) (sum uint64, end int) {
	for ; uint(i) < uint(len(s)) && s[i]-'0' <= 9; i++ {
		v = v*10 + uint64(s[i]-'0')
	}
	return v, i
}

// Divide returns the float64 nearest to a/b.
func Divide(a, b uint64) float64 {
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
