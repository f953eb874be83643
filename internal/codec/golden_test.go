package codec_test

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"math/big"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/internal/codec"
)

func packed[T any](t *testing.T, role codec.Role, v T) string {
	return hex.EncodeToString(mustNew[T](t, role).Pack(nil, &v))
}

func wire[T any](t *testing.T, role codec.Role, v T) string {
	return string(mustNew[T](t, role).AppendWire(nil, &v, role == codec.SortedValue))
}

func line[T any](t *testing.T, v T) string { return string(mustText[T](t).Append(nil, &v)) }

func expect(t *testing.T, rows [][2]string) {
	t.Helper()
	for i, row := range rows {
		assert.Equal(t, row[1], row[0], "row %d", i)
	}
}

var (
	minusZero = math.Copysign(0, -1)
	noon      = time.Date(2020, 2, 29, 12, 0, 0, 5e8, time.FixedZone("CET", 3600))
)

func TestPackedBytes(t *testing.T) {
	expect(t, [][2]string{
		{packed(t, codec.Key, "a\x00"), "6100"},
		{packed(t, codec.Key, -1), "7fffffffffffffff"},
		{packed(t, codec.Key, [2]string{"a\x00", "b"}), "61" + "0101" + "00" + "62"},
		{packed(t, codec.Key, desc[string]{"a"}), "9eff"},
		{packed(t, codec.Key, [3]int{0, 300, -2}), "80" + "82012c" + "7efe"},
		{packed(t, codec.Key, pair[int32, bool]{1, true}), "8000000101"},
		{packed(t, codec.Key, minusZero), "8000000000000000"},
		{packed(t, codec.Key, time.Unix(1, 2)), "800000000000000100000002"},
		{packed(t, codec.SortedValue, "a"), "6100"},
		{packed(t, codec.SortedValue, pair[int8, float32]{1, 1}), "81bf800000"},
		{packed(t, codec.SortedValue, pair[float32, int8]{float32(minusZero), 1}), "80000000" + "81" + "01"},
		{packed(t, codec.Value, "ab"), "026162"},
		{packed(t, codec.Value, [][]byte{nil, {}, {7}}), "04" + "00" + "01" + "0207"},
		{packed(t, codec.Value, map[uint8]bool{3: true, 1: false, 2: true}), "04" + "0100" + "0201" + "0301"},
	})
}

func TestWireBytes(t *testing.T) {
	expect(t, [][2]string{
		{wire(t, codec.Key, "the"), "the"},
		{wire(t, codec.Key, "caf\xe9\t\\"), "caf\xe9\x0eI\\"},
		{wire(t, codec.SortedValue, "é"), "\x7fc3\x7fa9"},
		{wire(t, codec.Key, [5]int{-104, -5, 0, 11, 104}), "X895\vZ4\va0\vb11\vc104"},
		{wire(t, codec.Key, desc[int]{5}), "Z4"},
		{wire(t, codec.Key, desc[string]{"ab"}), "9e9d~"},
		{wire(t, codec.Key, pair[bool, [2]byte]{true, [2]byte{1, 255}}), "1\v01ff"},
		{wire(t, codec.Key, 1.0), "s4607182418800017408"},
		{wire(t, codec.Key, noon), "j1582974000.500000000"},
		{wire(t, codec.SortedValue, noon), "j1582974000.500000000\vd7200"},
		{wire(t, codec.Key, shout("a")), "a"},
		{wire(t, codec.Key, none{}), ""},
		{wire(t, codec.Value, -3), "-3"},
		{wire(t, codec.Value, pair[float64, bool]{0.1, true}), "0.1\vtrue"},
		{wire(t, codec.Value, stamped{noon, 7}), "2020-02-29T12:00:00.5+01:00\v7"},
		{wire(t, codec.Value, time.Unix(1<<40, 1).UTC()), "@1099511627776,1,0"},
		{wire(t, codec.Value, [][]int{nil, {}, {8, 9}}), "3\v\v0\v2\v8\v9"},
		{wire(t, codec.Value, map[string]int{"b": 2, "a": 1}), "2\va\v1\vb\v2"},
		{wire(t, codec.Value, list{1, &list{2, nil}}), "1\v1\v2\v"},
		{wire(t, codec.Value, [2][]byte{nil, []byte("a\n")}), "\v=a\x0eJ"},
		{wire(t, codec.Value, shout("a")), "=A"},
		{wire(t, codec.Value, date{noon}), "=2020-02-29"},
		{wire(t, codec.Value, year{noon}), "2020-02-29T12:00:00.5+01:00"},
		{wire(t, codec.Value, printed{2}), "2"},
	})
}

func TestTextLines(t *testing.T) {
	type (
		tagged struct {
			padded
			Name   string `json:"name,omitempty"`
			Secret string `json:"-"`
		}
		clash struct {
			padded
			A int
		}
	)
	expect(t, [][2]string{
		{line(t, pair[string, int]{"the", 3}), "the\t3"},
		{line(t, pair[string, string]{"a\tb", `"c\`}), `"a\tb"` + "\t" + `"c\`},
		{line(t, pair[none, string]{Value: "a\tb"}), "a\tb"},
		{line(t, pair[string, none]{Key: "a\tb\n"}), `"a\tb\n"`},
		{line(t, pair[int, none]{Key: 1}), "1"},
		{line(t, pair[none, none]{}), ""},
		{line(t, pair[string, padded]{"caf\xe9", padded{1, 2, 3}}), "caf\xe9\t1\t2\t3"},
		{line(t, [6]float64{1e20, 1e21, 1e-6, 1e-7, minusZero, math.NaN()}), "100000000000000000000\t1e+21\t0.000001\t1e-07\t-0\tNaN"},
		{line(t, stamped{noon, 7}), "2020-02-29T12:00:00.5+01:00\t7"},
		{line(t, noon.In(time.FixedZone("LMT", 1172))), "2020-02-29T11:00:00.5Z"},
		{line(t, date{noon}), "2020-02-29"},
		{line(t, pair[year, era[int]]{Key: year{noon}}), "2020\tCE"},
		{line(t, struct{ *big.Int }{big.NewInt(-12)}), "-12"},
		{line(t, pair[*padded, []int]{}), "\t\t\t"},
		{line(t, pair[*padded, []int]{&padded{}, []int{}}), "0\t0\t0\t[]"},
		{line(t, list{1, &list{2, nil}}), "1\t" + `{"N":2,"Next":null}`},
		{line(t, pair[[2]byte, []byte]{[2]byte{1, 255}, []byte("hi")}), "01ff\t" + `"aGk="`},
		{line(t, []string{"<é>\t\x00", "\xe9"}), `["<é>\t\u0000","\udce9"]`},
		{line(t, []float64{1.5, math.Inf(1)}), `[1.5,"+Inf"]`},
		{line(t, map[int]bool{2: true, 1: false}), `{"1":false,"2":true}`},
		{line(t, map[[2]int]shout{{1, 2}: "a"}), `[[[1,2],"A"]]`},
		{line(t, []tagged{{Secret: "s"}}), `[{"A":0,"B":0,"c":0,"name":""}]`},
		{line(t, []clash{{A: 1}}), `[{"padded":{"A":0,"B":0,"c":0},"A":1}]`},
		{line(t, pair[netip.Addr, shout]{netip.MustParseAddr("192.0.2.1"), "a\n"}), "192.0.2.1\t" + `"A\n"`},
		{line(t, json.RawMessage("{\n\t\"a\": 1}")), `{"a":1}`},
		{line(t, pair[compact, printed]{compact{1, 2}, printed{3}}), "1\t2\t***"},
		{line(t, opaque{func() string { return "x" }}), "x"},
	})
}
