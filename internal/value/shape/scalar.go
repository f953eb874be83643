package shape

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value/integer"
)

// Int gives the value of an Int at p.
func (t *Type) Int(p unsafe.Pointer) int64 {
	shift := 64 - 8*t.Size
	return int64(t.Uint(p)<<shift) >> shift
}

// Uint gives the value of a Uint at p.
func (t *Type) Uint(p unsafe.Pointer) uint64 { return integer.Load(p, t.Size) }

// SetInt stores n in the Int or Uint at p, and reports whether it fits.
func (t *Type) SetInt(p unsafe.Pointer, n int64) bool {
	integer.Store(p, t.Size, uint64(n))
	if t.Kind == Int {
		return t.Int(p) == n
	}
	return n >= 0 && t.Uint(p) == uint64(n)
}

// Float gives the value of a Float at p.
func (t *Type) Float(p unsafe.Pointer) float64 {
	if t.Size == 4 {
		return float64(*(*float32)(p))
	}
	return *(*float64)(p)
}

// SetFloat stores f in the Float at p.
func (t *Type) SetFloat(p unsafe.Pointer, f float64) {
	if t.Size == 4 {
		*(*float32)(p) = float32(f)
	} else {
		*(*float64)(p) = f
	}
}

// Parse sets the value at p from its text. It is for the kinds up to Bytes.
func (t *Type) Parse(p unsafe.Pointer, text string) (err error) {
	bits := 8 * int(t.Size)
	if Text <= t.Kind && t.Kind <= JSON {
		defer PinZones(t.Value(p))
	}
	switch t.Kind {
	case Bool:
		*(*bool)(p), err = strconv.ParseBool(text)
	case Int:
		var n int64
		n, err = strconv.ParseInt(text, 10, bits)
		integer.Store(p, t.Size, uint64(n))
	case Uint:
		var n uint64
		n, err = strconv.ParseUint(text, 10, bits)
		integer.Store(p, t.Size, n)
	case Float:
		var f float64
		f, err = strconv.ParseFloat(text, bits)
		t.SetFloat(p, f)
	case String:
		*(*string)(p) = text
	case Bytes:
		*(*[]byte)(p) = []byte(text)
	case Time:
		return parseTime((*time.Time)(p), text)
	case Text:
		return t.Value(p).Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
	case Binary:
		return t.Value(p).Addr().Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary([]byte(text))
	case JSON:
		return t.Value(p).Addr().Interface().(json.Unmarshaler).UnmarshalJSON([]byte(text))
	default:
		err = strconv.ErrSyntax
	}
	if err != nil {
		return t.Misfit(text)
	}
	return nil
}

// What databases and strftime write in place of RFC 3339. Each states its zone.
var nearRFC3339 = []string{
	"2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02 15:04:05Z07",
}

func parseTime(t *time.Time, text string) (err error) {
	if *t, err = time.ParseInLocation(time.RFC3339, text, time.UTC); err == nil {
		return nil
	}
	for _, layout := range nearRFC3339 {
		if *t, err = time.ParseInLocation(layout, text, time.UTC); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%.40q is not an RFC 3339 time with its zone, such as 2006-01-02T15:04:05Z", text)
}

// Misfit is the error for a value that t cannot hold.
func (t *Type) Misfit(value any) error {
	return fmt.Errorf("%.40q does not fit the type %s", fmt.Sprint(value), t.Go)
}

// Format appends what [Type.Parse] reads back. NaN and the infinities are spelt
// as in JavaScript, Java and Python's JSON.
func (t *Type) Format(b []byte, p unsafe.Pointer) ([]byte, error) {
	var text []byte
	var err error
	switch t.Kind {
	case Bool:
		return strconv.AppendBool(b, *(*bool)(p)), nil
	case Int:
		return strconv.AppendInt(b, t.Int(p), 10), nil
	case Uint:
		return strconv.AppendUint(b, t.Uint(p), 10), nil
	case Float:
		return appendFloat(b, t.Float(p), 8*int(t.Size)), nil
	case String:
		return append(b, *(*string)(p)...), nil
	case Bytes:
		text = *(*[]byte)(p)
	case Time:
		when := *(*time.Time)(p)
		if _, offset := when.Zone(); offset%60 != 0 {
			when = when.UTC() // RFC 3339 has no seconds in a zone, and would move the instant
		}
		return when.AppendText(b)
	case Text:
		text, err = t.Value(p).Addr().Interface().(encoding.TextMarshaler).MarshalText()
	case Binary:
		text, err = t.Value(p).Addr().Interface().(encoding.BinaryMarshaler).MarshalBinary()
	case JSON:
		text, err = t.Value(p).Addr().Interface().(json.Marshaler).MarshalJSON()
	default:
		err = errors.ErrUnsupported
	}
	return append(b, text...), err
}

func appendFloat(b []byte, f float64, bits int) []byte {
	switch abs := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(b, "Infinity"...)
	case math.IsInf(f, -1):
		return append(b, "-Infinity"...)
	case abs != 0 && abs < 1e-6 || abs >= 1e21:
		return strconv.AppendFloat(b, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(b, f, 'f', -1, bits)
}

// IsZero reports whether leaving out the value at p would lose nothing.
func (t *Type) IsZero(p unsafe.Pointer) bool {
	if t.Kind == String {
		return *(*string)(p) == ""
	}
	// Bytes rather than ==, which takes -0 for 0.
	return strings.Trim(unsafe.String((*byte)(p), t.Size), "\x00") == ""
}

// Value gives the variable of type t at p.
func (t *Type) Value(p unsafe.Pointer) reflect.Value { return reflect.NewAt(t.Go, p).Elem() }

// View gives the bytes of s, which must not be changed.
func View(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Freeze gives b as a string, for as long as b is not changed.
func Freeze(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
