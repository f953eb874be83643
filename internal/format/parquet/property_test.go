package parquet

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/testing/splittest"
)

var (
	compressions = []string{"snappy", "none", "gzip", "zstd", "lz4"}
	scalars      = []any{
		"", int64(0), uint8(0), false, int8(0), int16(0), int32(0), 0, uint16(0), uint32(0), uint64(0),
		float32(0), 0.0, []byte(nil), [3]byte{}, time.Time{},
	}
)

type generator struct{ *rand.Rand }

func (g generator) structType(depth int) reflect.Type {
	fields := make([]reflect.StructField, 1+g.IntN(4))
	for i := range fields {
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: g.anyType(depth - 1)}
	}
	return reflect.StructOf(fields)
}

func (g generator) anyType(depth int) (t reflect.Type) {
	switch n := g.IntN(8); {
	case depth == 0 || n > 4:
		t = reflect.TypeOf(scalars[g.IntN(len(scalars))])
	case n == 0:
		t = reflect.MapOf(reflect.TypeOf(scalars[g.IntN(3)]), g.anyType(depth-1))
	case n == 1:
		t = reflect.SliceOf(g.anyType(depth - 1))
	case n == 2:
		t = reflect.ArrayOf(2, g.anyType(depth-1))
	default:
		t = g.structType(depth)
	}
	if g.IntN(3) == 0 {
		return reflect.PointerTo(t)
	}
	return t
}

// fill draws values of about so many bits, which decides whether a dictionary pays.
// A slice or map behind a pointer is never nil, since only one of them can be null.
func (g generator) fill(v reflect.Value, bits int, mayBeNil bool) {
	n, length := int64(g.Uint64())>>(64-bits), g.IntN(4)
	switch k := v.Kind(); {
	case mayBeNil && (k == reflect.Pointer || k == reflect.Slice || k == reflect.Map) && g.IntN(4) == 0:
	case k == reflect.Bool:
		v.SetBool(n < 0)
	case v.CanInt():
		v.SetInt(n)
	case v.CanUint():
		v.SetUint(uint64(n))
	case v.CanFloat():
		v.SetFloat(float64(n) / 8)
	case k == reflect.String:
		v.SetString(strings.Repeat(fmt.Sprint("é", n), length))
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.UnixMicro(n).UTC()))
	case k == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		g.fill(v.Elem(), bits, false)
	case k == reflect.Struct:
		for i := range v.NumField() {
			g.fill(v.Field(i), bits, true)
		}
	case k == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range length {
			key, elem := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			g.fill(key, bits, true)
			g.fill(elem, bits, true)
			v.SetMapIndex(key, elem)
		}
	default:
		if k == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), length, length))
		}
		for i := range v.Len() {
			g.fill(v.Index(i), bits, true)
		}
	}
}

func randomRecords(seed, count int) reflect.Value {
	g := generator{rand.New(rand.NewPCG(uint64(seed), 0))}
	records, bits := reflect.MakeSlice(reflect.SliceOf(g.structType(4)), count, count), []int{1, 4, 11, 64}[g.IntN(4)]
	for i := range count {
		g.fill(records.Index(i), bits, true)
	}
	return records
}

func TestRandomNestedStructsReadBackUnchanged(t *testing.T) {
	for seed := range 200 {
		count := []int{0, 1, 9, 100, 1100}[seed/5%5]
		if seed%67 == 0 {
			count = 40000 // more than a page
		}
		want := randomRecords(seed, count)
		file := fileOf(t, want, compressions[seed%len(compressions)])
		got := readAs(t, want.Type().Elem(), file, 4, 5, len(file)/2)
		require.Equal(t, count, got.Len(), "seed %d", seed)
		for i := range count {
			require.Equal(t, want.Index(i).Interface(), got.Index(i).Interface(), "seed %d, row %d", seed, i)
		}
	}
}

func TestPyarrowReadsRandomNestedStructs(t *testing.T) {
	var files []string
	for seed := range 40 {
		files = append(files, filepath.Join(t.TempDir(), fmt.Sprint(seed)))
		require.NoError(t, os.WriteFile(files[seed], fileOf(t, randomRecords(seed, seed*3), compressions[seed%len(compressions)]), 0o600))
	}
	agreeWithPyarrow(t, files)
}

// FuzzRead wants no panic, hang or huge allocation, and no record after a failure.
func FuzzRead(f *testing.F) {
	var codecs []*codec
	add := func(g reflect.Type, file []byte) {
		c, err := codecOf(g)
		require.NoError(f, err)
		f.Add(uint8(len(codecs)), file)
		codecs = append(codecs, c)
	}
	for seed := range 30 {
		records := randomRecords(seed, 12)
		add(records.Type().Elem(), fileOf(f, records, "none"))
	}
	f.Fuzz(func(t *testing.T, which uint8, file []byte) {
		rows, failed := 0, false
		_ = each(codecs[int(which)%len(codecs)], splittest.Cut("f", file)[0], func(_ reflect.Value, r *reader, err error) bool {
			require.False(t, failed)
			r.Last()
			failed, rows = err != nil && !record.IsBad(err), rows+1
			return rows < 2000
		})
	})
}
