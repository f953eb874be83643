package codec

import (
	"math"
	"math/bits"
	"strconv"
)

const zeros = ones * '0'

// spread returns the eight decimal digits of u, which is below 1e8, one to a byte, the first lowest.
func spread(u uint64) uint64 {
	fours := u/1e4 | u%1e4<<32
	high := fours * 10486 >> 20 & 0x0000007F0000007F
	twos := high | (fours-100*high)<<16
	tens := twos * 103 >> 10 & 0x000F000F000F000F
	return tens | (twos-10*tens)<<8
}

// least is the least number of each width, from 1.
var least = [...]uint64{0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// width is how many digits u has. It is known long before they are, so whatever
// follows them need not wait.
func width(u uint64) int {
	n := bits.Len64(u) * 1233 >> 12
	_, below := bits.Sub64(u, least[n], 0)
	return n + 1 - int(below)
}

// appendUint is strconv.AppendUint, but may also write to spare capacity.
func appendUint(dst []byte, u uint64) []byte {
	if u < 10 {
		return append(dst, '0'+byte(u))
	}
	return appendDigits(dst, u, width(u))
}

// appendDigits appends u, whose width is n.
func appendDigits(dst []byte, u uint64, n int) []byte {
	switch {
	case n <= 8:
		return le.AppendUint64(dst, (spread(u)|zeros)>>(8*(8-n)&63))[:len(dst)+n]
	case n <= 10:
		head := u / 1e8
		tens := head * 103 >> 10
		dst = le.AppendUint16(dst, uint16((tens|(head-10*tens)<<8|zeros&0xFFFF)>>(8*(10-n)&63)))[:len(dst)+n-8]
	default:
		dst = appendDigits(dst, u/1e8, n-8)
	}
	return le.AppendUint64(dst, spread(u%1e8)|zeros)
}

func appendInt(dst []byte, v int64) []byte {
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	return appendUint(dst, uint64(v))
}

// appendFloat writes the shortest decimal that reads back as f in a float of the given size,
// with an exponent only below 1e-6 and from 1e21.
func appendFloat(dst []byte, f float64, size uintptr) []byte {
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
	format := byte('f')
	if size == 8 && (abs < 1e-6 || abs >= 1e21) || size == 4 && (float32(abs) < 1e-6 || float32(abs) >= 1e21) {
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, 8*int(size))
}

func appendMillionths(dst []byte, negative bool, m uint64) []byte {
	if negative {
		dst = append(dst, '-')
	}
	dst = appendUint(dst, m/1e6)
	if m%1e6 == 0 {
		return dst
	}
	w := spread(m % 1e6 * 10) // a zero, which becomes the point, and then the fraction
	return le.AppendUint64(dst, (w|zeros)-('0'-'.'))[:len(dst)+8-bits.LeadingZeros64(w)/8]
}

// gather undoes spread.
func gather(w uint64) uint64 {
	w = w * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	w = w * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return w * (10000<<32 + 1) >> 32
}

// nonDigits marks the high bit of the first byte of w that is above 9, and perhaps later ones.
func nonDigits(w uint64) uint64 { return (w | (w + ones*0x76)) & highs }

// parseDigits reads one to twenty digits. Unless ok, u is arbitrary.
func parseDigits(s string) (u uint64, ok bool) {
	b, n := bytesOf(s), uint(len(s))
	var w uint64
	switch {
	case n-4 <= 4:
		w = uint64(le.Uint32(b)) | uint64(le.Uint32(b[n-4:]))<<(8*(n-4)&63)
	case n-1 <= 2:
		w = uint64(b[0]) | uint64(b[n/2])<<(8*(n/2)&63) | uint64(b[n-1])<<(8*(n-1)&63)
	case n-9 <= 7:
		head, tail := (le.Uint64(b)^zeros)<<(8*(16-n)&63), le.Uint64(b[n-8:])^zeros
		return gather(head)*1e8 + gather(tail), nonDigits(head)|nonDigits(tail) == 0
	case n-17 <= 3:
		head, ok1 := parseDigits(s[:n-16])
		tail, ok2 := parseDigits(s[n-16:])
		u = head*1e16 + tail
		return u, ok1 && ok2 && head <= math.MaxUint64/uint64(1e16) && u >= tail
	default:
		return 0, false
	}
	w = (w ^ zeros) << (8 * (8 - n) & 63)
	return gather(w), nonDigits(w) == 0
}

// parseFloat is strconv.ParseFloat, with a short cut for decimals of up to 15 digits, which one
// division rounds correctly.
func parseFloat(s string, size uintptr) (float64, error) {
	if size == 8 && 0 < len(s) && len(s) <= 15 {
		var m int64
		point := len(s) - 1
		i := 0
		for ; i < len(s); i++ {
			if d := s[i] - '0'; d <= 9 {
				m = m*10 + int64(d)
			} else if s[i] == '.' && i < point && point == len(s)-1 {
				point = i
			} else {
				break
			}
		}
		if i == len(s) {
			return float64(m) / math.Pow10(len(s)-1-point), nil
		}
	}
	return strconv.ParseFloat(s, 8*int(size))
}

// appendOrdered writes an integer so that text order is numeric order: a letter for the number
// of digits (a, b, ... or, if negative, Z, Y, ...), then the digits, each taken from 9 if negative.
func appendOrdered(dst []byte, negative bool, magnitude uint64) []byte {
	n := width(magnitude)
	if !negative || magnitude == 0 {
		return appendDigits(append(dst, 'a'-1+byte(n)), magnitude, n)
	}
	dst = appendDigits(append(dst, 'Z'+1-byte(n)), magnitude, n)
	complement(dst[len(dst)-n:])
	return dst
}

func complement(digits []byte) {
	for i, d := range digits {
		digits[i] = '0' + '9' - d
	}
}

func appendOrderedInt(dst []byte, v int64) []byte {
	return appendOrdered(dst, v < 0, magnitudeOf(v))
}

func magnitudeOf(v int64) uint64 { return uint64((v ^ v>>63) - v>>63) }

// parseOrdered takes only what appendOrdered writes.
func parseOrdered(s string) (negative bool, magnitude uint64, ok bool) {
	switch {
	case len(s) < 2:
	case int(s[0]) == 'a'-2+len(s) && (s[1] != '0' || len(s) == 2):
		magnitude, ok = parseDigits(s[1:])
	case int(s[0]) == 'Z'+2-len(s) && s[1] != '9' && len(s) <= 21:
		var room [20]byte
		digits := room[:copy(room[:], s[1:])]
		complement(digits)
		magnitude, ok = parseDigits(view(digits))
		negative = true
	}
	return negative, magnitude, ok
}

func parseOrderedInt(s string) (int64, bool) {
	negative, magnitude, ok := parseOrdered(s)
	u, fits := integerBits(negative, magnitude, kInt, 8)
	return int64(u), ok && fits
}

// integerBits returns a number's two's complement, and whether an integer of that kind and size holds it.
func integerBits(negative bool, magnitude uint64, k kind, size uintptr) (uint64, bool) {
	limit := ^uint64(0) >> ((64 - 8*size) & 63)
	if k == kInt {
		limit >>= 1
	}
	if negative && magnitude != 0 {
		return -magnitude, k == kInt && magnitude-1 <= limit
	}
	return magnitude, magnitude <= limit
}
