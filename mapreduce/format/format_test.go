package format_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

func bothFormats[T any]() map[string]format.Format[T] {
	return map[string]format.Format[T]{"JSONLines": format.JSONLines[T](), "Avro": format.Avro[T]()}
}

func readText[T any](in mapreduce.Input[T], text string, cuts ...int) ([]T, []splittest.Bad, error) {
	return splittest.ReadAll(in, splittest.Cut("dir/f", []byte(text), cuts...)...)
}

type tally struct {
	Count uint64
	Mean  float64
	Tags  []string
	Best  *int32
}

func TestOutputIsInputHoweverItIsCut(t *testing.T) {
	type pair = mapreduce.Pair[string, tally]
	for name, f := range bothFormats[pair]() {
		t.Run(name, func(t *testing.T) {
			seeded.Check(t, func(t *rapid.T) {
				want := rapid.SliceOfN(rapid.Make[pair](), 0, 3).Draw(t, "pairs")
				file, err := splittest.WriteAll(f, want...)
				require.NoError(t, err)
				step := 1 + len(file)/16
				for cut := rapid.IntRange(0, step-1).Draw(t, "first cut"); cut <= len(file); cut += step {
					got, bad, err := readText(f, string(file), cut)
					require.NoError(t, err)
					require.Empty(t, bad)
					require.True(t, cmp.Equal(want, got, cmpopts.EquateEmpty()), "cut at %d: %v", cut, got)
				}
			})
		})
	}
}

func TestPairReadsBackAsAStruct(t *testing.T) {
	type plain struct {
		Mean float64
		Key  string
	}
	for name, out := range bothFormats[mapreduce.Pair[string, tally]]() {
		file, err := splittest.WriteAll(out, mapreduce.Pair[string, tally]{Key: "a", Value: tally{Mean: 1.5}})
		require.NoError(t, err)
		got, _, err := readText(bothFormats[plain]()[name], string(file))
		require.NoError(t, err)
		assert.Equal(t, []plain{{1.5, "a"}}, got, name)
	}
	for name, f := range bothFormats[mapreduce.Pair[mapreduce.None, mapreduce.None]]() {
		file, err := splittest.WriteAll(f, make([]mapreduce.Pair[mapreduce.None, mapreduce.None], 3)...)
		require.NoError(t, err)
		got, _, err := readText(f, string(file))
		require.NoError(t, err)
		assert.Len(t, got, 3, name)
	}
}

func TestJSONLinesAsFilesAreSaved(t *testing.T) {
	type row struct{ N int }
	const text = "\ufeff{\"n\":1}\r\n\r\n \t\n{\"n\":\"x\"}\n\ufeff {\"N\":2}\r{\"n\":3}"
	for a := range len(text) {
		for b := a; b <= len(text); b++ {
			got, bad, err := readText(format.JSONLines[row](), text, a, b)
			require.NoError(t, err)
			require.Equal(t, []row{{1}, {2}, {3}}, got)
			require.Len(t, bad, 1)
			require.Equal(t, `line 4 {"n":"x"}`, bad[0].Place+" "+bad[0].Text)
			require.ErrorContains(t, bad[0].Err, "column 6: field N: want a whole number")
		}
	}
}

func refusedByBoth[T any](t *testing.T, want string) {
	t.Helper()
	for name, f := range bothFormats[T]() {
		assert.ErrorContains(t, f.Check(), "format."+name+": ")
		assert.ErrorContains(t, f.Check(), want)
		_, _, err := readText(f, "")
		assert.Equal(t, f.Check(), err)
		_, err = f.Create(io.Discard)
		assert.Equal(t, f.Check(), err)
	}
}

type readOnly string

func (r *readOnly) UnmarshalText(b []byte) error {
	*r = readOnly(b)
	return nil
}

func TestCheck(t *testing.T) {
	type secret struct{ Shown, hidden int }
	type endless []endless
	refusedByBoth[mapreduce.Pair[int, []secret]](t, fmt.Sprintf("%T: the unexported field hidden would be lost", secret{hidden: 1}))
	refusedByBoth[struct{ C chan int }](t, ".C: chan int is not supported")
	refusedByBoth[struct{ P **int }](t, "not supported")
	refusedByBoth[map[float64]int](t, "the keys of map[float64]int")
	refusedByBoth[mapreduce.Pair[tally, tally]](t, "both named")
	assert.ErrorContains(t, format.Avro[struct{ A any }]().Check(), "has no Avro schema")
	assert.ErrorContains(t, format.Avro[endless]().Check(), "nested deeper")
	assert.ErrorContains(t, format.Avro[struct {
		N int `avro:",default=x"`
	}]().Check(), `the default: "x" does not fit`)
	assert.ErrorContains(t, format.Avro[struct {
		N int `avro:",defualt=1"`
	}]().Check(), "unknown tag option")
	assert.ErrorContains(t, format.Avro[struct {
		N int `avro:"a-b"`
	}]().Check(), "a-b")
	for _, f := range bothFormats[readOnly]() {
		assert.NoError(t, f.Check())
		_, err := f.Create(io.Discard)
		assert.ErrorContains(t, err, "has UnmarshalText but not MarshalText")
	}
}

// streamed is a whole file that is read from r.
type streamed struct{ r io.Reader }

func (streamed) Name() string                    { return "f" }
func (streamed) Bounds() (start, end int64)      { return 0, math.MaxInt64 }
func (s streamed) Open(int64) (io.Reader, error) { return s.r, nil }

// smallDisk is full after so many bytes.
type smallDisk int

var errDisk = errors.New("disk trouble")

func (d *smallDisk) Write(b []byte) (int, error) {
	if *d -= smallDisk(len(b)); *d < 0 {
		return 0, errDisk
	}
	return len(b), nil
}

func TestIOErrorsAreNotLost(t *testing.T) {
	for name, f := range bothFormats[tally]() {
		file, err := splittest.WriteAll(f, tally{}, tally{})
		require.NoError(t, err)
		for size := range len(file) + 1 {
			r := io.MultiReader(iotest.OneByteReader(strings.NewReader(string(file[:size]))), iotest.ErrReader(errDisk))
			_, bad, err := splittest.ReadAll(f, streamed{r})
			require.ErrorIs(t, err, errDisk, "%s after %d bytes", name, size)
			require.Empty(t, bad)
		}
		w, err := f.Create(new(smallDisk(len(file) - 1)))
		require.NoError(t, err)
		assert.ErrorIs(t, errors.Join(w.Write(&tally{}), w.Write(&tally{}), w.Close()), errDisk, name)
	}
	_, _, err := splittest.ReadAll(format.WholeFile(), streamed{iotest.ErrReader(errDisk)})
	assert.ErrorIs(t, err, errDisk)
}

type endlessLine struct{}

func (endlessLine) Read(b []byte) (int, error) { return len(b), nil }

func TestRecordLimit(t *testing.T) {
	_, _, err := splittest.ReadAll(format.WholeFile(), streamed{endlessLine{}})
	assert.ErrorIs(t, err, record.ErrTooLarge)
	_, _, err = splittest.ReadAll(format.JSONLines[string](), streamed{endlessLine{}})
	assert.ErrorIs(t, err, record.ErrTooLarge)
	_, err = splittest.WriteAll(format.JSONLines[string](), strings.Repeat("x", record.MaxSize))
	assert.ErrorIs(t, err, record.ErrTooLarge)
}

func TestWholeFile(t *testing.T) {
	for _, text := range []string{"", "\ufeffa\r\n\xe9"} {
		got, _, err := readText(format.WholeFile(), text, 2)
		require.NoError(t, err)
		assert.Equal(t, []format.File{{Name: "dir/f", Text: text}}, got)
	}
}

func TestLines(t *testing.T) {
	const text = "\ufeff1\r\nx\n\n4"
	for cut := range len(text) {
		got, bad, err := readText(format.Lines(strconv.Atoi), text, cut)
		require.NoError(t, err)
		require.Equal(t, []int{1, 4}, got)
		require.Len(t, bad, 2)
		require.Equal(t, "line 2 x", bad[0].Place+" "+bad[0].Text)
		require.ErrorIs(t, bad[0].Err, strconv.ErrSyntax)
	}

	got, bad, err := readText(format.Lines(func(line string) (n int, err error) {
		_, err = fmt.Sscan(line, &n) // io.EOF for a blank line
		return n, err
	}), "1\n\n3\n")
	require.NoError(t, err)
	assert.Equal(t, []int{1, 3}, got)
	assert.Len(t, bad, 1)

	_, _, err = readText(format.Lines[int](nil), "1")
	assert.ErrorContains(t, err, "the parse function is nil")
}

func TestAvroFilesJoinedEndToEndAreRefused(t *testing.T) {
	type row struct{ N int }
	file, err := splittest.WriteAll(format.Avro[row](), row{1})
	require.NoError(t, err)
	_, _, err = readText(format.Avro[row](), string(file)+string(file))
	assert.ErrorContains(t, err, "another Avro file starts here")
}
