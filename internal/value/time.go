package value

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/value/digits"
)

// quarterHours holds the zones that clocks are really set to, so that a time costs no allocation.
var quarterHours = sync.OnceValue(func() (zones *[129]*time.Location) {
	zones = new([129]*time.Location)
	for i := range zones {
		zones[i] = time.FixedZone("", (i-64)*900)
	}
	return zones
})

// MakeTime never uses the local zone, which differs between machines.
func MakeTime(sec int64, nsec uint32, offset int) time.Time {
	t := time.Unix(sec, int64(nsec))
	switch {
	case offset == 0:
		return t.UTC()
	case offset%900 == 0 && -64*900 <= offset && offset <= 64*900:
		return t.In(quarterHours()[offset/900+64])
	}
	return t.In(time.FixedZone("", offset))
}

// UnixUnit gives the unit of a layout that counts from 1970, or else 0.
func UnixUnit(layout string) time.Duration {
	switch layout {
	case "unix":
		return time.Second
	case "unixmilli":
		return time.Millisecond
	case "unixmicro":
		return time.Microsecond
	case "unixnano":
		return time.Nanosecond
	}
	return 0
}

func (t *Type) checkLayout() {
	switch {
	case t.Kind != Time:
		t.refuse("has a `time` tag, but is not a time")
	case UnixUnit(t.Layout) == 0 && (time.Time{}).Format(t.Layout) == t.Layout:
		t.refusal = fmt.Errorf("`time:%q` is not unix, unixmilli, unixmicro, unixnano or a Go layout such as 2006-01-02", t.Layout)
	}
}

// The Unix times of the years 0 and 10000, between which a date can be written.
const firstDate, endOfDates = -62167219200, 253402300800

var errYear = errors.New("the year is outside the range from 0 to 9999")

// UnixTime converts a count of units, of a second or less, since 1970. A year past 9999 is an
// error, because it shows that the count is of another unit.
func UnixTime(n int64, unit time.Duration) (time.Time, error) {
	perSecond := int64(time.Second / unit)
	t := time.Unix(n/perSecond, n%perSecond*int64(unit)).UTC()
	if sec := n / perSecond; sec < firstDate || sec >= endOfDates {
		return t, fmt.Errorf("%w; is the number in a smaller unit?", errYear)
	}
	return t, nil
}

// UnixCount undoes [UnixTime]. It drops what is less than a unit.
func UnixCount(t time.Time, unit time.Duration) (int64, error) {
	n := t.Unix()*int64(time.Second/unit) + int64(t.Nanosecond())/int64(unit)
	if back, err := UnixTime(n, unit); err != nil || back.Unix() != t.Unix() {
		return 0, fmt.Errorf("%s is out of the range of a Unix time in units of %s", t.Format(time.RFC3339), unit)
	}
	return n, nil
}

// parseUnix reads a count of units, such as 1700000000.25 or 1.7e9, to the nanosecond.
func parseUnix(text string, unit time.Duration) (time.Time, error) {
	var n numeral
	if n.read(text, &Style{Decimal: '.'}, true) != nil {
		return time.Time{}, errors.New("not a Unix time, which is a number")
	}
	whole, err := n.magnitude()
	var nanos time.Duration
	if err == errFraction {
		n.exponent += digits.Width(uint64(unit)) - 1
		all, _ := n.magnitude() // it may overflow, but the remainder does not depend on that
		nanos = time.Duration(all - whole*uint64(unit))
	}
	if err == errRange || whole > math.MaxInt64 || nanos < 0 || nanos >= unit {
		return time.Time{}, errYear
	}
	count := int64(whole)
	if n.negative {
		count, nanos = -count, -nanos
	}
	t, err := UnixTime(count, unit)
	return t.Add(nanos), err
}

func parseLayout(text, layout string) (time.Time, error) {
	if unit := UnixUnit(layout); unit != 0 {
		return parseUnix(text, unit)
	}
	// Parsing in UTC keeps the machine's own zone out of the result.
	t, err := time.ParseInLocation(layout, text, time.UTC)
	if err != nil {
		return t, fmt.Errorf("not a date of the form %q", layout)
	}
	if name, offset := t.Zone(); offset == 0 && name != "" && name != "UTC" && name != "GMT" && name[0] >= 'A' {
		return t, fmt.Errorf("ambiguous: the offset of the zone %s is not known", name)
	}
	return t, nil
}

func fitsRFC3339(t time.Time) bool {
	_, offset := t.Zone()
	wall := t.Unix() + int64(offset)
	return firstDate <= wall && wall < endOfDates && offset%60 == 0 && max(offset, -offset) < 86400
}

// AppendTime writes RFC 3339 or, if that cannot hold t, @seconds,nanoseconds,offset.
func AppendTime(dst []byte, t time.Time) []byte {
	if fitsRFC3339(t) {
		return t.AppendFormat(dst, time.RFC3339Nano)
	}
	_, offset := t.Zone()
	return fmt.Appendf(dst, "@%d,%d,%d", t.Unix(), t.Nanosecond(), offset)
}

// parseCounts reads what follows the @ of [AppendTime].
func parseCounts(text string) (time.Time, error) {
	a, rest, _ := strings.Cut(text, ",")
	b, c, _ := strings.Cut(rest, ",")
	sec, err1 := strconv.ParseInt(a, 10, 64)
	nsec, err2 := strconv.ParseUint(b, 10, 32)
	offset, err3 := strconv.ParseInt(c, 10, 32)
	if errors.Join(err1, err2, err3) != nil || nsec >= 1e9 {
		return time.Time{}, errDate
	}
	return MakeTime(sec, uint32(nsec), int(offset)), nil
}

func (t *Type) appendTime(dst []byte, when time.Time) ([]byte, error) {
	switch unit := UnixUnit(t.Layout); {
	case unit != 0:
		n, err := UnixCount(when, unit)
		return digits.AppendInt(dst, n), err
	case t.Layout != "":
		return when.AppendFormat(dst, t.Layout), nil
	case fitsRFC3339(when):
		return when.AppendFormat(dst, time.RFC3339Nano), nil
	case fitsRFC3339(when.UTC()): // an offset with seconds, as zones had before standard time
		when = when.UTC()
	case t.rules.View < Printed: // other programs read these files
		return dst, errYear
	}
	return AppendTime(dst, when), nil
}
