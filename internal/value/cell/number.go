package cell

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	errNumber   = errors.New("not a number")
	errFraction = errors.New("not a whole number")
	errRange    = errors.New("out of range")
)

// number is a numeral taken apart. Where clues is Unsure, mark has been taken
// for a decimal mark, but may instead stand before the thousands.
type number struct {
	whole, fraction string // digits only
	exponent        int
	negative        bool
	mark            byte
	clues           Clues
}

const maxExponent = 1 << 28 // far past any float, whatever the length of the cell

func (n *number) split(s string) bool {
	s, n.negative = cutSign(s)
	n.whole, s = cutDigits(s)
	// In 1,234 or 12 345 the first digits may be only the first group.
	mayGroup := len(n.whole) >= 1 && len(n.whole) <= 3 && n.whole[0] != '0'
	grouped := false
	if mayGroup && s != "" {
		s, grouped = n.cutGroups(s)
	}
	if s != "" && (s[0] == '.' || s[0] == ',') {
		n.mark = s[0]
		n.fraction, s = cutDigits(s[1:])
		n.clues |= shownBy(n.mark)
		if mayGroup && !grouped && len(n.fraction) == 3 && s == "" {
			n.clues = Unsure
		}
	}
	if s != "" && s[0]|0x20 == 'e' {
		exponent, err := strconv.Atoi(s[1:])
		if err != nil {
			return false
		}
		n.exponent, s = max(-maxExponent, min(exponent, maxExponent)), ""
	}
	return s == "" && len(n.whole)+len(n.fraction) > 0 && n.clues != Marks
}

// cutGroups moves the groups of thousands that start s to n.whole, unless they
// could as well be a fraction. Groups of two may lead up to the last, as in India.
func (n *number) cutGroups(s string) (rest string, grouped bool) {
	r, size := utf8.DecodeRuneInString(s)
	if !strings.ContainsRune(".,'’ \u00a0\u202f\u2009", r) {
		return s, false
	}
	var groups, pairs, width int
	for rest = s; strings.HasPrefix(rest, s[:size]); groups++ {
		var digits string
		digits, rest = cutDigits(rest[size:])
		if width = len(digits); width == 2 {
			pairs++
		} else if width != 3 {
			return s, false
		}
	}
	if indian := r == ',' && pairs == groups-1 && len(n.whole) < 3; width != 3 || pairs > 0 && !indian {
		return s, false
	}
	if r == '.' || r == ',' {
		if groups == 1 && (rest == "" || rest[0] != '.' && rest[0] != ',') {
			return s, false
		}
		n.clues = Marks &^ shownBy(byte(r))
	}
	n.whole += strings.ReplaceAll(s[:len(s)-len(rest)], s[:size], "")
	return rest, true
}

func shownBy(decimal byte) Clues {
	if decimal == ',' {
		return Comma
	}
	return Point
}

func cutSign(s string) (rest string, negative bool) {
	const minus = "\u2212"
	switch last := len(s) - 1; {
	case last < 1:
	case s[0] == '-' || s[0] == '+':
		return s[1:], s[0] == '-'
	case s[last] == '-':
		return s[:last], true
	case s[0] == '(' && s[last] == ')':
		return s[1:last], true
	case strings.HasPrefix(s, minus):
		return s[len(minus):], true
	}
	return s, false
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

// read takes text apart and settles what its marks mean.
func (n *number) read(text string, style *Style, float bool) error {
	switch {
	case !n.split(text):
		return errNumber
	case n.clues != Unsure:
		if style.Decimal != 0 && n.clues&^shownBy(style.Decimal) != 0 {
			return fmt.Errorf("not a number where the decimal mark is %q", style.Decimal)
		}
	case style.Decimal == 0 && (!float || style.Likely != n.mark):
		return fmt.Errorf("ambiguous: %q may be a decimal mark or group thousands; say which with format.Decimal", n.mark)
	case style.Decimal != 0 && style.Decimal != n.mark:
		n.whole, n.fraction = n.whole+n.fraction, ""
	}
	return nil
}

// magnitude returns the exact value of a whole number, without its sign.
func (n *number) magnitude() (uint64, error) {
	var v uint64
	places := len(n.whole) + n.exponent // digits that are still before the decimal mark
	for _, digits := range [...]string{n.whole, n.fraction} {
		for i := range len(digits) {
			d := uint64(digits[i] - '0')
			switch places--; {
			case places < 0 && d != 0:
				return 0, errFraction
			case places < 0:
			case v > math.MaxUint64/10 || v*10+d < d:
				return 0, errRange
			default:
				v = v*10 + d
			}
		}
	}
	for ; places > 0 && v != 0; places-- {
		if v > math.MaxUint64/10 {
			return 0, errRange
		}
		v *= 10
	}
	return v, nil
}

// parseInteger returns the bits of an integer of the type t.
func parseInteger(text string, style *Style, t *Type) (uint64, error) {
	var n number
	if err := n.read(text, style, false); err != nil {
		return 0, err
	}
	v, err := n.magnitude()
	limit := t.Max()
	if n.negative {
		if limit++; t.Kind == Uint {
			limit = 0
		}
	}
	switch {
	case errors.Is(err, errRange) || v > limit:
		return 0, fmt.Errorf("%w for %s", errRange, t.value.Kind())
	case n.negative:
		return -v, err
	}
	return v, err
}

// Max is the largest value of an integer type.
func (t Type) Max() uint64 {
	if t.Kind == Int {
		return 1<<(8*t.Size-1) - 1
	}
	return 1<<(8*t.Size) - 1
}

func parseFloat(text string, style *Style, t *Type) (float64, error) {
	var n number
	if err := n.read(text, style, true); err != nil {
		if v, e := strconv.ParseFloat(text, 64); e == nil && (math.IsNaN(v) || math.IsInf(v, 0)) {
			return v, nil
		}
		return 0, err
	}
	var space [32]byte
	plain := append(append(append(space[:0], n.whole...), '.'), n.fraction...)
	if n.exponent != 0 {
		plain = strconv.AppendInt(append(plain, 'e'), int64(n.exponent), 10)
	}
	v, err := strconv.ParseFloat(string(plain), int(8*t.Size))
	switch {
	case err != nil:
		return 0, fmt.Errorf("%w for %s", errRange, t.value.Kind())
	case n.negative:
		return -v, nil
	}
	return v, nil
}
