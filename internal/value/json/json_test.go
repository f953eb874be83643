package json_test

import (
	stdjson "encoding/json"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/json"
)

// typed is a decoder of one type.
type typed[T any] struct {
	*json.Decoder
	root *value.Type
}

func (d typed[T]) Decode(line string, rec *T) error {
	*rec = *new(T)
	return d.Decoder.Decode(d.root, unsafe.Pointer(rec), line)
}

func codec[T any](t testing.TB, dialect value.Rules) *json.Codec {
	c, err := json.For(reflect.TypeFor[T](), dialect)
	require.NoError(t, err)
	return c
}

func decoder[T any](t testing.TB) typed[T] {
	c := codec[T](t, json.Lines)
	return typed[T]{c.NewDecoder(), c.Root}
}

func encode[T any](t testing.TB, v T) (string, error) {
	c := codec[T](t, json.Lines)
	require.NoError(t, c.Writable())
	line, err := c.Append(nil, c.Root, unsafe.Pointer(&v))
	return string(line), err
}

func reads[T any](t *testing.T, line string, want T) {
	t.Helper()
	d := decoder[T](t)
	for range 2 { // the second time with the keys remembered
		var got T
		if assert.NoError(t, d.Decode(line, &got), line) {
			assert.Equal(t, want, got, line)
		}
	}
}

func refuses[T any](t *testing.T, line, want string) {
	t.Helper()
	d := decoder[T](t)
	for range 2 {
		assert.ErrorContains(t, d.Decode(line, new(T)), want, line)
	}
}

func trips[T any](t *testing.T, v T, want string) {
	t.Helper()
	line, err := encode(t, v)
	require.NoError(t, err)
	assert.Equal(t, want, line)
	reads(t, line, v)
}

type user struct {
	UserID int
	Name   string
	Age    *int
	Score  float64 `json:",omitempty"`
}

func TestNames(t *testing.T) {
	for _, line := range []string{
		`{"UserID":7,"Name":"a"}`,
		` { "name" : "a" ,	"user_id" : 7 } `,
		`{"USER ID":7,"x":{"name":[1,"}",null,NaN]},"N\u0061me":"a","age":null,"score":null}`,
		`{"_user_id":{"$oid":"5f"},"userid":7,"Name":"a","name":"b"}`,
		`{"userid":7,"_user_id":8,"name":"b","Name":"a"}`,
	} {
		reads(t, line, user{UserID: 7, Name: "a"})
	}
}

func TestBadLines(t *testing.T) {
	for line, want := range map[string]string{
		`{"name":"a"}`:                            "column 1: field UserID: is missing, which the type int cannot hold",
		`{"userid":1}`:                            "field Name: is missing",
		`{"name":"é","userid":null}`:              "column 22: field UserID: is null",
		`{"userid":"7","name":"a"}`:               `column 11: field UserID: want a whole number (for one in quotes, tag the field ",string")`,
		`{"userid":1.5,"name":"a"}`:               `"1.5" does not fit the type int`,
		`{"userid":07,"name":"a"}`:                "want a whole number",
		`{"userid":9223372036854775808}`:          "does not fit the type int",
		`{"userid":1,"name":3}`:                   "field Name: want a string",
		`{"userid":1,"userid":2,"name":"a"}`:      "field UserID: appears twice",
		`{"user_id":1,"user id":2,"name":"a"}`:    "field UserID: appears twice",
		`{"userid":1,"name":"a","score":1e999}`:   `"1e999" does not fit the type float64`,
		`{"userid":1,"name":"a","score":"1.5"}`:   "field Score: want a number",
		"{\"userid\":1,\"name\":\"caf\xe9\"}":     "not valid UTF-8",
		`{"userid":1,"name":"\ud83d!"}`:           "half of a surrogate pair",
		`{"userid":1,"name":"a\qb"}`:              "column 22: field Name: want an escape",
		"{\"userid\":1,\"name\":\"a\tb\"}":        "want a closing quote",
		`{"userid":1,"name":"a",}`:                "want a name in double quotes",
		`{"userid":1,"name":"a","x":[1,]}`:        "want a value",
		`{"userid":1 "name":"a"}`:                 "want a comma or }",
		`{"userid":1,"name":"a"},`:                "want the end of the line",
		`{`:                                       "each line must hold one whole JSON value",
		`[{"userid":1,"name":"a"}]`:               "want an object",
		`null`:                                    "is null",
		`{"x":` + strings.Repeat("[", 1_000_000):  "column 105: nested deeper than the limit of 100 levels",
		`{"x":` + strings.Repeat(`{"x":`, 10_000): "nested deeper",
	} {
		refuses[user](t, line, want)
	}
	refuses[[]int](t, `[1,null]`, "column 4: is null")
	refuses[[2]int](t, `[1]`, "1 elements do not fit the type [2]int")
	refuses[[2]int](t, `[1,2,3]`, "3 elements do not fit")
	refuses[map[int]bool](t, `{"1":true,"01":true}`, "appears twice")
	refuses[map[int]bool](t, `{"a":true}`, "does not fit the type int")
	refuses[[]map[string]user](t, `[{"k":{}}]`, `field "k".UserID: is missing`)
	refuses[int8](t, `128`, "does not fit the type int8")
	refuses[uint](t, `-1`, "does not fit the type uint")
	refuses[int](t, `1.0000000000000000001`, "does not fit")
	refuses[int](t, `1e99999999999`, "does not fit")
	refuses[big.Int](t, `null`, "is null")
	refuses[time.Time](t, `"01/02/2024"`, "ambiguous")
	refuses[[]byte](t, `"*"`, "base64")
}

func TestWholeNumbers(t *testing.T) {
	for line, want := range map[string]int64{
		"3.0": 3, "-30.00": -30, "3e2": 300, "1200E-2": 12, "0.05e+2": 5, "-0.0": 0, "0e99999999999": 0,
		"9007199254740993.0": 1<<53 + 1, "-9223372036854775808": math.MinInt64,
	} {
		reads(t, line, want)
	}
}

func TestTimes(t *testing.T) {
	for _, line := range []string{`"2024-03-15 10:00:00.5Z"`, `"2024-03-15T11:30:00.500+0130"`, `"2024-03-15 08:00:00.5-02"`} {
		var got time.Time
		require.NoError(t, decoder[time.Time](t).Decode(line, &got))
		assert.Equal(t, time.Date(2024, 3, 15, 10, 0, 0, 5e8, time.UTC), got.UTC(), line)
	}
	reads(t, `"2024-03-15T10:00:00"`, time.Date(2024, 3, 15, 10, 0, 0, 0, time.UTC))
}

type tree struct{ Kids []tree }

type sketch struct{ bits string }

func (s sketch) MarshalBinary() ([]byte, error) { return []byte(s.bits), nil }

func (s *sketch) UnmarshalBinary(b []byte) error {
	s.bits = string(b)
	return nil
}

func TestRoundTrips(t *testing.T) {
	huge, _ := new(big.Int).SetString("123456789012345678901234567890", 10)
	trips(t, uint64(math.MaxUint64), "18446744073709551615")
	trips(t, huge, huge.String())
	trips(t, []float64{math.Inf(1), math.Inf(-1), 1e21, 5e-324, 0.1}, `["Infinity","-Infinity",1e+21,5e-324,0.1]`)
	trips(t, float32(0.1), "0.1")
	trips(t, "a\"\\/\n\r\x00<é😀", `"a\"\\/\n\r\u0000<é😀"`)
	trips(t, [][]byte{nil, {}, {0xe9}}, `[null,"","6Q=="]`)
	trips(t, map[int][]int{2: nil, 11: {}}, `{"11":[],"2":null}`)
	trips(t, time.Date(2024, 2, 29, 1, 2, 3, 4, time.UTC), `"2024-02-29T01:02:03.000000004Z"`)
	trips(t, map[netip.Addr]bool{netip.MustParseAddr("::1"): true}, `{"::1":true}`)
	trips(t, sketch{"/a"}, `"L2E="`)
	trips(t, stdjson.RawMessage(`{"a":[1]}`), `{"a":[1]}`)
	trips(t, map[string]any{"a": []any{nil, true, "s", stdjson.Number("9007199254740993")}}, `{"a":[null,true,"s",9007199254740993]}`)
	trips(t, tree{[]tree{{}}}, `{"Kids":[{"Kids":null}]}`)
	trips(t, user{Age: new(0)}, `{"UserID":0,"Name":"","Age":0}`)
	type quoted struct {
		A    int64    `json:",string"`
		B, C *float64 `json:",string"`
	}
	trips(t, quoted{A: 1 << 60, B: new(math.Inf(1))}, `{"A":"1152921504606846976","B":"Infinity","C":null}`)
	refuses[quoted](t, `{"A":""}`, "want a value of type int64")
	refuses[quoted](t, `{"A":"1x"}`, "want a closing quote")
	reads(t, `"\ud83d\ude00\u00e9"`, "😀é")
}

func TestOddValuesSurvive(t *testing.T) {
	for _, f := range []float64{math.NaN(), math.Copysign(0, -1)} {
		line, err := encode(t, user{Score: f})
		require.NoError(t, err)
		assert.True(t, stdjson.Valid([]byte(line)), line)
		var got user
		require.NoError(t, decoder[user](t).Decode(line, &got))
		assert.Equal(t, fmt.Sprint(f), fmt.Sprint(got.Score))
	}
	when := time.Date(1880, 1, 1, 0, 0, 0, 0, time.FixedZone("LMT", 1172))
	line, err := encode(t, when)
	require.NoError(t, err)
	reads(t, line, when.UTC())
}

func TestWriteRefuses(t *testing.T) {
	failure := func(_ string, err error) error { return err }
	loop := make([]tree, 1)
	loop[0].Kids = loop
	for want, err := range map[string]error{
		`field Name: "caf\xe9" is not valid UTF-8`: failure(encode(t, user{Name: "caf\xe9"})),
		`"\xff" is not valid UTF-8`:                failure(encode(t, map[string]int{"\xff": 1})),
		"field Kids: nested deeper":                failure(encode(t, loop)),
		"a pointer to nil":                         failure(encode(t, new([]int))),
		"holds the type int":                       failure(encode(t, []any{1})),
		"is not a number":                          failure(encode(t, stdjson.Number("1,2"))),
		"MarshalJSON":                              failure(encode(t, stdjson.RawMessage("{"))),
		"limit of 100":                             failure(encode(t, stdjson.RawMessage(strings.Repeat("[", 101)+strings.Repeat("]", 101)))),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestKeysThatNeverRepeat(t *testing.T) {
	d := decoder[user](t)
	for i := range 3000 {
		var got user
		require.NoError(t, d.Decode(fmt.Sprintf(`{"%0*d":0,"userid":%d,"name":""}`, i%400, i, i), &got))
		require.Equal(t, user{UserID: i}, got)
	}
}

// The quick way through a repeated layout gives what a new decoder gives.
func TestRepeatedLayout(t *testing.T) {
	type row struct {
		I int
		U uint64
		F *float64
	}
	const layout = `{"i":%s,"u":%s,"f":%s,"padding":"0123456789"}`
	values := []string{"0", "7", "07", "-7", " 7", "7 ", " null", "7.0", "7.5", "7e1", "", "null", `"7"`, `7,"i":7`, "999999999999999999", "9999999999999999999"}
	used := decoder[row](t)
	for _, a := range values {
		for _, b := range values {
			for _, line := range []string{fmt.Sprintf(layout, a, b, "1"), fmt.Sprintf(layout, "1", a, b)} {
				var want, got row
				require.NoError(t, used.Decode(fmt.Sprintf(layout, "1", "2", "3"), &got))
				err := decoder[row](t).Decode(line, &want)
				require.Equal(t, err, used.Decode(line, &got), line)
				if err == nil {
					require.Equal(t, want, got, line)
				}
			}
		}
	}
}

func TestSlicesDoNotOverlap(t *testing.T) {
	var want [][]int
	for n := range 200 {
		want = append(want, make([]int, n%40))
		for i := range want[n] {
			want[n][i] = 100*n + i
		}
	}
	line, err := encode(t, want)
	require.NoError(t, err)
	var got [][]int
	require.NoError(t, decoder[[][]int](t).Decode(line, &got))
	for _, list := range got {
		clear(list[len(list):cap(list)])
	}
	assert.Equal(t, want, got)
}
