package format_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

func parquetOf[T any](t testing.TB, records ...T) []byte {
	file, err := splittest.WriteAll(format.Parquet[T](), records...)
	require.NoError(t, err)
	return file
}

func readParquet[T any](file []byte) ([]T, []splittest.Bad, error) {
	return splittest.ReadAll(format.Parquet[T](), splittest.Cut("f", file)...)
}

func TestParquetFilesOfDifferentAgesFitOneStruct(t *testing.T) {
	type old struct {
		Extra  []string
		Item   int32
		UserID string `parquet:"user_id"`
		Inner  *struct{ Gone []int }
	}
	type inner struct {
		N int `parquet:"n,default=3"`
	}
	type current struct {
		UserID string
		Movie  int    `parquet:"movie,alias=item"`
		Source string `parquet:"source,default=a,b"`
		Stars  *int   `parquet:",default=5"`
		Note   *string
		Inner  *inner
	}
	got, bad, err := readParquet[current](parquetOf(t, old{nil, 7, "ann", &struct{ Gone []int }{[]int{1, 2}}}, old{[]string{"x"}, 8, "bo", nil}))
	require.NoError(t, err)
	assert.Empty(t, bad)
	assert.Equal(t, []current{{"ann", 7, "a,b", new(5), nil, &inner{3}}, {"bo", 8, "a,b", new(5), nil, nil}}, got)
	assert.NotSame(t, got[0].Stars, got[1].Stars)

	_, _, err = readParquet[struct{ Price int }](parquetOf(t, old{}))
	assert.ErrorContains(t, err, "field Price: is not among the file's fields (Extra, Item, user_id, Inner)")
	rows, _, err := readParquet[struct{}](parquetOf(t, old{}, old{}))
	require.NoError(t, err)
	assert.Len(t, rows, 2)
}

type oneColumn[T any] struct{ V T }

// parquetFault gives what goes wrong in reading a value as a To.
func parquetFault[To, From any](t *testing.T, v From) string {
	got, bad, err := readParquet[oneColumn[To]](parquetOf(t, oneColumn[From]{v}))
	require.Empty(t, got)
	if err != nil {
		return "error: " + err.Error()
	}
	return "bad: " + bad[0].Err.Error()
}

func TestParquetMakesUpNoValue(t *testing.T) {
	for want, got := range map[string]string{
		`^bad: field V: is null, which the type int cannot hold`:        parquetFault[int](t, (*int)(nil)),
		`^bad: field V: is null, which the type string`:                 parquetFault[[]string](t, []*string{nil}),
		`^bad: field V: is null, which the type struct`:                 parquetFault[struct{ A *int }](t, (*struct{ A int })(nil)),
		`^bad: field V: "5000000000" does not fit the type int32`:       parquetFault[int32](t, int64(5e9)),
		`^bad: field V: "-1" does not fit the type uint64`:              parquetFault[uint64](t, int8(-1)),
		`^bad: field V: "18446744073709551615" does not fit`:            parquetFault[int64](t, uint64(math.MaxUint64)),
		`^bad: field V: "4294967295" does not fit the type int32`:       parquetFault[int32](t, uint32(math.MaxUint32)),
		`^bad: field V: "9007199254740993" .* lose digits`:              parquetFault[float64](t, int64(1<<53+1)),
		`^bad: field V: 3 elements do not fit`:                          parquetFault[[2]int](t, []int{1, 2, 3}),
		`^bad: field V."k".A: "300" does not fit`:                       parquetFault[map[string]struct{ A int8 }](t, map[string]struct{ A int }{"k": {300}}),
		`^error: .*field V: the file's double does not fit .*float32`:   parquetFault[float32](t, 0.1),
		`^error: .*the file's timestamp-micros .* int64; use time.Time`: parquetFault[int64](t, time.Unix(1, 0)),
		`^error: .*the file's int64 does not fit the type time.Time`:    parquetFault[time.Time](t, int64(1)),
		`^error: .*the file's list does not fit the type int`:           parquetFault[int](t, []int{1}),
		`^error: .*the file's string does not fit the type int`:         parquetFault[int](t, "1"),
	} {
		assert.Regexp(t, want, got)
	}
}

func TestABadParquetRowIsNamedAndSpoilsNoOther(t *testing.T) {
	type written struct {
		Name *string
		N    *int
		List []int
	}
	type wanted struct {
		Name *string
		N    int
		List []int8
	}
	rows := make([]written, 3000)
	for i := range rows {
		rows[i] = written{nil, new(i), []int{1, 2}}
	}
	rows[2000].N, rows[2000].Name, rows[2500].List = nil, new("é"), []int{1, 999, 2}
	got, bad, err := readParquet[wanted](parquetOf(t, rows...))
	require.NoError(t, err)
	require.Len(t, bad, 2)
	assert.Equal(t, `row 2001 of row group 1: Name="é" N=null List.list.element=1 List.list.element=2`, bad[0].Place+": "+bad[0].Text)
	assert.Contains(t, bad[1].Place+": "+bad[1].Text, "row 2501 of row group 1: Name=null N=2500 List.list.element=1 List.list.element=999")
	require.Len(t, got, 2998)
	assert.Equal(t, wanted{nil, 2501, []int8{1, 2}}, got[2499])
}

func TestParquetTimesFollowTheirTags(t *testing.T) {
	type row struct {
		Plain  time.Time
		Nanos  []time.Time `parquet:",timestamp-nanos"`
		Day    time.Time   `parquet:",date"`
		Millis time.Time   `time:"unixmilli"`
		Secs   time.Time   `time:"unix"`
		Text   *time.Time  `time:"2/1/2006"`
	}
	day := time.Date(1969, 7, 20, 0, 0, 0, 0, time.UTC)
	want := []row{{time.Time{}, []time.Time{day.Add(1)}, day, day.Add(time.Millisecond), day.Add(time.Second), &day}}
	got, _, err := readParquet[row](parquetOf(t, want...))
	require.NoError(t, err)
	assert.Equal(t, want, got)

	type spelt struct {
		Day, Text string
		Secs      int64
	}
	texts, _, err := readParquet[spelt](parquetOf(t, want...))
	require.NoError(t, err)
	assert.Equal(t, []spelt{{"1969-07-20", "20/7/1969", day.Unix() + 1}}, texts)
}

func parquetWriteFault[T any](v T) error {
	_, err := splittest.WriteAll(format.Parquet[oneColumn[T]](), oneColumn[T]{v})
	return err
}

func TestParquetRefusesWhatItCouldNotGiveBack(t *testing.T) {
	type tree struct{ Children []tree }
	for want, err := range map[string]error{
		"is not a struct":                   format.Parquet[int]().Check(),
		"contains itself":                   format.Parquet[tree]().Check(),
		"use a concrete type":               parquetWriteFault[any](1),
		"needs a field":                     parquetWriteFault(struct{}{}),
		"is not valid UTF-8":                parquetWriteFault("caf\xe9"),
		"is not exactly a timestamp-micros": parquetWriteFault(time.Unix(0, 1)),
		"limit of 64 MiB":                   parquetWriteFault(make([]byte, 65<<20)),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestACutOrDamagedParquetFileIsNeverMisread(t *testing.T) {
	type row struct {
		Name string
		N    int
		List [2]*float64
	}
	var want []row
	for i := range 50 {
		want = append(want, row{fmt.Sprint("name", i%3), i, [2]*float64{nil, new(float64(i))}})
	}
	file := parquetOf(t, want...)
	for n := range file {
		_, _, err := readParquet[row](file[:n])
		require.Regexp(t, "cut short|not a Parquet file", err)

		damaged := bytes.Clone(file)
		damaged[n] ^= 1 << (n % 8)
		if got, bad, err := readParquet[row](damaged); err == nil {
			require.Empty(t, bad, "byte %d", n)
			require.Equal(t, want, got, "byte %d", n)
		}
	}
	file[bytes.Index(file, []byte("name0"))] = 'N'
	_, _, err := readParquet[row](file)
	assert.EqualError(t, err, "row group 1: unreadable Parquet data: column Name: the page at byte 4: the page's checksum does not match")
}

func TestAHugeParquetRowIsRefused(t *testing.T) {
	type bulky struct {
		A   int
		Pad [64 << 10]byte `parquet:"-"`
	}
	_, _, err := readParquet[oneColumn[[]*bulky]](parquetOf(t, oneColumn[[]struct{ A int }]{make([]struct{ A int }, 1<<20)}))
	assert.ErrorContains(t, err, "larger than the limit of 256 MiB")
}

type countedSplit struct {
	mapreduce.Split
	*bytes.Reader
	read int
}

func (s *countedSplit) ReadAt(p []byte, offset int64) (int, error) {
	s.read += len(p)
	return s.Reader.ReadAt(p, offset)
}

func (s *countedSplit) RandomAccess() (*io.SectionReader, error) {
	return io.NewSectionReader(s, 0, s.Size()), nil
}

func TestOneParquetColumnOfNineCostsItsOwnBytes(t *testing.T) {
	rows := make([]struct{ A, B, C, D, E, F, G, H, I uint64 }, 300_000) // two row groups
	r := rand.New(rand.NewPCG(1, 1)).Uint64
	for i := range rows {
		rows[i] = struct{ A, B, C, D, E, F, G, H, I uint64 }{r(), r(), r(), r(), r(), r(), r(), r(), r()}
	}
	file := parquetOf(t, rows...)
	split := &countedSplit{Split: splittest.Cut("f", nil)[0], Reader: bytes.NewReader(file)}
	got, _, err := splittest.ReadAll(format.Parquet[struct{ E uint64 }](), split)
	require.NoError(t, err)
	require.Len(t, got, len(rows))
	assert.Equal(t, rows[len(rows)-1].E, got[len(rows)-1].E)
	assert.InEpsilon(t, len(file)/9, split.read, 0.01)
}

type benchRow struct {
	Few, Many string
	Small, ID int64
	Real      float64
}

func benchRows() []benchRow {
	rows := make([]benchRow, 1<<20)
	for i := range rows {
		rows[i] = benchRow{fmt.Sprint("id", rand.IntN(100)), fmt.Sprintf("id%010d", rand.IntN(1e5)), rand.Int64N(5), rand.Int64N(1e5), rand.Float64()}
	}
	return rows
}

func BenchmarkParquetWrite(b *testing.B) {
	for rows := benchRows(); b.Loop(); {
		parquetOf(b, rows...)
	}
}

func BenchmarkParquetRead(b *testing.B) {
	split, f := splittest.Cut("f", parquetOf(b, benchRows()...))[0], format.Parquet[benchRow]()
	for b.Loop() {
		r, err := f.Open(split)
		for row := new(benchRow); err == nil; {
			err = r.Read(row)
		}
		require.Equal(b, io.EOF, err)
	}
}
