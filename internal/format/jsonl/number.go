package jsonl

import (
	"strconv"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/internal/value/shape"
)

// digits adds the digits at i to n, which may overflow.
func digits(s string, i int, n uint64) (sum uint64, end int) {
	for ; uint(i) < uint(len(s)) && s[i]-'0' <= 9; i++ {
		n = n*10 + uint64(s[i]-'0')
	}
	return n, i
}

// numberEnd finds the end of the number at i. It records no error if it fails.
func (d *scanner) numberEnd(i int) int {
	if d.peek(i) == '-' {
		i++
	}
	_, end := digits(d.s, i, 0)
	if end == i || end > i+1 && d.s[i] == '0' {
		return failed
	}
	if d.peek(end) == '.' {
		i = end + 1
		if _, end = digits(d.s, i, 0); end == i {
			return failed
		}
	}
	if d.peek(end)|0x20 == 'e' {
		if i = end + 1; d.peek(i) == '+' || d.peek(i) == '-' {
			i++
		}
		if _, end = digits(d.s, i, 0); end == i {
			return failed
		}
	}
	return end
}

// nonFinite gives the word at i if it is one that Python writes for a float.
func (d *scanner) nonFinite(i int) string {
	for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
		if d.has(i, word) {
			return word
		}
	}
	return ""
}

func (d *scanner) wantNumber(i int, what string) int {
	if d.peek(i) == '"' && d.peek(d.numberEnd(i+1)) == '"' {
		what += ` (for one in quotes, tag the field ",string")`
	}
	return d.want(i, what)
}

// wholePart reads the sign and the digits at i. ok means that they are well
// formed and that n has not overflowed an int64.
func wholePart(s string, i int) (n uint64, negative bool, end int, ok bool) {
	if negative = uint(i) < uint(len(s)) && s[i] == '-'; negative {
		i++
	}
	n, end = digits(s, i, 0)
	return n, negative, end, end == i+1 || uint(end-i-1) < 18 && s[i] != '0'
}

func (d *scanner) integer(t *shape.Type, i int, p unsafe.Pointer) int {
	u, negative, end, ok := wholePart(d.s, i)
	if c := d.peek(end); ok && c != '.' && c|0x20 != 'e' {
		n := int64(u)
		if negative {
			n = -n
		}
		if t.Size == 8 && t.Kind == shape.Int {
			*(*int64)(p) = n
			return end
		}
		if t.SetInt(p, n) {
			return end
		}
	}
	if end = d.numberEnd(i); end == failed {
		return d.wantNumber(i, "a whole number")
	}
	if t.Parse(p, asInteger(d.s[i:end])) != nil {
		return d.fail(i, t.Misfit(d.s[i:end]))
	}
	return end
}

// asInteger spells 3.0 or 3e2, as data frames write whole numbers, in plain
// digits. It returns "" for a number that has a fraction or is past 64 bits.
func asInteger(number string) string {
	if !strings.ContainsAny(number, ".eE") {
		return number
	}
	unsigned := strings.TrimPrefix(number, "-")
	mantissa, exponent, scaled := strings.Cut(strings.ToLower(unsigned), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if !scaled && whole != "0" && strings.Trim(fraction, "0") == "" {
		return number[:len(number)-len(fraction)-1]
	}
	significant := strings.TrimRight(whole+fraction, "0")
	if significant == "" {
		return "0"
	}
	shift, _ := strconv.ParseInt(exponent, 10, 32) // 0 if absent; the nearest if too large
	zeros := shift + int64(len(whole)-len(significant))
	if zeros < 0 || zeros > 20 {
		return ""
	}
	return number[:len(number)-len(unsigned)] + significant + strings.Repeat("0", int(zeros))
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

func (d *scanner) float(t *shape.Type, i int, p unsafe.Pointer) int {
	n, negative, end, ok := wholePart(d.s, i)
	places := 0
	if d.peek(end) == '.' {
		from := end + 1
		n, end = digits(d.s, from, n)
		places = end - from
		ok = ok && places > 0
	}
	// With 15 digits or fewer both operands are exact, so the quotient rounds rightly.
	if ok && end-i <= 15 && t.Size == 8 && d.peek(end)|0x20 != 'e' {
		f := float64(int64(n)) / powersOfTen[places]
		if negative {
			f = -f
		}
		*(*float64)(p) = f
		return end
	}
	var text string
	if end = d.numberEnd(i); end != failed {
		text = d.s[i:end]
	} else if text = d.nonFinite(i); text != "" {
		end = i + len(text)
	} else {
		if d.peek(i) == '"' {
			text = d.nonFinite(i + 1)
		}
		if end = i + len(text) + 2; text == "" || d.peek(end-1) != '"' {
			return d.wantNumber(i, "a number")
		}
	}
	if err := t.Parse(p, text); err != nil {
		return d.fail(i, err)
	}
	return end
}
