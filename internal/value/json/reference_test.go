package json_test

import (
	stdjson "encoding/json"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
)

type wide struct {
	I int64           `json:"i"`
	U uint16          `json:"u,omitempty"`
	F float64         `json:"f,omitempty"`
	G *float32        `json:"g"`
	B bool            `json:"b,omitempty"`
	S string          `json:"s,omitempty"`
	Y []byte          `json:"y"`
	L []int8          `json:"l"`
	M map[string]*int `json:"m"`
	N *inner          `json:"n"`
}

type inner struct {
	A [2]string `json:"a"`
}

// Each of the two reads what the other writes.
func TestAgreesWithEncodingJSON(t *testing.T) {
	d := decoder[wide](t)
	seeded.Check(t, func(rt *rapid.T) {
		want := rapid.Make[wide]().Draw(rt, "value")
		ours, err := encode(t, want)
		require.NoError(rt, err)
		theirs, err := stdjson.Marshal(want)
		require.NoError(rt, err)
		var got [3]wide
		require.NoError(rt, d.Decode(ours, &got[0]))
		require.NoError(rt, d.Decode(string(theirs), &got[1]))
		require.NoError(rt, stdjson.Unmarshal([]byte(ours), &got[2]))
		require.Empty(rt, cmp.Diff([3]wide{want, want, want}, got))
	})
}

func checkNumber(t require.TestingT, text string, floats func(string, *float64) error, ints func(string, *int64) error) {
	want, wantErr := strconv.ParseFloat(text, 64)
	var f float64
	if err := floats(text, &f); wantErr != nil {
		require.Error(t, err, text)
	} else {
		require.NoError(t, err, text)
		require.Equal(t, math.Float64bits(want), math.Float64bits(f), text)
	}
	var n int64
	exact, _ := new(big.Rat).SetString(text)
	if err := ints(text, &n); exact.IsInt() && exact.Num().IsInt64() {
		require.NoError(t, err, text)
		require.Equal(t, exact.Num().Int64(), n, text)
	} else {
		require.Error(t, err, text)
	}
}

const numberSyntax = `-?(0|[1-9][0-9]{0,21})(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,3})?`

func TestNumbersAreExact(t *testing.T) {
	floats, ints := decoder[float64](t), decoder[int64](t)
	seeded.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.StringMatching(numberSyntax), 20, 20).Draw(t, "numbers") {
			checkNumber(t, text, floats.Decode, ints.Decode)
		}
	})
}

// FuzzDecode holds the decoder to encoding/json, apart from the stated differences.
func FuzzDecode(f *testing.F) {
	f.Add(`{"i":1,"s":"a"}`, `{"i":-12,"u":3,"f":1.5e3,"g":0.1,"b":true,"s":"é\n\ud83d\ude00","y":"AA==","l":[1,2],"m":{"k":null},"n":{"a":["",""]}}`)
	f.Add(`{"i": 1, "x": [{}]}`, `{"i": 2, "x": [{"I": NaN}], "_i": 3}`)
	f.Add(`{"f":1,"i":1,"s":"0123456789"}`, `{"f":20.5,"i":120,"s":"0123456789"}`)
	f.Add(`{"I":1,"i":2}`, `-12.250`)
	number := regexp.MustCompile("^" + numberSyntax + "$")
	stricter := regexp.MustCompile("nested deeper|surrogate|appears twice")
	anything, floats, ints := decoder[any](f), decoder[float64](f), decoder[int64](f)
	f.Fuzz(func(t *testing.T, earlier, line string) {
		nonFinite := strings.Contains(line, "NaN") || strings.Contains(line, "Inf")
		var got, want any
		err := anything.Decode(line, &got)
		if valid := stdjson.Valid([]byte(line)); err == nil && !nonFinite {
			require.True(t, valid)
			reference := stdjson.NewDecoder(strings.NewReader(line))
			reference.UseNumber()
			require.NoError(t, reference.Decode(&want))
			require.Equal(t, want, got)
		} else if err != nil && valid && utf8.ValidString(line) {
			require.Regexp(t, stricter, err.Error())
		}
		if number.MatchString(line) {
			checkNumber(t, line, floats.Decode, ints.Decode)
		}

		// What a decoder remembers of earlier lines changes nothing.
		var fresh, used, back, reference wide
		d := decoder[wide](t)
		_ = d.Decode(earlier, &used)
		err = decoder[wide](t).Decode(line, &fresh)
		require.Equal(t, err, d.Decode(line, &used))
		if err != nil {
			return
		}
		require.True(t, nonFinite || stdjson.Valid([]byte(line)))
		written, err := encode(t, fresh)
		require.NoError(t, err)
		require.NoError(t, d.Decode(written, &back))
		require.Empty(t, cmp.Diff([]wide{fresh, fresh}, []wide{used, back}, cmpopts.EquateNaNs()))
		exactNames := got != nil && !strings.ContainsFunc(line, func(r rune) bool { return strings.ContainsRune("_ \\", r) || r > 0x7f || 'A' <= r && r <= 'Z' })
		if exactNames && stdjson.Unmarshal([]byte(line), &reference) == nil {
			require.Empty(t, cmp.Diff(reference, fresh))
		}
	})
}
