package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice/sluice/internal/format/parquet/column"
	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
)

// scalar overwrites a Go value with one of a column, by one of its two functions.
type scalar struct {
	word  func(p unsafe.Pointer, w uint64) error
	text  func(p unsafe.Pointer, s string) error
	plain bool // the value only has to be copied
}

func (s *scalar) set(p unsafe.Pointer, values *column.Values, i int32) error {
	if s.word != nil {
		return s.word(p, values.Words[i])
	}
	return s.text(p, values.Strings[i])
}

func copyWord(t *value.Type) scalar {
	return scalar{plain: true, word: func(p unsafe.Pointer, w uint64) error {
		value.Store(p, t.Size, w)
		return nil
	}}
}

// scalarFor chooses the conversion from a column to t, or says why there is none. stated is
// the unit of time in the field's tag, if any.
func scalarFor(n *column.Node, t *value.Type, stated time.Duration) (s scalar, err error) {
	integer := n.Type == format.Int32 || n.Type == format.Int64
	switch {
	case n.Logical == column.Null:
		if n.IsBytes() {
			s.text = func(unsafe.Pointer, string) error { return errNotNull }
		} else {
			s.word = func(unsafe.Pointer, uint64) error { return errNotNull }
		}
	case n.Logical == column.Decimal && t.Kind != value.Bytes:
		s = fromDecimal(n, t)
	case n.Type == format.Int96:
		if t.Kind == value.Time {
			s.text = func(p unsafe.Pointer, raw string) error { *(*time.Time)(p) = int96Time(raw); return nil }
		}
	case n.Logical == column.Date || n.Logical == column.Timestamp || n.Logical == column.TimeOfDay || n.Logical == column.Duration:
		if integer && n.Unit > 0 {
			return fromCount(n, t, stated)
		}
	case n.Type == format.Boolean:
		if t.Kind == value.Bool {
			s = copyWord(t)
		}
	case integer:
		s = fromInteger(n, t)
	case n.IsBytes():
		s = fromBytes(n, t)
	case t.Kind == value.Float && int(t.Size) == n.Width:
		s = copyWord(t)
	case t.Kind == value.Float && n.Type == format.Float:
		s.word = func(p unsafe.Pointer, w uint64) error {
			*(*float64)(p) = float64(math.Float32frombits(uint32(w)))
			return nil
		}
	}
	switch {
	case s.word != nil || s.text != nil:
		return s, nil
	case integer && n.Logical != column.Decimal && t.Kind == value.Time:
		return s, fmt.Errorf("%w; %s", misfit(n.TypeName(), t), value.NeedsUnit)
	case n.Type == format.Double:
		return s, fmt.Errorf("%w; use float64", misfit(n.TypeName(), t))
	}
	return s, misfit(n.TypeName(), t)
}

var (
	errInexact = errors.New("it would lose digits")
	errNotNull = errors.New("a column of nulls has a value")
)

func fromInteger(n *column.Node, t *value.Type) (s scalar) {
	signed := n.Logical != column.Unsigned
	split := func(w uint64) (negative bool, magnitude uint64) {
		if signed {
			return int64(w) < 0, digits.Magnitude(int64(w))
		}
		return false, w
	}
	unit, size := value.UnixUnit(t.Layout), int(t.Size)
	switch {
	case t.Kind == value.Int && (size > n.Width || size == n.Width && signed), t.Kind == value.Uint && size >= n.Width && !signed:
		return copyWord(t)
	case t.Kind == value.Int || t.Kind == value.Uint:
		s.word = func(p unsafe.Pointer, w uint64) error {
			if negative, magnitude := split(w); !t.SetInt(p, negative, magnitude) {
				return t.Misfit(spellWord(n, w), strconv.ErrRange)
			}
			return nil
		}
	case t.Kind == value.Float:
		s.word = func(p unsafe.Pointer, w uint64) error {
			negative, magnitude := split(w)
			t.SetFloat(p, float64(magnitude))
			if f := t.Float(p); f >= 1<<64 || uint64(f) != magnitude {
				return t.Misfit(spellWord(n, w), errInexact)
			} else if negative {
				t.SetFloat(p, -f)
			}
			return nil
		}
	case t.Kind == value.Time && unit != 0: // a bare count, in the unit of the tag
		s.word = func(p unsafe.Pointer, w uint64) (err error) {
			if *(*time.Time)(p), err = value.UnixTime(int64(w), unit); !signed && int64(w) < 0 {
				err = strconv.ErrRange
			}
			if err != nil {
				return t.Misfit(spellWord(n, w), err)
			}
			return nil
		}
	case t.IsDecimal() && (signed || n.Width == 4):
		s.word = func(p unsafe.Pointer, w uint64) error { return t.SetDecimal(p, value.SmallDecimal(int64(w), 0)) }
	}
	return s
}

// fromCount converts a date, a timestamp, a time of day or a duration.
func fromCount(n *column.Node, t *value.Type, stated time.Duration) (s scalar, err error) {
	span, duration := n.Logical == column.TimeOfDay || n.Logical == column.Duration, t.Go == reflect.TypeFor[time.Duration]()
	switch unit := n.Unit; {
	case span && duration:
		s.word = func(p unsafe.Pointer, w uint64) error {
			if *(*time.Duration)(p) = time.Duration(w) * unit; *(*time.Duration)(p)/unit != time.Duration(w) {
				return t.Misfit(strconv.FormatInt(int64(w), 10), strconv.ErrRange)
			}
			return nil
		}
	case span:
		err = fmt.Errorf("%w; use time.Duration", misfit(n.TypeName(), t))
	case t.Kind == value.Time:
		s.word = func(p unsafe.Pointer, w uint64) error { *(*time.Time)(p) = value.TimeAt(int64(w), unit); return nil }
	case n.Logical == column.Date && (t.Kind == value.String || t.Kind == value.Text):
		s.word = func(p unsafe.Pointer, w uint64) error { return parse(t, p, spellWord(n, w)) }
	case t.IsNumber() && !duration:
		return fromInteger(n, t), t.CheckCount(unit, stated)
	default:
		err = fmt.Errorf("%w; use time.Time", misfit(n.TypeName(), t))
	}
	return s, err
}

func parse(t *value.Type, p unsafe.Pointer, text string) error {
	return t.Misfit(text, t.Parse(p, text))
}

func fromDecimal(n *column.Node, t *value.Type) (s scalar) {
	switch {
	case !t.TakesDecimal(n.Scale):
	case t.HoldsUnscaled(n.Scale) && (n.Type == format.Int32 || n.Type == format.Int64) && int(t.Size) >= n.Width:
		return copyWord(t)
	case n.Type == format.Int32 || n.Type == format.Int64:
		s.word = func(p unsafe.Pointer, w uint64) error { return t.SetDecimal(p, value.SmallDecimal(int64(w), n.Scale)) }
	case n.Type >= format.ByteArray:
		s.text = func(p unsafe.Pointer, raw string) error { return t.SetDecimalBytes(p, raw, n.Scale) }
	}
	return s
}

func fromBytes(n *column.Node, t *value.Type) (s scalar) {
	switch {
	case n.Logical == column.Float16 && n.Width == 2:
		if t.Kind == value.Float {
			s.text = func(p unsafe.Pointer, raw string) error { t.SetFloat(p, float16(raw)); return nil }
		}
	case t.IsByteArray() && int(t.Size) == n.Width && n.Width > 0:
		s.text = func(p unsafe.Pointer, raw string) error { copy(unsafe.Slice((*byte)(p), t.Size), raw); return nil }
	case n.Logical == column.UUID && n.Width == 16 && (t.Kind == value.String || t.Kind == value.Text):
		s.text = func(p unsafe.Pointer, raw string) error { return parse(t, p, spellUUID(raw)) }
	case t.Kind == value.String:
		s.plain, s.text = true, func(p unsafe.Pointer, text string) error { *(*string)(p) = text; return nil }
	case value.String < t.Kind && t.Kind <= value.Bytes:
		s.text = func(p unsafe.Pointer, text string) error { return parse(t, p, text) }
	}
	return s
}

// int96Time reads the nanoseconds of a day and the day's Julian number. It counts in
// microseconds that wrap round, as Spark did when it wrote a distant year.
func int96Time(raw string) time.Time {
	const unixEpoch, microsPerDay = 2440588, 86400e6
	b := value.BytesOf(raw)
	nanos, day := int64(binary.LittleEndian.Uint64(b)), int64(int32(binary.LittleEndian.Uint32(b[8:])))
	return value.TimeAt((day-unixEpoch)*microsPerDay+nanos/1000, time.Microsecond).Add(time.Duration(nanos % 1000))
}

func float16(raw string) float64 {
	bits := int(raw[0]) | int(raw[1])<<8
	var f float64
	switch exponent, fraction := bits>>10&31, bits&1023; {
	case exponent == 0:
		f = math.Ldexp(float64(fraction), -24)
	case exponent < 31:
		f = math.Ldexp(float64(1024+fraction), exponent-25)
	case fraction == 0:
		f = math.Inf(1)
	default:
		return math.NaN()
	}
	return math.Copysign(f, -float64(bits>>15)+0.5)
}
