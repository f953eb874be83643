package format_test

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// csvTrip returns the file of the records, having checked that it reads back.
func csvTrip[T any](t require.TestingT, f format.Format[T], records ...T) string {
	data, err := splittest.WriteAll(f, records...)
	require.NoError(t, err)
	got, bad, err := splittest.ReadAll(f, splittest.Cut("f", data, len(data)/2)...)
	require.NoError(t, err, "%q", data)
	require.Empty(t, bad, "%q", data)
	same := cmp.Options{
		cmp.Comparer(func(a, b float64) bool {
			return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
		}),
		cmp.Comparer(func(a, b netip.Addr) bool { return a == b }),
	}
	require.Empty(t, cmp.Diff(records, got, same), "%q", data)
	return string(data)
}

func TestCSVWrites(t *testing.T) {
	type (
		pair = mapreduce.Pair[string, int]
		note struct{ Text *string }
		odd  struct {
			A string `csv:"a;b"`
			C string
		}
	)
	assert.Equal(t, "key,value\n", csvTrip(t, format.CSV[pair]()))
	assert.Equal(t, "key\tvalue\n\" a\"\t-1\n\t0\n", csvTrip(t, format.TSV[pair](), pair{Key: " a", Value: -1}, pair{}))
	assert.Equal(t, "key,value\n\"key\",value\n", csvTrip(t, format.CSV[mapreduce.Pair[string, string]](), mapreduce.Pair[string, string]{Key: "key", Value: "value"}))
	assert.Equal(t, "\"a;b\",C\n \"a;b\",C\n", csvTrip(t, format.CSV[odd](), odd{"a;b", "C"}))
	assert.Equal(t, "Text\n\"\"\n'\u2060\n", csvTrip(t, format.CSV[note](), note{new("")}, note{}))
	assert.Equal(t, "a;1.2340\n", csvTrip(t, format.CSV[csvItem](format.NoHeader(), format.Separator(";")), csvItem{"a", 1.234}))
	assert.Equal(t, "a,\"-1,5\"\n", csvTrip(t, format.CSV[csvItem](format.NoHeader(), format.Decimal(',')), csvItem{"a", -1.5}))
}

func TestCSVTextStaysTextInASpreadsheet(t *testing.T) {
	const guard = "'\u2060"
	type row struct{ Text string }
	for text, want := range map[string]string{
		"=1+1": guard + "=1+1", "+cmd|' /C calc'!A0": guard + "+cmd|' /C calc'!A0", "-2+A3": guard + "-2+A3", "@SUM(A1)": guard + "@SUM(A1)",
		"\t=1": `"` + guard + "\t=1\"", "=A(1,2)": `"` + guard + `=A(1,2)"`, "a;=1": `"a;=1"`, guard + "x": guard + guard + "x",
		"-1.5": "-1.5", "+44 (20) 7946-0000": "+44 (20) 7946-0000", "-": "-", "a=b": "a=b", "'=1": "'=1",
	} {
		assert.Equal(t, want+"\n", csvTrip(t, format.CSV[row](format.NoHeader()), row{text}))
	}
	assert.Equal(t, "Text\n=1\n", csvTrip(t, format.CSV[row](format.NoFormulaGuard()), row{"=1"}))
}

type csvEverything struct {
	Text   string `csv:"=a, \"b\""`
	Maybe  *string
	Bytes  []byte
	Small  int8
	Count  *uint64
	Float  float64
	OK     bool
	Time   time.Time
	Wait   time.Duration
	List   []string
	Map    map[string]int
	Nested *struct{ A, B int }
	Addr   netip.Addr
}

var csvOptions = [][]format.CSVOption{
	nil, {format.NoHeader()}, {format.Separator(";")}, {format.Separator("\t"), format.NoFormulaGuard()}, {format.Decimal(',')},
	{format.Separator("::"), format.NoHeader()}, {format.Separator(" ")}, {format.Separator(", "), format.Decimal(',')},
	{format.Escape('\\'), format.Comment("#")}, {format.Null("NULL"), format.KeepSpaces()}, {format.Null("1"), format.Encoding("utf-16le")},
	{format.Separator("\t"), format.NoQuotes(), format.Escape('\\'), format.Null(`\N`), format.KeepSpaces()},
	{format.Separator("::"), format.NoQuotes(), format.Escape('\\'), format.Null(`\N`)},
}

func TestCSVReadsBackEverything(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", " ", "\t", "\r", "\n", `"`, ",", ";", ":", "=", "-", "'", "'\u2060", "\ufeff", "sep=", "Obj\x01", "NULL", `\ufffd`, `\`, `\N`, "#"})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 4), func(s []string) string { return strings.Join(s, "") })
	record := rapid.Custom(func(t *rapid.T) (r csvEverything) {
		r.Text, r.Maybe = text.Draw(t, "text"), rapid.Ptr(text, true).Draw(t, "maybe")
		if rapid.Bool().Draw(t, "sparse") {
			return r
		}
		r.Bytes, r.Small = append([]byte{}, text.Draw(t, "bytes")...), rapid.Int8().Draw(t, "small")
		r.Count, r.OK = rapid.Ptr(rapid.Uint64(), true).Draw(t, "count"), rapid.Bool().Draw(t, "ok")
		r.Float = rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{1.234, math.NaN(), math.Inf(1), math.Inf(-1)})).Draw(t, "float")
		r.Time = time.Unix(0, rapid.Int64().Draw(t, "time")).In(time.FixedZone("", 30*rapid.IntRange(-1000, 1000).Draw(t, "zone")))
		r.Wait, r.List = time.Duration(rapid.Int64().Draw(t, "wait")), append([]string{}, rapid.SliceOf(text).Draw(t, "list")...)
		r.Map, r.Nested, r.Addr = rapid.MapOf(text, rapid.Int()).Draw(t, "map"), &struct{ A, B int }{1, 2}, netip.IPv6Loopback()
		return r
	})
	seeded.Check(t, func(t *rapid.T) {
		options := rapid.SampledFrom(csvOptions).Draw(t, "options")
		csvTrip(t, format.CSV[csvEverything](options...), rapid.SliceOfN(record, 1, 5).Draw(t, "records")...)
	})
}

func TestAFirstCellThatStartsLikeACommentReadsBack(t *testing.T) {
	for _, options := range csvOptions {
		csvTrip(t, format.CSV[csvEverything](options...), csvEverything{Text: "#"}, csvEverything{Text: "# a"})
	}
}

func FuzzCSVReadsBack(f *testing.F) {
	f.Add("", "", 0.0, uint8(0xf0))
	f.Add("sep=", "=\"1\"\r\n", 1.234, uint8(1))
	f.Add("\xff\xfe", " '\u2060", -1e21, uint8(5))
	f.Fuzz(func(t *testing.T, a, b string, x float64, flags uint8) {
		type row struct {
			A *string
			B string
			X *float64
		}
		r := row{&a, b, &x}
		if flags&0x10 != 0 {
			r.A = nil
		}
		if flags&0x20 != 0 {
			r.X = nil
		}
		options := csvOptions[int(flags&15)%len(csvOptions)]
		file := csvTrip(t, format.CSV[row](append(slices.Clip(options), format.Encoding("bytes"))...), r, row{B: a}, r)
		if options == nil {
			rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
			require.NoError(t, err)
			require.Len(t, rows, 4)
		}
	})
}

func csvWriteError[T any](records ...T) error {
	_, err := splittest.WriteAll(format.CSV[T](), records...)
	return err
}

func TestCSVRefusesToLoseData(t *testing.T) {
	type hidden struct{ A, b int }
	for want, err := range map[string]error{
		"the unexported field b would be lost": csvWriteError(hidden{b: 1}),
		"unexported field b would be lost":     csvWriteError[struct{ List []hidden }](),
		"cannot be read back":                  csvWriteError[struct{ List []any }](),
		`format.Encoding("bytes") writes`:      csvWriteError(struct{ A string }{"K\xf6ln"}),
		"not valid UTF-8":                      csvWriteError(struct{ List []string }{[]string{"\xff"}}),
		"year is outside the range":            csvWriteError(struct{ T time.Time }{time.Unix(1<<40, 0)}),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestCSVWriteErrorReachesClose(t *testing.T) {
	r, pipe := io.Pipe()
	require.NoError(t, r.CloseWithError(bytes.ErrTooLarge))
	w, err := format.CSV[csvItem]().Create(pipe)
	require.NoError(t, err)
	require.NoError(t, w.Write(&csvItem{}))
	assert.ErrorIs(t, w.Close(), bytes.ErrTooLarge)
}
