package json

import (
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
)

// numberEnd finds the end of the number at i. It records no error if it fails.
func (d *scanner) numberEnd(i int) int {
	if d.peek(i) == '-' {
		i++
	}
	end := digits.Skip(d.s, i)
	if end == i || end > i+1 && d.s[i] == '0' {
		return failed
	}
	if d.peek(end) == '.' {
		i = end + 1
		if end = digits.Skip(d.s, i); end == i {
			return failed
		}
	}
	if d.peek(end)|0x20 == 'e' {
		if i = end + 1; d.peek(i) == '+' || d.peek(i) == '-' {
			i++
		}
		if end = digits.Skip(d.s, i); end == i {
			return failed
		}
	}
	return end
}

// nonFinite gives the word at i if it is one that Python or Go writes for a float.
func (d *scanner) nonFinite(i int) string {
	for _, word := range [...]string{"NaN", "Infinity", "-Infinity", "Inf", "+Inf", "-Inf"} {
		if d.has(i, word) {
			return word
		}
	}
	return ""
}

// number reads an Int, a Uint or a Float. Data frames write whole numbers as 3.0 or 3e2.
func (d *scanner) number(t *value.Type, i int, p unsafe.Pointer) int {
	end, ok := t.ScanNumber(p, d.s, i, '.')
	first := i
	if d.peek(i) == '-' {
		first++
	}
	if c := d.peek(end); ok && c != '.' && c|0x20 != 'e' && (d.peek(first) != '0' || d.peek(first+1)-'0' > 9) {
		return end
	}
	text := d.nonFinite(i)
	switch end = d.numberEnd(i); {
	case end != failed:
		text = d.s[i:end]
	case t.Kind != value.Float:
		return d.wantNumber(i, "a whole number")
	case text != "":
		end = i + len(text)
	default:
		if d.peek(i) == '"' {
			text = d.nonFinite(i + 1)
		}
		if end = i + len(text) + 2; text == "" || d.peek(end-1) != '"' {
			return d.wantNumber(i, "a number")
		}
	}
	if t.Parse(p, text) != nil {
		if err := t.ParseNumeral(p, text, &value.Style{Decimal: '.'}); err != nil {
			return d.fail(i, t.Misfit(text, err))
		}
	}
	return end
}

func (d *scanner) wantNumber(i int, what string) int {
	if d.peek(i) == '"' && d.peek(d.numberEnd(i+1)) == '"' {
		what += ` (for one in quotes, tag the field ",string")`
	}
	return d.want(i, what)
}
