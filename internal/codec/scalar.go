package codec

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value/integer"
)

// appendScalar writes a bool, number, time or byte array as people do. The result is plain ASCII.
func appendScalar(dst []byte, k kind, p unsafe.Pointer, size uintptr) []byte {
	switch k {
	case kInt:
		return appendInt(dst, loadInt(p, size))
	case kUint:
		return appendUint(dst, integer.Load(p, size))
	case kFloat:
		if size == 4 {
			return appendFloat(dst, float64(*(*float32)(p)), size)
		}
		return appendFloat(dst, *(*float64)(p), size)
	case kBool:
		return strconv.AppendBool(dst, *(*bool)(p))
	case kTime:
		t := *(*time.Time)(p)
		if !fitsRFC3339(t) && fitsRFC3339(t.UTC()) {
			t = t.UTC() // an offset with seconds, as zones had before standard time
		}
		return appendTime(dst, t)
	}
	return appendHex(dst, memory(p, size), 0)
}

// parseScalar reads what appendScalar writes, and the other spellings that strconv knows.
func parseScalar(s string, k kind, p unsafe.Pointer, size uintptr) (err error) {
	switch k {
	case kInt, kUint:
		negative := s != "" && s[0] == '-'
		if negative || s != "" && s[0] == '+' {
			s = s[1:]
		}
		magnitude, ok := parseDigits(s)
		u, fits := integerBits(negative, magnitude, k, size)
		if !ok || !fits {
			return errors.New("want a decimal integer in its range")
		}
		integer.Store(p, size, u)
	case kFloat:
		f, err := parseFloat(s, size)
		if err != nil {
			return errors.New("want a decimal number in its range")
		}
		if size == 4 {
			*(*float32)(p) = float32(f)
		} else {
			*(*float64)(p) = f
		}
	case kBool:
		if *(*bool)(p), err = strconv.ParseBool(s); err != nil {
			return errors.New("want true or false")
		}
	case kTime:
		var ok bool
		if *(*time.Time)(p), ok = parseTime(s); !ok {
			return errors.New("want an RFC 3339 time, such as 2006-01-02T15:04:05Z")
		}
	default:
		return parseHex(memory(p, size), s, 0)
	}
	return nil
}

// The Unix times of the years 0 and 10000, between which RFC 3339 can write a date.
const firstDate, endOfDates = -62167219200, 253402300800

func fitsRFC3339(t time.Time) bool {
	_, offset := t.Zone()
	wall := t.Unix() + int64(offset)
	return firstDate <= wall && wall < endOfDates && offset%60 == 0 && max(offset, -offset) < 86400
}

// appendTime writes RFC 3339 or, if that cannot hold t, @seconds,nanoseconds,offset.
func appendTime(dst []byte, t time.Time) []byte {
	if fitsRFC3339(t) {
		return t.AppendFormat(dst, time.RFC3339Nano)
	}
	_, offset := t.Zone()
	return fmt.Appendf(dst, "@%d,%d,%d", t.Unix(), t.Nanosecond(), offset)
}

func parseTime(s string) (time.Time, bool) {
	if rest, ok := strings.CutPrefix(s, "@"); ok {
		a, rest, _ := strings.Cut(rest, ",")
		b, c, _ := strings.Cut(rest, ",")
		sec, err1 := strconv.ParseInt(a, 10, 64)
		nsec, err2 := strconv.ParseUint(b, 10, 32)
		offset, err3 := strconv.ParseInt(c, 10, 32)
		return makeTime(sec, uint32(nsec), int(offset)), errors.Join(err1, err2, err3) == nil && nsec < 1e9
	}
	// The offset is read here because package time would allocate a zone for it, or pick the local one.
	i := len(s) - len("+00:00")
	if i < 0 || s[i] != '+' && s[i] != '-' || s[i+3] != ':' {
		t, err := time.ParseInLocation(time.RFC3339, s, time.UTC)
		return t, err == nil
	}
	t, err := time.Parse("2006-01-02T15:04:05", s[:i])
	hours, ok1 := parseDigits(s[i+1 : i+3])
	minutes, ok2 := parseDigits(s[i+4:])
	offset := int(hours*3600 + minutes*60)
	if s[i] == '-' {
		offset = -offset
	}
	return makeTime(t.Unix()-int64(offset), uint32(t.Nanosecond()), offset), err == nil && ok1 && ok2 && hours < 24 && minutes < 60
}
