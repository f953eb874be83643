package value

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value/digits"
)

// Load reads the unsigned integer of size bytes at p.
func Load(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

// LoadInt reads the signed integer of size bytes at p.
func LoadInt(p unsafe.Pointer, size uintptr) int64 {
	unused := (64 - 8*size) & 63
	return int64(Load(p, size)<<unused) >> unused
}

// Store writes the low size bytes of u at p.
func Store(p unsafe.Pointer, size uintptr, u uint64) {
	switch size {
	case 8:
		*(*uint64)(p) = u
	case 4:
		*(*uint32)(p) = uint32(u)
	case 2:
		*(*uint16)(p) = uint16(u)
	default:
		*(*uint8)(p) = uint8(u)
	}
}

// Max is the largest value of an Int or Uint.
func (t *Type) Max() uint64 {
	if t.Kind == Int {
		return ^uint64(0) >> ((65 - 8*t.Size) & 63)
	}
	return ^uint64(0) >> ((64 - 8*t.Size) & 63)
}

// SetInt stores a sign and a magnitude in the Int or Uint at p, and reports whether they fit.
func (t *Type) SetInt(p unsafe.Pointer, negative bool, magnitude uint64) bool {
	if negative && magnitude != 0 {
		Store(p, t.Size, -magnitude)
		return t.Kind == Int && magnitude-1 <= t.Max()
	}
	Store(p, t.Size, magnitude)
	return magnitude <= t.Max()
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

// ScanNumber is the quick way to read the number at s[i:] into the Int, Uint or Float at p. It
// takes a minus, up to 19 digits and, for a Float, a decimal mark between them. The caller must
// check what follows end. Unless ok, the number needs [Type.Parse] or [Type.ParseNumeral].
func (t *Type) ScanNumber(p unsafe.Pointer, s string, i int, mark byte) (end int, ok bool) {
	negative, sign := uint(i) < uint(len(s)) && s[i] == '-', 1.0
	if negative {
		i, sign = i+1, -1
	}
	v, end := digits.ScanShort(s, i, 0)
	count, places := end-i, 0
	if t.Kind != Float || count == 0 {
		if t.Size == 8 && !negative && uint(count-1) < 18 {
			*(*uint64)(p) = v
			return end, true
		}
		return end, uint(count-1) < 19 && t.SetInt(p, negative, v)
	}
	if i = end + 1; i < len(s) && s[end] == mark && s[i]-'0' <= 9 {
		if i+4 < len(s) && s[i+2]-'0' <= 9 && s[i+4]-'0' <= 9 { // likely a long fraction
			v, end = digits.Scan(s, i, v)
		} else {
			v, end = digits.ScanShort(s, i, v)
		}
		places = end - i
	}
	switch {
	case count+places > 19:
		return end, false
	case t.Size == 8:
		*(*float64)(p) = sign * digits.Divide(v, digits.Powers[places])
		return end, true
	}
	*(*float32)(p) = float32(sign) * float32(int64(v)) / float32(int64(digits.Powers[places]))
	return end, v < 1<<24 && places <= 10 // both are exact in a float32
}

var (
	errInteger = errors.New("want a decimal integer in its range")
	errFloat   = errors.New("want a decimal number in its range")
	errBool    = errors.New("want true or false")
)

// Parse overwrites the scalar at p from its text. Only a String keeps a reference to the text.
// An error gives only the cause: see [Type.Misfit].
func (t *Type) Parse(p unsafe.Pointer, text string) (err error) {
	switch t.Kind {
	case Int, Uint:
		if n, err := strconv.Atoi(text); err != nil || !t.SetInt(p, n < 0, uint64(max(int64(n), -int64(n)))) {
			return t.parseNumber(p, text)
		}
	case Float:
		if end, ok := t.ScanNumber(p, text, 0, '.'); !ok || end != len(text) {
			return t.parseNumber(p, text)
		}
	case Bool:
		if *(*bool)(p), err = strconv.ParseBool(text); err != nil {
			return errBool
		}
	case String:
		*(*string)(p) = text
	case Time:
		*(*time.Time)(p), err = ParseTime(text, t.Layout, 0)
	case Text, Binary, JSON:
		return t.unmarshal(p, text)
	case Decimal:
		return t.parseDecimal(p, text, &Style{Likely: '.'})
	case Bytes:
		*(*[]byte)(p) = []byte(text)
	case ByteArray:
		if len(text) != 2*int(t.Size) {
			return fmt.Errorf("want %d hex digits", 2*t.Size)
		}
		_, err = hex.Decode(unsafe.Slice((*byte)(p), t.Size), BytesOf(text))
	default:
		return errors.New("it has no form as text")
	}
	return err
}

func (t *Type) parseNumber(p unsafe.Pointer, text string) error {
	if t.Kind == Float {
		f, err := strconv.ParseFloat(text, 8*int(t.Size))
		if t.SetFloat(p, f); err != nil {
			return errFloat
		}
		return nil
	}
	unsigned, negative := strings.CutPrefix(text, "-")
	if !negative {
		unsigned = strings.TrimPrefix(text, "+")
	}
	if u, err := strconv.ParseUint(unsigned, 10, 64); err != nil || !t.SetInt(p, negative, u) {
		return errInteger
	}
	return nil
}

// Append adds the text of the scalar at p, which [Type.Parse] reads back. It may also write to
// dst's spare capacity.
func (t *Type) Append(dst []byte, p unsafe.Pointer) ([]byte, error) {
	switch t.Kind {
	case Bool:
		return strconv.AppendBool(dst, *(*bool)(p)), nil
	case Int:
		return digits.AppendInt(dst, LoadInt(p, t.Size)), nil
	case Uint:
		return digits.AppendUint(dst, Load(p, t.Size)), nil
	case Float:
		return t.rules.Floats.Append(dst, t.Float(p), t.Size), nil
	case String:
		return append(dst, *(*string)(p)...), nil
	case Time:
		return t.appendTime(dst, *(*time.Time)(p))
	case Decimal:
		d, err := t.DecimalAt(p)
		return d.appendText(dst), err
	case Bytes:
		return append(dst, *(*[]byte)(p)...), nil
	case ByteArray:
		return hex.AppendEncode(dst, unsafe.Slice((*byte)(p), t.Size)), nil
	}
	data, err := t.Marshal(p)
	return append(dst, data...), err
}
