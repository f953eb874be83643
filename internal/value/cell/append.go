package cell

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strconv"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value/integer"
)

// Append adds the text of the field at src to buf. absent is true for a nil, which
// has no text. A [Parser] of the same style reads the text back as the same value.
func (t *Type) Append(buf []byte, src unsafe.Pointer, style *Style) (_ []byte, absent bool, err error) {
	if t.Pointer {
		if src = *(*unsafe.Pointer)(src); src == nil {
			return buf, true, nil
		}
	}
	switch t.Kind {
	case Int:
		unused := 64 - 8*t.Size
		buf = strconv.AppendInt(buf, int64(integer.Load(src, t.Size)<<unused)>>unused, 10)
	case Uint:
		buf = strconv.AppendUint(buf, integer.Load(src, t.Size), 10)
	case Float:
		if t.Size == 4 {
			return appendFloat(buf, float64(*(*float32)(src)), 32, style), false, nil
		}
		buf = appendFloat(buf, *(*float64)(src), 64, style)
	case Bool:
		buf = strconv.AppendBool(buf, *(*bool)(src))
	case Time:
		buf, err = appendTime(buf, *(*time.Time)(src), style.Layout)
	case Duration:
		buf = append(buf, (*(*time.Duration)(src)).String()...)
	case String:
		buf = append(buf, *(*string)(src)...)
	case Bytes:
		buf, absent = append(buf, *(*[]byte)(src)...), *(*[]byte)(src) == nil && !t.Pointer
	case Text:
		buf, err = appendText(buf, reflect.NewAt(t.value, src).Interface())
	case JSON:
		v := reflect.NewAt(t.value, src)
		if kind := t.value.Kind(); (kind == reflect.Slice || kind == reflect.Map) && v.Elem().IsNil() && !t.Pointer {
			return buf, true, nil
		}
		buf, err = appendJSON(buf, v.Interface())
	}
	return buf, absent, err
}

func appendFloat(buf []byte, v float64, bits int, style *Style) []byte {
	form := byte('f')
	switch abs := math.Abs(v); {
	case math.IsInf(v, 1):
		return append(buf, "Inf"...) // a spreadsheet takes +Inf for a formula
	case abs != 0 && abs < 1e-6 || abs >= 1e21:
		form = 'e'
	}
	start := len(buf)
	buf = strconv.AppendFloat(buf, v, form, -1, bits)
	if style.Decimal == '.' || style.Likely == '.' {
		return buf
	}
	switch point := bytes.IndexByte(buf[start:], '.'); {
	case point < 0:
	case style.Decimal == ',':
		buf[start+point] = ','
	case len(buf)-start-point == 4: // 1.234 would have two readings
		buf = append(buf, '0')
	}
	return buf
}

func appendTime(buf []byte, t time.Time, layout string) ([]byte, error) {
	switch layout {
	case "":
		if _, offset := t.Zone(); offset%60 != 0 { // RFC 3339 would drop the seconds
			t = t.UTC()
		}
		return t.AppendText(buf)
	case "unix":
		return strconv.AppendInt(buf, t.Unix(), 10), nil
	case "unixmilli":
		return strconv.AppendInt(buf, t.UnixMilli(), 10), nil
	}
	return t.AppendFormat(buf, layout), nil
}

func appendText(buf []byte, v any) ([]byte, error) {
	text, err := v.(encoding.TextMarshaler).MarshalText()
	return append(buf, text...), err
}

func appendJSON(buf []byte, v any) ([]byte, error) {
	out := bytes.NewBuffer(buf)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return buf, err
	}
	// The encoder writes this escape only in place of a byte that it has dropped.
	if text, lost := out.Bytes()[len(buf):], []byte(`\ufffd`); bytes.Contains(text, lost) &&
		bytes.Contains(bytes.ReplaceAll(text, []byte(`\\`), nil), lost) {
		return buf, errors.New("the cell is JSON, which cannot hold a string that is not UTF-8")
	}
	return out.Bytes()[:out.Len()-1], nil
}
