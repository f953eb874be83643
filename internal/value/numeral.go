package value

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/internal/value/digits"
)

var (
	errNumber   = errors.New("not a number")
	errFraction = errors.New("not a whole number")
	errRange    = errors.New("out of range")
)

// numeral is a number taken apart. Where clues is Unsure, mark has been taken
// for a decimal mark, but may instead stand before the thousands.
type numeral struct {
	whole, fraction string // digits only
	exponent        int
	negative        bool
	mark            byte
	clues           Clues
}

const maxExponent = 1 << 28 // far past any float, whatever the length of the cell

func (n *numeral) split(s string) bool {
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
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return false
		}
		n.exponent, s = max(-maxExponent, min(exponent, maxExponent)), ""
	}
	return s == "" && len(n.whole)+len(n.fraction) > 0 && n.clues != Marks
}

// cutGroups moves the groups of thousands that start s to n.whole, unless they
// could as well be a fraction. Groups of two may lead up to the last, as in India.
func (n *numeral) cutGroups(s string) (rest string, grouped bool) {
	r, size := utf8.DecodeRuneInString(s)
	if !strings.ContainsRune(".,'’ \u00a0\u202f\u2009", r) {
		return s, false
	}
	var groups, pairs, width int
	for rest = s; strings.HasPrefix(rest, s[:size]); groups++ {
		var group string
		group, rest = cutDigits(rest[size:])
		if width = len(group); width == 2 {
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

func cutDigits(s string) (run, rest string) {
	_, end := digits.Scan(s, 0, 0)
	return s[:end], s[end:]
}

// read takes text apart and settles what its marks mean.
func (n *numeral) read(text string, style *Style, float bool) error {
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

// magnitude returns the whole part of the number, without its sign. With errRange, that is
// only its low bits.
func (n *numeral) magnitude() (v uint64, err error) {
	push := func(d uint64) {
		if v > math.MaxUint64/10 || v*10+d < d {
			err = errRange
		}
		v = v*10 + d
	}
	places := len(n.whole) + n.exponent // digits that are still before the decimal mark
	for _, run := range [...]string{n.whole, n.fraction} {
		for i := range len(run) {
			if places--; places >= 0 {
				push(uint64(run[i] - '0'))
			} else if run[i] != '0' && err == nil {
				err = errFraction
			}
		}
	}
	for ; places > 0 && v != 0; places-- { // 64 more zeros clear every bit
		push(0)
	}
	return v, err
}

// ParseNumeral overwrites the Int, Uint, Float or Decimal at p from a number as people write it, with
// groups of thousands, either decimal mark or an exponent. An integer must be whole.
func (t *Type) ParseNumeral(p unsafe.Pointer, text string, style *Style) error {
	if t.Kind == Decimal {
		return t.parseDecimal(p, text, style)
	}
	var n numeral
	if err := n.read(text, style, t.Kind == Float); err != nil {
		if t.Kind == Float && t.Parse(p, text) == nil && !digits.Finite(t.Float(p)) {
			return nil
		}
		return err
	}
	if t.Kind != Float {
		if v, err := n.magnitude(); err != errRange && t.SetInt(p, n.negative, v) {
			return err
		}
		return fmt.Errorf("%w for %s", errRange, t.Go.Kind())
	}
	plain := append(make([]byte, 0, 32), '-')
	plain = append(append(append(plain, n.whole...), '.'), n.fraction...)
	if plain = strconv.AppendInt(append(plain, 'e'), int64(n.exponent), 10); !n.negative {
		plain = plain[1:]
	}
	f, err := strconv.ParseFloat(string(plain), 8*int(t.Size))
	if t.SetFloat(p, f); err != nil {
		return fmt.Errorf("%w for %s", errRange, t.Go.Kind())
	}
	return nil
}
