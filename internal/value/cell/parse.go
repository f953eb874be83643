package cell

import (
	"encoding"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value/integer"
	"github.com/sluice/sluice/internal/value/shape"
)

var errEmpty = errors.New("empty; make the field a pointer if it may be missing")

// Parser reads the cells of one column, in one goroutine.
type Parser struct {
	Type
	Style
	spare   unsafe.Pointer // values for pointers, which are allocated in batches
	left    int
	scratch []byte
}

// Parse overwrites the field at dst. quoted tells "" from a cell with nothing in
// it. Only a field of the kind String keeps a reference to text.
func (p *Parser) Parse(text string, quoted bool, dst unsafe.Pointer) error {
	if !p.Textual() {
		text, quoted = trim(text), false
	}
	absent := text == "" && !quoted
	if !p.Pointer {
		return p.parse(text, absent, dst)
	}
	var value unsafe.Pointer
	if !absent {
		value = p.allocate()
		if err := p.parse(text, false, value); err != nil {
			if !missing(text) {
				return err
			}
			value = nil
		}
	}
	*(*unsafe.Pointer)(dst) = value
	return nil
}

func (p *Parser) allocate() unsafe.Pointer {
	if p.left == 0 {
		p.left = 1 + 2048/int(1+p.Size)
		p.spare = reflect.MakeSlice(reflect.SliceOf(p.value), p.left, p.left).UnsafePointer()
	}
	p.left--
	return unsafe.Add(p.spare, uintptr(p.left)*p.Size)
}

func (p *Parser) parse(text string, absent bool, dst unsafe.Pointer) (err error) {
	if absent && p.Kind < JSON {
		return errEmpty
	}
	switch p.Kind {
	case Int, Uint:
		var v uint64
		v, err = parseInteger(text, &p.Style, &p.Type)
		integer.Store(dst, p.Size, v)
	case Float:
		var v float64
		if v, err = parseFloat(text, &p.Style, &p.Type); p.Size == 4 {
			*(*float32)(dst) = float32(v)
		} else {
			*(*float64)(dst) = v
		}
	case Bool:
		*(*bool)(dst), err = parseBool(text)
	case Time:
		*(*time.Time)(dst), err = parseTime(text, &p.Style)
	case Duration:
		if *(*time.Duration)(dst), err = time.ParseDuration(text); err != nil {
			err = errors.New("not a duration such as 1h30m")
		}
	case String:
		*(*string)(dst) = text
	case Bytes:
		if *(*[]byte)(dst) = nil; !absent {
			*(*[]byte)(dst) = []byte(text)
		}
	case JSON, Text:
		err = p.unmarshal(text, absent, reflect.NewAt(p.value, dst))
	}
	return err
}

func (p *Parser) unmarshal(text string, absent bool, dst reflect.Value) error {
	dst.Elem().SetZero()
	defer shape.PinZones(dst)
	p.scratch = append(p.scratch[:0], text...)
	switch kind := p.value.Kind(); {
	case p.Kind == Text:
		return dst.Interface().(encoding.TextUnmarshaler).UnmarshalText(p.scratch)
	case !absent:
		return json.Unmarshal(p.scratch, dst.Interface())
	case kind != reflect.Slice && kind != reflect.Map:
		return errEmpty
	}
	return nil
}

func trim(text string) string {
	const printable = 0x7f - '!'
	if text != "" && text[0]-'!' < printable && text[len(text)-1]-'!' < printable {
		return text
	}
	return strings.TrimSpace(text)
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
func (t Type) Fits(text string, style Style) bool {
	p := Parser{Type: t, Style: style}
	p.Pointer = false
	return t.Pointer && missing(text) || p.Parse(text, false, reflect.New(t.value).UnsafePointer()) == nil
}
