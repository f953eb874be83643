package avro_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce/format"
)

// written is a file made by github.com/twmb/avro alone.
func written(t testing.TB, schema string, values []any, opts ...ocf.WriterOpt) []byte {
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, avro.MustParse(schema), opts...)
	require.NoError(t, err)
	for _, v := range values {
		require.NoError(t, w.Encode(v))
	}
	require.NoError(t, w.Close())
	return file.Bytes()
}

const marker = "0123456789abcdef"

// framed is a file of one block, whose parts need not agree.
func framed(schema, codec string, count int64, block []byte) []byte {
	file := []byte("Obj\x01\x04")
	for _, s := range []string{"avro.schema", schema, "avro.codec", codec} {
		file = append(binary.AppendVarint(file, int64(len(s))), s...)
	}
	file = append(file, "\x00"+marker...)
	file = binary.AppendVarint(binary.AppendVarint(file, count), int64(len(block)))
	return append(append(file, block...), marker...)
}

func read[T any](file []byte, cuts ...int) ([]T, []splittest.Bad, error) {
	return splittest.ReadAll(format.Avro[T](), splittest.Cut("f.avro", file, cuts...)...)
}

func reads[T any](t *testing.T, schema string, value any, want T) {
	t.Helper()
	got, bad, err := read[T](written(t, schema, []any{value}))
	assert.NoError(t, err, schema)
	assert.Empty(t, bad, schema)
	assert.Equal(t, []T{want}, got, schema)
}

func misfits[T any](t *testing.T, schema, want string) {
	t.Helper()
	_, _, err := read[T](written(t, schema, nil))
	assert.ErrorContains(t, err, want, schema)
}

func logical(name, base string) string {
	return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, base, name)
}

// recordOf takes names and types in turn.
func recordOf(name string, parts ...string) string {
	var fields []string
	for f := range slices.Chunk(parts, 2) {
		fields = append(fields, fmt.Sprintf(`{"name":%q,"type":%s}`, f[0], f[1]))
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

type object = map[string]any

func TestTypes(t *testing.T) {
	const decimal = `{"type":"bytes","logicalType":"decimal","precision":40,"scale":3}`
	reads(t, `"int"`, -7, int64(-7))
	reads(t, `"long"`, 7, 7.0)
	reads(t, `"float"`, float32(0.5), 0.5)
	reads(t, `"bytes"`, []byte("\xe9"), "\xe9")
	reads(t, `"string"`, "a", []byte("a"))
	reads(t, `"string"`, "::1", netip.MustParseAddr("::1"))
	reads(t, `{"type":"enum","name":"E","symbols":["A","B"]}`, "B", "B")
	reads(t, `{"type":"fixed","name":"F","size":2}`, []byte{1, 2}, [2]byte{1, 2})
	reads(t, `["null","int","long"]`, nil, (*int)(nil))
	reads(t, `["null","int","long"]`, 1<<40, new(1<<40))
	reads(t, `{"type":"map","values":{"type":"array","items":"int"}}`, object{"3": []int{1, 2}}, map[int][2]int{3: {1, 2}})
	reads(t, logical("date", "int"), -1, time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC))
	reads(t, logical("timestamp-millis", "long"), -1500, time.UnixMilli(-1500).UTC())
	reads(t, logical("local-timestamp-nanos", "long"), 5, time.Unix(0, 5).UTC())
	reads(t, logical("time-millis", "int"), 1500, 1500*time.Millisecond)
	reads(t, decimal, "-1.5", -1.5)
	for _, text := range []string{"0.000", "-0.001", "0.128", "-9223372036854775.808", "18446744073709551.616", "-123456789012345678901234567890.123"} {
		reads(t, decimal, text, text)
	}
	reads(t, decimal, "0.25", big.NewRat(1, 4))

	misfits[int](t, `"double"`, "the file's double does not fit the type int")
	misfits[float32](t, `"double"`, "does not fit")
	misfits[time.Time](t, `"long"`, "does not fit")
	misfits[time.Duration](t, logical("date", "int"), "date int does not fit")
	misfits[int](t, decimal, "decimal bytes does not fit")
	misfits[*int](t, `["null","string"]`, "string does not fit")
	misfits[[3]byte](t, `{"type":"fixed","name":"F","size":2}`, "does not fit")
}

func TestEvolution(t *testing.T) {
	type place struct{ City string }
	type person struct {
		Home, Work place
		UserID     int64
		Name       string `avro:",alias=label"`
		Source     string `avro:",default=old, by hand"`
		Level      *int   `avro:",default=3"`
		Email      *string
	}
	schema := recordOf("a.Person",
		"_user_id", `"string"`, "extra", `{"type":"map","values":["null","double",{"type":"array","items":"boolean"}]}`,
		"userid", `"int"`, "label", `"string"`, "HOME", recordOf("Place", "zip", `"int"`, "city", `"string"`),
		"other", recordOf("b.Place", "up", `["null","Place"]`), "work", `"Place"`)
	reads(t, schema, object{
		"_user_id": "x", "extra": object{"k": []bool{true}, "l": 1.5}, "userid": 7, "label": "n",
		"HOME": object{"zip": 1, "city": "h"}, "other": object{"up": object{"up": nil}}, "work": object{"zip": 2, "city": "w"},
	}, person{place{"h"}, place{"w"}, 7, "n", "old, by hand", new(3), nil})

	misfits[place](t, recordOf("R", "town", `"string"`), "field City: is not among the file's fields (town)")
	misfits[place](t, recordOf("R", "city", `"string"`, "CITY", `"string"`), "both city and CITY fit it")
	misfits[place](t, recordOf("R", "city", `"int"`), "field City: the file's int does not fit the type string")
}

func TestBadRecordsAreSetAside(t *testing.T) {
	type row struct {
		N    int8
		Tail string
	}
	var values []any
	for _, n := range []any{1, nil, 300, "x", 2} {
		values = append(values, object{"n": n, "tail": "t"})
	}
	got, bad, err := read[row](written(t, recordOf("R", "n", `["null","long","string"]`, "tail", `"string"`), values))
	require.NoError(t, err)
	assert.Equal(t, []row{{1, "t"}, {2, "t"}}, got)
	require.Len(t, bad, 3)
	assert.Regexp(t, `^record 2 of the block at byte \d+$`, bad[0].Place)
	assert.JSONEq(t, `{"n":null,"tail":"t"}`, bad[0].Text)
	for i, want := range []string{"field n: is null", `field n: "300" does not fit the type int8`, "field n: the file's string does not fit"} {
		assert.ErrorContains(t, bad[i].Err, want)
	}
}

type wide struct {
	B bool
	I int64
	J int16
	U uint32
	F float32
	D float64
	S string
	Y []byte
	X [3]byte
	P *string
	L []inner
	M map[string]*inner
}

type inner struct {
	A []int32
	Q *float64
}

// Each of the two reads what the other writes.
func TestAgreesWithTwmb(t *testing.T) {
	seeded.Check(t, func(rt *rapid.T) {
		want := rapid.SliceOfN(rapid.Make[wide](), 0, 3).Draw(rt, "records")
		file, err := splittest.WriteAll(format.Avro[wide](), want...)
		require.NoError(rt, err)
		r, err := ocf.NewReader(bytes.NewReader(file))
		require.NoError(rt, err)
		got, values := make([]wide, len(want)), []any{}
		for i := range got {
			require.NoError(rt, r.Decode(&got[i]))
			values = append(values, &want[i])
		}
		require.Empty(rt, cmp.Diff(want, got, cmpopts.EquateEmpty()))
		got, _, err = read[wide](written(t, avro.MustSchemaFor[wide]().String(), values))
		require.NoError(rt, err)
		require.Empty(rt, cmp.Diff(want, got, cmpopts.EquateEmpty()))
	})
}

type node struct{ Next *node }

func TestRoundTrip(t *testing.T) {
	type odd struct {
		U      []uint64
		F      []float64
		S      string
		Zero   time.Time
		Fine   time.Time    `avro:",timestamp-nanos"`
		Days   []*time.Time `avro:",date"`
		Wait   time.Duration
		Addr   netip.Addr
		Big    *big.Int
		Chain  node
		Counts map[int]int
	}
	want := []odd{{
		U: []uint64{0, 127, 128, 1 << 63, math.MaxUint64}, F: []float64{math.NaN(), math.Inf(-1)}, S: "caf\xe9",
		Fine: time.Unix(-5, 1), Days: []*time.Time{nil, new(time.Unix(-86400, 0))}, Wait: 1, Addr: netip.MustParseAddr("::1"),
		Big: new(big.Int).Lsh(big.NewInt(1), 100), Chain: node{&node{}}, Counts: map[int]int{1: 2},
	}}
	file, err := splittest.WriteAll(format.Avro[odd](), want...)
	require.NoError(t, err)
	got, _, err := read[odd](file)
	require.NoError(t, err)
	sameInt := cmp.Comparer(func(a, b *big.Int) bool { return a.Cmp(b) == 0 })
	assert.Empty(t, cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateComparable(netip.Addr{}), sameInt))
}

func TestWriteRefuses(t *testing.T) {
	_, err := splittest.WriteAll(format.Avro[time.Time](), time.Unix(0, 1))
	assert.ErrorContains(t, err, "is not exactly a timestamp-micros")
	var loop node
	loop.Next = &loop
	_, err = splittest.WriteAll(format.Avro[node](), loop)
	assert.ErrorContains(t, err, "nested deeper")
	_, err = splittest.WriteAll(format.Avro[string](), strings.Repeat("x", 63<<20))
	assert.ErrorContains(t, err, "limit of 63 MiB")
}
