package cell

import (
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"regexp"
	"strconv"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/internal/value"
)

// Style is a value.Style and the layout of times.
type Style struct {
	Decimal, Likely byte
	Order           value.Clues
	layout          string
}

func (s Style) value() value.Style {
	return value.Style{Decimal: s.Decimal, Likely: s.Likely, Order: s.Order}
}

func parse[T any](text string, style Style) (v T, err error) {
	typ, err := Of(reflect.TypeFor[T](), value.Tags{}, style.layout)
	if err == nil {
		err = new(typ.NewParser(style.value())).Parse(text, false, unsafe.Pointer(&v))
	}
	return v, err
}

func reads[T any](t *testing.T, style Style, cases map[string]T) {
	t.Helper()
	for text, want := range cases {
		got, err := parse[T](text, style)
		if assert.NoError(t, err, text) {
			assert.Equal(t, want, got, text)
		}
	}
}

func refuses[T any](t *testing.T, style Style, cause string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		_, err := parse[T](text, style)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestIntegers(t *testing.T) {
	reads(t, Style{}, map[string]int64{
		"0": 0, "-0": 0, "+7": 7, "007": 7, "\u00a012 ": 12, "12.0": 12, "12,00": 12, "1e3": 1000, "1.25E+2": 125, "1200e-2": 12,
		"\u22125": -5, "(5)": -5, "5-": -5, "1,234,567": 1234567, "1.234.567": 1234567, "12,34,567": 1234567, "1 234": 1234,
		"1\u202f234": 1234, "1'234": 1234, "1,234.00": 1234, "0e999999999999": 0, "9007199254740993.0": 9007199254740993,
		"9223372036854775807": math.MaxInt64, "-9223372036854775808": math.MinInt64,
	})
	reads(t, Style{}, map[string]uint64{"18446744073709551615": math.MaxUint64})
	reads(t, Style{}, map[string]int8{"-128": -128, "127": 127})
	reads(t, Style{Decimal: '.'}, map[string]int{"1,000": 1000, "1.000": 1})
	reads(t, Style{Decimal: ','}, map[string]int{"1,000": 1, "1.000": 1000})
	refuses[int](t, Style{Likely: '.'}, "ambiguous", "1,000", "1.000")
	refuses[int](t, Style{}, "empty", "", " ")
	refuses[int](t, Style{}, "not a whole number", "1.5", "1e-1")
	refuses[int](t, Style{}, "not a number", "-", ".", "--1", "(-1)", "1 2", "1,23,45", "1.23.456", "0x10", "1_000", "12 kg", "$5", "5%", "1e", "１２")
	refuses[int64](t, Style{}, "out of range", "9223372036854775808", "-9223372036854775809", "1e19", "18446744073709551616")
	refuses[int8](t, Style{}, "out of range for int8", "128", "-129")
	refuses[uint](t, Style{}, "out of range", "-1")
}

func TestFloats(t *testing.T) {
	reads(t, Style{}, map[string]float64{
		"4.5": 4.5, "4,5": 4.5, ".5": .5, "5.": 5, "0,123": .123, "1234,567": 1234.567, "1,234.5": 1234.5, "1.234,5": 1234.5,
		"1 234,567": 1234.567, "1.234e3": 1234, "(1,234.50)": -1234.5, "Inf": math.Inf(1), "-infinity": math.Inf(-1),
	})
	reads(t, Style{Likely: ','}, map[string]float64{"1,234": 1.234, "4.5": 4.5})
	reads(t, Style{Decimal: ','}, map[string]float64{"1,234": 1.234, "1.234": 1234})
	refuses[float64](t, Style{Likely: ','}, "ambiguous", "1.234")
	refuses[float64](t, Style{Decimal: ','}, "where the decimal mark is ','", "4.5", "1,234,567")
	refuses[float64](t, Style{}, "not a number", "1,234,5", "1.2.3", "0x1p2", "#DIV/0!")
	refuses[float64](t, Style{}, "no value; make the field a pointer", "n/a", "nan", "NAN", `\N`)
	reads(t, Style{}, map[string]*float64{"nan": nil})
	refuses[float32](t, Style{}, "out of range", "1e39")
}

func TestFloatsWithExponentsOrManyDigits(t *testing.T) {
	for _, style := range []Style{{}, {Decimal: '.'}, {Likely: '.'}, {Likely: ','}} {
		reads(t, style, map[string]float64{
			"6.657255244071504e-30": 6.657255244071504e-30, "-1E+21": -1e21, "1.234e0": 1.234, "1e-999": 0, "1e3-": -1000,
			"0.000012345678901234567": 0.000012345678901234567, "123456789012345678901": 123456789012345678901,
		})
		reads(t, style, map[string]float32{"16777217": 16777216, "1.5e-3": 1.5e-3, "0.30000001192092896": 0.3})
		refuses[float64](t, style, "not a number", "1e", "e5", "-e5", "-", "1e1_0", "1e5x", "1e2.5")
		refuses[float64](t, style, "out of range", "1e999")
	}
	reads(t, Style{Decimal: ','}, map[string]float64{"1,5e3": 1500})
	refuses[float64](t, Style{Decimal: ','}, "where the decimal mark is ','", "1.5e3")
}

func TestOtherKinds(t *testing.T) {
	reads(t, Style{}, map[string]bool{"TRUE": true, "y": true, "On": true, "1": true, "False": false, "NO": false, "0": false})
	refuses[bool](t, Style{}, "not true or false", "2", "maybe", "\x11")
	reads(t, Style{}, map[string]time.Duration{"1h30m": 90 * time.Minute})
	refuses[time.Duration](t, Style{}, "not a duration", "5")
	reads(t, Style{}, map[string]*int{"": nil, "n/a": nil, "NULL": nil, `\N`: nil, "NaN": nil, "0": new(0)})
	refuses[*int](t, Style{}, "not a number", "x")
	reads(t, Style{}, map[string]*string{"": nil, "NULL": new("NULL")})
	reads(t, Style{}, map[string][]int{"": nil, "[]": {}, "[1, 2]": {1, 2}})
	refuses[[2]int](t, Style{}, "empty", "")
	reads(t, Style{}, map[string]netip.Addr{"::1": netip.IPv6Loopback()})
	refuses[netip.Addr](t, Style{}, "ParseAddr", "x")
}

func TestDates(t *testing.T) {
	day := time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)
	noon := day.Add(12*time.Hour + 5*time.Minute)
	west := noon.In(time.FixedZone("", -7*3600))
	reads(t, Style{}, map[string]time.Time{
		"2024-01-31": day, "2024/1/31": day, "20240131": day, "31/01/2024": day, "1/31/2024": day, "31.01.2024": day,
		"31 Jan 2024": day, "31-JAN-2024": day, "January 31, 2024": day, "01/01/2024": day.AddDate(0, 0, -30),
		"1/31/2024 12:00 AM": day, "1/31/2024, 12:05:00 PM": noon, "2024-01-31 12:05": noon, "2024-01-31T12:05:00Z": noon,
		"Wed, 31 Jan 2024 12:05:00 GMT": noon, "2024-01-31T12:05:00.25": noon.Add(time.Second / 4),
		"2024-01-31T05:05:00-07:00": west, "31/Jan/2024:05:05:00 -0700": west, "2024-01-31 05:05:00 -0700 MST": west, "2024-01-31 05:05:00-07": west,
	})
	march4 := time.Date(2020, 3, 4, 0, 0, 0, 0, time.UTC)
	reads(t, Style{Order: value.DayFirst}, map[string]time.Time{"04/03/2020": march4, "2020-03-04": march4})
	reads(t, Style{Order: value.MonthFirst}, map[string]time.Time{"03/04/2020": march4, "4 Mar 2020": march4})
	reads(t, Style{layout: "2/1/06"}, map[string]time.Time{"4/3/20": march4})
	reads(t, Style{layout: "unix"}, map[string]time.Time{"1583280000": march4})
	reads(t, Style{layout: "unixmilli"}, map[string]time.Time{"1583280000000": march4})
	refuses[time.Time](t, Style{}, "ambiguous", "03/04/2020", "3.4.2020")
	refuses[time.Time](t, Style{Order: value.DayFirst}, "not in the order", "01/31/2020")
	refuses[time.Time](t, Style{}, "no such day", "2023-02-29", "2024-13-01", "31/31/2024", "2024-01-00")
	refuses[time.Time](t, Style{}, "`time` tag", "31/01/24", "45322", "1583280000", "01022024", "2024-01-31 24:00", "2024-01-31 12:00 CST", "2024-01-31T")
	refuses[time.Time](t, Style{layout: time.RFC822}, "zone CST", "04 Mar 20 00:00 CST")
}

func trip[T any](t require.TestingT, v T, style Style) T {
	typ, err := Of(reflect.TypeFor[T](), value.Tags{}, style.layout)
	require.NoError(t, err)
	text, _, err := typ.Append(nil, unsafe.Pointer(&v), new(style.value()))
	require.NoError(t, err)
	got, err := parse[T](string(text), style)
	require.NoError(t, err, "%s", text)
	return got
}

func TestNumbersReadBack(t *testing.T) {
	styles := rapid.SampledFrom([]Style{{}, {Decimal: '.'}, {Decimal: ','}, {Likely: '.'}, {Likely: ','}})
	seeded.Check(t, func(t *rapid.T) {
		style := styles.Draw(t, "style")
		f, i := rapid.Float64().Draw(t, "f"), rapid.Int64().Draw(t, "i")
		for _, f := range []float64{f, float64(i%1e6) / 1000} {
			require.Equal(t, math.Float64bits(f), math.Float64bits(trip(t, f, style)))
			require.Equal(t, float32(f), trip(t, float32(f), style))
		}
		require.Equal(t, i, trip(t, i, style))
		require.Equal(t, int16(i), trip(t, int16(i), style))
		require.Equal(t, uint32(i), trip(t, uint32(i), style))
	})
}

var plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

// FuzzCell holds the parsers to the standard library where it has an opinion.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{"-12.50e1", "1,234.5", "(1 234,5)", "2024-01-31T05:05:00.5-07:00", "Jan 31, 2024 1:05 PM"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		style := Style{Decimal: '.', Order: value.DayFirst}
		float, floatErr := parse[float64](text, style)
		integer, integerErr := parse[int64](text, style)
		if integerErr == nil {
			require.NoError(t, floatErr)
			require.Equal(t, float64(integer), float)
		}
		if plainNumber.MatchString(text) {
			want, err := strconv.ParseFloat(text, 64)
			require.Equal(t, err == nil, floatErr == nil)
			require.True(t, err != nil || math.Float64bits(want) == math.Float64bits(float))
			exact, _ := new(big.Rat).SetString(text)
			require.Equal(t, exact.IsInt() && exact.Num().IsInt64(), integerErr == nil)
			require.True(t, integerErr != nil || exact.Num().Int64() == integer)
		}
		date, dateErr := parse[time.Time](text, style)
		if dateErr == nil {
			require.True(t, date.Equal(trip(t, date, style)))
		}
		if want, err := time.Parse(time.RFC3339, text); err == nil && want.Format(time.RFC3339Nano) == text {
			if _, err := want.MarshalText(); err == nil {
				require.NoError(t, dateErr)
				require.Equal(t, text, date.Format(time.RFC3339Nano))
			}
		}
	})
}
