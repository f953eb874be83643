package cell

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/json"
)

var (
	errEmpty   = errors.New("empty; make the field a pointer if it may be missing")
	errMissing = errors.New("no value; make the field a pointer if it may be missing")
)

// Parser reads the cells of one column, in one goroutine.
type Parser struct {
	Type
	value.Style
	Thousands bool // whether a comma groups the thousands of an integer
	heap      value.Heap
	decoder   *json.Decoder
}

// NewParser returns a parser for cells of the given style.
func (t Type) NewParser(style value.Style) Parser {
	p := Parser{Type: t, Style: style, heap: t.tree.NewHeap()}
	if t.json != nil {
		p.decoder = t.json.NewDecoder()
	}
	return p
}

// Parse overwrites the field at dst. quoted tells "" from a cell with nothing in
// it. Only a field of the kind String keeps a reference to text.
func (p *Parser) Parse(text string, quoted bool, dst unsafe.Pointer) error {
	if !p.Textual() {
		text, quoted = strings.TrimSpace(text), false
	}
	absent := text == "" && !quoted
	if !p.Pointer {
		err := p.parse(text, absent, dst)
		if err != nil && text != "" && missing(text) {
			return errMissing
		}
		return err
	}
	var err error
	if !absent {
		err = p.parse(text, false, p.heap.Point(p.tree.Root, dst))
	}
	if absent || err != nil && missing(text) {
		*(*unsafe.Pointer)(dst), err = nil, nil
	}
	return err
}

// Plain stores text in an Int, Uint or Float if it is a plain number with only one reading.
func (p *Parser) Plain(text string, dst unsafe.Pointer) bool {
	mark := p.Decimal | p.Likely
	end, ok := p.ScanNumber(dst, text, 0, cmp.Or(mark, '.'))
	if p.Kind == value.Float && mark != ',' && end > 0 && (end == len(text) && !ok || end < len(text) && text[end]|0x20 == 'e') {
		// An exponent, or so many digits, rules out a group of thousands.
		f, err := strconv.ParseFloat(text, 8*int(p.Size))
		p.SetFloat(dst, f)
		return err == nil && !strings.Contains(text[end:], "_") // as in Go's own literals
	}
	return ok && end == len(text) && (mark != 0 || end < 4 || text[end-4] != '.')
}

// SetNull makes the field at dst nil.
func (p *Parser) SetNull(dst unsafe.Pointer) error {
	if !p.Pointer && !p.Nilable {
		return errMissing
	}
	p.tree.Root.Value(dst).SetZero()
	return nil
}

func (p *Parser) parse(text string, absent bool, dst unsafe.Pointer) (err error) {
	switch {
	case absent && p.Nilable && p.Kind != value.Text:
		p.Value(dst).SetZero()
	case absent && !p.Textual():
		return errEmpty
	case p.IsNumber() && !p.duration && p.Plain(text, dst):
	case p.Kind == value.Float && len(text) == 3 && text != "NaN" && missing(text):
		return errMissing // nan is how numpy and Python spell a gap
	case p.Thousands && (p.Kind == value.Int || p.Kind == value.Uint) && strings.Contains(text, ",") && !p.duration:
		return p.ParseNumeral(dst, text, &value.Style{Decimal: '.'})
	case p.duration:
		if *(*time.Duration)(dst), err = time.ParseDuration(text); err != nil {
			err = errors.New("not a duration such as 1h30m")
		}
	case p.Numeric():
		return p.ParseNumeral(dst, text, &p.Style)
	case p.Kind == value.Bool:
		*(*bool)(dst), err = parseBool(text)
	case p.Kind == value.Time:
		*(*time.Time)(dst), err = value.ParseTime(text, p.Layout, p.Order)
	case p.decoder != nil:
		p.Value(dst).SetZero()
		return p.decoder.Decode(p.json.Root, dst, strings.Clone(text))
	default:
		return p.Type.Parse(dst, text)
	}
	return err
}

func parseBool(text string) (bool, error) {
	var lower [5]byte
	if len(text) <= len(lower) {
		for i := range len(text) {
			if lower[i] = text[i]; text[i] >= 'A' {
				lower[i] |= 0x20
			}
		}
		switch string(lower[:len(text)]) {
		case "true", "t", "yes", "y", "on", "1":
			return true, nil
		case "false", "f", "no", "n", "off", "0":
			return false, nil
		}
	}
	return false, errors.New("not true or false, yes or no, on or off, 1 or 0")
}

// missing reports whether text is a usual way to say that there is no value.
func missing(text string) bool {
	for _, word := range [...]string{"", "NA", "N/A", "#N/A", "NaN", "NULL", "None", `\N`} {
		if strings.EqualFold(text, word) {
			return true
		}
	}
	return false
}

// Fits reports whether text is a value of the type.
func (t Type) Fits(text string, style value.Style) bool {
	p := t.NewParser(style)
	p.Pointer = false
	return t.Pointer && missing(text) || p.Parse(text, false, t.New()) == nil
}
