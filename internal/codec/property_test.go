package codec_test

import (
	"bytes"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/testing/seeded"
)

func mustNew[T any](t require.TestingT, role codec.Role) *codec.Codec[T] {
	c, err := codec.New[T](role)
	require.NoError(t, err)
	return c
}

func mustText[T any](t require.TestingT) *codec.Text[T] {
	c, err := codec.NewText[T]()
	require.NoError(t, err)
	return c
}

func requireSame[T any](t require.TestingT, want, got T) {
	require.Empty(t, cmp.Diff(want, got, exactly))
}

// survives checks that v arrives as want by every road, over what the target held before.
func survives[T any](t require.TestingT, role codec.Role, v, want, stale T) {
	c := mustNew[T](t, role)
	packed, after := c.Pack([]byte("<"), &v)[1:], "more bytes"
	if role == codec.Key {
		after = ""
	}
	if c.Size() >= 0 {
		require.Len(t, packed, c.Size())
	}
	src := append(bytes.Clone(packed), after...)
	require.Equal(t, len(packed), c.Skip(src))

	got := stale
	require.Equal(t, after, c.UnpackString(string(src), &got))
	requireSame(t, want, got)

	got = stale
	require.Equal(t, after, string(c.Unpack(src, &got)))
	clear(src)
	requireSame(t, want, got)
	require.Equal(t, string(packed), string(c.Pack(nil, &got)), "packing is not deterministic")

	for _, ascii := range []bool{false, true} {
		wire := string(c.AppendWire([]byte("<"), &v, ascii)[1:])
		require.False(t, strings.ContainsFunc(wire, func(r rune) bool { return r <= '\n' || r == '\r' || ascii && r > 0x7F }), "%q", wire)
		got = stale
		require.NoError(t, c.ParseWire(wire, &got, ascii))
		requireSame(t, want, got)
		require.Equal(t, wire, string(c.AppendWire(nil, &got, ascii)))
	}
}

// sorts checks that every encoding orders a and b as the reference does, and breaks ties alike.
func sorts[T any](t require.TestingT, role codec.Role, a, b T) {
	c := mustNew[T](t, role)
	want := compare(reflect.ValueOf(&a).Elem(), reflect.ValueOf(&b).Elem())
	packed := bytes.Compare(c.Pack(nil, &a), c.Pack(nil, &b))
	if want != 0 || role == codec.Key {
		require.Equal(t, want, packed)
	}
	for _, ascii := range []bool{false, true} {
		x, y := string(c.AppendWire(nil, &a, ascii)), string(c.AppendWire(nil, &b, ascii))
		require.Equal(t, packed, strings.Compare(x, y), "%q %q", x, y)
		if packed != 0 {
			require.Equal(t, packed, strings.Compare(x+"\t\xff", y+"\t"), "as lines: %q %q", x, y)
			require.Equal(t, packed, strings.Compare(x+"\t", y+"\t\xff"), "as lines: %q %q", x, y)
		}
	}
}

func check[T any](t *testing.T, role string, property func(m maker)) {
	t.Run(role+" "+strings.ReplaceAll(reflect.TypeFor[T]().String(), "github.com/sluice/sluice/internal/", ""), func(t *testing.T) {
		seeded.Check(t, func(t *rapid.T) { property(maker{t, role == "text"}) })
	})
}

func checkOrdered[T any](t *testing.T) {
	check[T](t, "ordered", func(m maker) {
		a := draw[T](m)
		b := drawNear(m, a)
		survives(m.t, codec.Key, a, asKey(a), b)
		survives(m.t, codec.SortedValue, a, a, b)
		sorts(m.t, codec.Key, a, b)
		sorts(m.t, codec.SortedValue, a, b)
	})
}

func checkBothWays[T any](t *testing.T) {
	checkOrdered[T](t)
	checkOrdered[desc[T]](t)
	checkOrdered[pair[T, string]](t)
	checkOrdered[pair[desc[T], pair[int, T]]](t)
	checkValue[T](t)
}

func checkValue[T any](t *testing.T) {
	check[T](t, "value", func(m maker) {
		v := draw[T](m)
		survives(m.t, codec.Value, v, v, draw[T](m))
	})
	check[T](t, "text", func(m maker) {
		text, v, got := mustText[T](m.t), draw[T](m), draw[T](m)
		line := string(text.Append([]byte("<"), &v)[1:])
		require.False(m.t, strings.ContainsAny(line, "\r\n"))
		require.NoError(m.t, text.Parse(line, &got))
		requireSame(m.t, v, got)
	})
}

func TestOrderedTypes(t *testing.T) {
	checkBothWays[none](t)
	checkBothWays[bool](t)
	checkBothWays[int](t)
	checkBothWays[int8](t)
	checkBothWays[int32](t)
	checkBothWays[uint16](t)
	checkBothWays[uint64](t)
	checkBothWays[float32](t)
	checkBothWays[float64](t)
	checkBothWays[string](t)
	checkBothWays[time.Time](t)
	checkBothWays[[3]byte](t)
	checkOrdered[[2]string](t)
	checkOrdered[desc[desc[string]]](t)
	checkOrdered[pair[string, none]](t)
	checkOrdered[padded](t)
	checkOrdered[stamped](t)
	checkOrdered[everyOrder](t)
}

func TestValueTypes(t *testing.T) {
	checkValue[padded](t)
	checkValue[[]string](t)
	checkValue[[][]byte](t)
	checkValue[map[string][]int](t)
	checkValue[map[[2]bool]float64](t)
	checkValue[map[none]none](t)
	checkValue[pair[[2]*list, day]](t)
	checkValue[tree](t)
	checkValue[everyValue](t)
	checkValue[marshaled](t)
}

// Random values seldom tie in everything but what the trailer holds.
func TestTiesBreakAlikePackedAndOnTheWire(t *testing.T) {
	type row = pair[pair[float32, time.Time], desc[float64]]
	var rows []row
	zeros := []float64{0, math.Copysign(0, -1)}
	for _, first := range zeros {
		for _, offset := range []int{0, 1, -3600, 3600, 36000} {
			for _, last := range append(zeros, -1, 1) {
				when := time.Unix(5, 0).In(time.FixedZone("", offset))
				rows = append(rows, row{pair[float32, time.Time]{float32(first), when}, desc[float64]{last}})
			}
		}
	}
	for _, a := range rows {
		survives(t, codec.SortedValue, a, a, row{})
		for _, b := range rows {
			sorts(t, codec.SortedValue, a, b)
			sorts(t, codec.Key, a, b)
		}
	}
}
