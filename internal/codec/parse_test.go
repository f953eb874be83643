package codec_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/codec"
)

func outcome(v any, err error) string {
	if err != nil {
		return "error: " + strings.NewReplacer("github.com/sluice/sluice/internal/", "", "codec_test.", "").Replace(err.Error())
	}
	return fmt.Sprint(v)
}

func fromWire[T any](t *testing.T, role codec.Role, s string) string {
	var v T
	err := mustNew[T](t, role).ParseWire(s, &v, role == codec.SortedValue)
	return outcome(v, err)
}

func fromText[T any](t *testing.T, s string) string {
	var v T
	err := mustText[T](t).Parse(s, &v)
	return outcome(v, err)
}

func TestParsingIsLenientWhereItIsSafe(t *testing.T) {
	expect(t, [][2]string{
		{fromWire[int](t, codec.Value, "+007"), "7"},
		{fromWire[string](t, codec.Value, "a\tb\v"), "a\tb\v"},
		{fromWire[pair[float64, bool]](t, codec.Value, "1E3\tTrue"), "{1000 true}"},
		{fromWire[pair[string, int]](t, codec.Value, "a\tb\v1"), "{a\tb 1}"},
		{fromWire[time.Time](t, codec.Value, "2020-02-29T12:00:00+00:00"), "2020-02-29 12:00:00 +0000 UTC"},
		{fromWire[int](t, codec.SortedValue, "b11\t"), "11"},
		{fromText[pair[string, string]](t, `"a"`+"\t"+`"b\n"`), "{\"a\" b\n}"},
		{fromText[string](t, `"a\tb"`), `"a\tb"`},
		{fromText[[]pair[string, int]](t, ` [ { "Value" : 1 , "Key" : "\ud83d\ude00\/" } ] `), "[{😀/ 1}]"},
	})
}

func TestParseErrors(t *testing.T) {
	for _, row := range [][2]string{
		{fromWire[int](t, codec.Key, "-5"), `bad int "-5": want a length letter and digits, so that text order is numeric order: write -5 as Z4`},
		{fromWire[int](t, codec.Key, "b05"), "want a length letter"},
		{fromWire[int](t, codec.Key, "Z9"), "want a length letter"},
		{fromWire[int](t, codec.Key, "s9223372036854775808"), "out of range"},
		{fromWire[uint8](t, codec.Key, "Z8"), "out of range"},
		{fromWire[float64](t, codec.Key, "Z8"), "want the float's bits"}, // -0
		{fromWire[time.Time](t, codec.Key, "a1.000000000"), "want Unix seconds"},
		{fromWire[time.Time](t, codec.Key, "a1.99999G999"), "want Unix seconds"},
		{fromWire[bool](t, codec.Key, "true"), "want 0 or 1"},
		{fromWire[string](t, codec.Key, "a\fb"), `byte 0x0C must be written as "\x0eL"`},
		{fromWire[string](t, codec.Key, "a\x0e"), "must be followed by"},
		{fromWire[string](t, codec.SortedValue, "é"), `must be written as "\x7fc3"`},
		{fromWire[string](t, codec.SortedValue, "\x7f61"), "must be followed by"},
		{fromWire[desc[string]](t, codec.Key, "9E~"), "desc[string].V: bad string"},
		{fromWire[[2]int](t, codec.Key, "a1"), "[2]int[1]: too few fields"},
		{fromWire[time.Time](t, codec.SortedValue, "a1\va0"), "bad trailer"},
		{fromWire[none](t, codec.Value, "1"), `too many fields: "1" is left over`},
		{fromWire[int](t, codec.Value, ""), "want a decimal integer"},
		{fromWire[int](t, codec.Value, "9223372036854775808"), "in its range"},
		{fromWire[padded](t, codec.Value, "128\v0\v0"), `padded.A: bad int8 "128"`},
		{fromWire[[]padded](t, codec.Value, "1\v0\vx\v0"), `[]padded[0].B: bad int64 "x"`},
		{fromWire[[]int](t, codec.Value, "999999999999\v1"), "too few fields"},
		{fromWire[map[int]none](t, codec.Value, "2\v1\v01"), "one entry would be lost"},
		{fromWire[*int](t, codec.Value, "0"), "want 1, or nothing"},
		{fromWire[[]byte](t, codec.Value, "a"), "want ="},
		{fromWire[faulty](t, codec.Value, "="), "out of ink"},
		{fromText[pair[string, int]](t, "a"), ".Value: too few fields"},
		{fromText[pair[string, int]](t, "a\t1\t"), "too many fields"},
		{fromText[time.Time](t, "2020-02-30"), "no such day"},
		{fromText[[]int](t, "[1]x"), "want the end"},
		{fromText[[][2]int](t, "[[1]]"), "1 elements do not fit"},
		{fromText[[]padded](t, `[{"D":1}]`), `has no field "D"`},
		{fromText[[]string](t, `["\ud83d"]`), "half of a surrogate pair"},
		{fromText[printed](t, "*"), "it has no UnmarshalText"},
	} {
		assert.Contains(t, row[0], "error: ")
		assert.Contains(t, row[0], row[1])
	}
}

// A target parses a line and, if it can, writes the value again.
type target struct {
	canonical bool // a value has only one spelling
	seed      string
	reparse   func(s string, ascii bool) (string, error)
}

func wireTarget[T any](f *testing.F, role codec.Role, seed T) target {
	c := mustNew[T](f, role)
	return target{role != codec.Value, string(c.AppendWire(nil, &seed, true)), func(s string, ascii bool) (string, error) {
		var v T
		if err := c.ParseWire(s, &v, ascii); err != nil {
			return "", err
		}
		again := string(c.AppendWire(nil, &v, ascii))
		if role == codec.SortedValue && strings.HasSuffix(s, "\t") {
			again += "\t"
		}
		return again, nil
	}}
}

func textTarget[T any](f *testing.F, seed T) target {
	text := mustText[T](f)
	return target{false, string(text.Append(nil, &seed)), func(s string, _ bool) (string, error) {
		var v T
		if err := text.Parse(s, &v); err != nil {
			return "", err
		}
		return string(text.Append(nil, &v)), nil
	}}
}

// fuzz checks that no line panics, that what is accepted is stable, and that a key has one spelling.
func fuzz(f *testing.F, targets ...target) {
	for i, target := range targets {
		f.Add(uint8(i), target.seed, true)
	}
	f.Fuzz(func(t *testing.T, which uint8, s string, ascii bool) {
		target := targets[int(which)%len(targets)]
		once, err := target.reparse(s, ascii)
		if err != nil {
			return
		}
		if target.canonical {
			require.Equal(t, s, once)
		}
		twice, err := target.reparse(once, ascii)
		require.NoError(t, err)
		require.Equal(t, once, twice)
	})
}

var (
	someTree  = tree{"é\t", []tree{{}, {Name: "\xff"}}, map[string]*tree{"a": {}, "b": nil}}
	someValue = everyValue{
		Ps: []padded{{1, 2, 3}}, B: []byte("\n"), F: []float32{1.5}, T: []time.Time{noon}, MI: map[int8]none{-1: {}},
		M: map[pair[int, string]][]bool{{1, "a"}: {true}}, N: []none{{}}, ptr: &pair[*uint8, string]{new(uint8), "s"},
	}
)

func FuzzParseWire(f *testing.F) {
	fuzz(f,
		wireTarget(f, codec.Key, "é\t"),
		wireTarget(f, codec.Key, -104),
		wireTarget(f, codec.Key, pair[desc[uint64], float32]{desc[uint64]{1 << 63}, -1}),
		wireTarget(f, codec.Key, everyOrder{S: desc[string]{"a"}}),
		wireTarget(f, codec.SortedValue, everyOrder{W: day(noon)}),
		wireTarget(f, codec.SortedValue, [2]float64{minusZero, minusZero}),
		wireTarget(f, codec.Value, 1234567890),
		wireTarget(f, codec.Value, pair[time.Time, float64]{time.Unix(1<<40, 0), 3.5}),
		wireTarget(f, codec.Value, someTree),
		wireTarget(f, codec.Value, someValue),
		wireTarget(f, codec.Value, marshaled{Raw: []byte("1")}),
	)
}

func FuzzTextParse(f *testing.F) {
	fuzz(f,
		textTarget(f, "a\n"),
		textTarget(f, pair[string, float32]{"a\t", 3.5}),
		textTarget(f, pair[time.Time, *padded]{noon, &padded{}}),
		textTarget(f, someTree),
		textTarget(f, someValue),
		textTarget(f, []everyValue{someValue}),
		textTarget(f, []marshaled{{Raw: []byte("1")}}),
	)
}
