package value

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Day is the unit of a date.
const Day = 24 * time.Hour

// unitOptions name the units in which Avro and Parquet count from 1970.
var unitOptions = map[string]time.Duration{
	"date": Day, "timestamp-millis": time.Millisecond, "timestamp-micros": time.Microsecond, "timestamp-nanos": time.Nanosecond,
}

// TimeUnit checks the options in an avro or parquet tag, and gives the unit that the field's
// times are written in. By default that is the finest that spans the zero time.Time:
// nanoseconds only reach back to 1677.
func (f *Field) TimeUnit() (time.Duration, error) {
	unit := time.Microsecond
	options, text, hasDefault := f.Default()
	for _, option := range options {
		switch named := unitOptions[option]; {
		case named != 0 && f.Tags().Layout != "":
			return 0, fmt.Errorf("it has both the option %s and a `time` tag; keep one", option)
		case named != 0:
			unit = named
		case !strings.HasPrefix(option, "alias="):
			return 0, fmt.Errorf("unknown tag option %q; there are alias=, default=, date and timestamp-millis, -micros and -nanos", option)
		}
	}
	if t := f.Type.Pointee(); hasDefault {
		if err := t.Misfit(text, t.Parse(t.New(), text)); err != nil {
			return 0, fmt.Errorf("the default: %w", err)
		}
	}
	return unit, nil
}

// StatedUnit gives the unit of time that the field's avro or parquet tag names, or 0.
func (f *Field) StatedUnit() (unit time.Duration) {
	options, _, _ := f.Default()
	for _, option := range options {
		unit = cmp.Or(unitOptions[option], unit)
	}
	return unit
}

// CheckCount says why the number t cannot take a file's count of units since 1970, if it cannot.
// Files may differ in unit, so a timestamp needs its own to be stated. Dates all count days.
func (t *Type) CheckCount(unit, stated time.Duration) error {
	if unit == cmp.Or(stated, Day) {
		return nil
	}
	return fmt.Errorf("the file's %[1]s would lose its unit in the type %[2]s; use time.Time, or if all files have that unit, add the option %[1]s to the tag",
		UnitName(unit), t.Go)
}

// NeedsUnit is the advice for a file's plain integer that is read into a time.
const NeedsUnit = `give its unit in a tag, such as time:"unix" or time:"unixmilli"`

// UnitName gives the name of a unit from [Field.TimeUnit], which is also its logical type in Avro.
func UnitName(unit time.Duration) string {
	for name, named := range unitOptions {
		if named == unit {
			return name
		}
	}
	return unit.String()
}

// TimeAt gives the time n units after 1970, for a file that states its unit.
func TimeAt(n int64, unit time.Duration) time.Time {
	switch unit { // so that the divisors are constants
	case Day:
		return time.Unix(n*86400, 0).UTC()
	case time.Millisecond:
		return time.UnixMilli(n).UTC()
	case time.Microsecond:
		return time.UnixMicro(n).UTC()
	}
	return time.Unix(0, n).UTC()
}

// CountOf undoes [TimeAt]. It refuses to round.
func CountOf(t time.Time, unit time.Duration) (n int64, err error) {
	switch unit {
	case Day:
		n = int64(int32(t.Unix() / 86400))
	case time.Millisecond:
		n = t.UnixMilli()
	case time.Microsecond:
		n = t.UnixMicro()
	default:
		n = t.UnixNano()
	}
	if !TimeAt(n, unit).Equal(t) {
		return 0, fmt.Errorf("%s is not exactly a %s; truncate it, or name another unit in the field's tag, such as timestamp-nanos",
			t.Format(time.RFC3339Nano), UnitName(unit))
	}
	return n, nil
}
