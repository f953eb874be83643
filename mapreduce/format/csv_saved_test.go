package format_test

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce/format"
)

type csvRating struct {
	MovieID   int
	Title     string
	Rating    float64
	Timestamp int64
}

func csvRatings(n int) []csvRating {
	titles := []string{"Harbour Lights (1995)", "Long Road, The (2001)", `"Été" à Lyon; 2 | 3 (1962) `, "Two\nLines (2006–2007)"}
	all := make([]csvRating, n)
	for i := range all {
		all[i] = csvRating{1 + i*7919%190_000, titles[i*i/3%len(titles)], float64(1+i*i%10) / 2, 964982703 + 977*int64(i)}
	}
	return all
}

// csvSave writes ratings with nothing of the library, after edit has had each row.
func csvSave(ratings []csvRating, sep, eol string, edit func(row []string) []string) string {
	rows := [][]string{{"movieId", "title", "rating", "timestamp"}}
	for _, r := range ratings {
		rows = append(rows, []string{fmt.Sprint(r.MovieID), r.Title, fmt.Sprintf("%.1f", r.Rating), fmt.Sprint(r.Timestamp)})
	}
	var b strings.Builder
	for _, row := range rows {
		if strings.ContainsAny(row[1], "\",\n") {
			row[1] = `"` + strings.ReplaceAll(row[1], `"`, `""`) + `"`
		}
		if edit != nil {
			row = edit(row)
		}
		b.WriteString(strings.Join(row, sep) + eol)
	}
	return b.String()
}

func csvQuoteAll(row []string) []string {
	for i, cell := range row {
		if cell[0] != '"' {
			row[i] = `"` + cell + `"`
		}
	}
	return row
}

func TestCSVSavedInEveryWay(t *testing.T) {
	want := csvRatings(300)
	clean := csvSave(want, ",", "\n", nil)
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(csvSave(want, "\t", "\r\n", nil))
		require.NoError(t, err)
		return text
	}
	thousands := regexp.MustCompile(`^(\d+)(\d{3})$`)
	german := func(row []string) []string {
		row[0], row[2] = thousands.ReplaceAllString(row[0], "$1.$2"), strings.ReplaceAll(row[2], ".", ",")
		return row
	}
	check := func(name, text string, options ...format.CSVOption) {
		cuts := splittest.Cut("f", []byte(text), 1, 30, len(text)/3, len(text)/2, len(text)-1)
		got, bad, err := splittest.ReadAll(format.CSV[csvRating](options...), cuts...)
		assert.NoError(t, err, name)
		assert.Empty(t, bad, name)
		assert.Equal(t, want, got, name)
	}
	for name, text := range map[string]string{
		"clean":              clean,
		"BOM":                "\ufeff" + clean,
		"no final break":     strings.TrimSuffix(clean, "\n"),
		"title":              "Ratings, all of them\nExported:,today\n,,,\n" + clean,
		"capitals":           "MOVIE_ID,Title ,RATING,Time stamp" + clean[strings.Index(clean, "\n"):],
		"CRLF":               csvSave(want, ",", "\r\n", nil),
		"CR":                 csvSave(want, ",", "\r", nil),
		"tabs":               csvSave(want, "\t", "\n", nil),
		"bars":               csvSave(want, "|", "\n", nil),
		"German":             csvSave(want, ";", "\r\n", german),
		"sep line":           "sep=;\r\n" + csvSave(want, ";", "\r\n", nil),
		"spaces":             csvSave(want, " , ", " \n ", nil),
		"blank rows":         csvSave(want, ",", "\n\n,,,\n", nil),
		"trailing separator": csvSave(want, ",", ",\n", nil),
		"all quoted":         csvSave(want, ",", "\n", csvQuoteAll),
		"extra column":       csvSave(want, ",", "\n", func(row []string) []string { return slices.Insert(row, 1, `"a,b"`) }),
		"reversed":           csvSave(want, ",", "\n", func(row []string) []string { slices.Reverse(row); return row }),
		"UTF-16LE":           utf16(unicode.LittleEndian),
		"UTF-16BE":           utf16(unicode.BigEndian),
	} {
		check(name, text)
	}
	_, bare, _ := strings.Cut(csvSave(want, "::", "\n", nil), "\n")
	check("no header", bare, format.NoHeader(), format.Separator("::"))
}

func TestCSVDoesNotAllocatePerRow(t *testing.T) {
	type row struct {
		ID    int
		Name  string
		Score float64
		Day   time.Time
		OK    bool
	}
	const rows = 500
	text := "id,name,score,day,ok\n" + strings.Repeat("1,a,2.5,2020-03-04,yes\n-1, \"b,\nc\", 0.12345678901234567,\"Mar 4, 2020\",0\n", rows)
	r, err := format.CSV[row]().Open(splittest.Cut("f", []byte(text))[0])
	require.NoError(t, err)
	w, err := format.CSV[row]().Create(io.Discard)
	require.NoError(t, err)
	var rec row
	assert.Zero(t, testing.AllocsPerRun(rows-1, func() {
		for range 2 {
			if r.Read(&rec) != nil || w.Write(&rec) != nil {
				t.Fatal("a row failed")
			}
		}
	}))
}

func csvBenchmarkRead[T any](text string) func(*testing.B) {
	return func(b *testing.B) {
		data, rows := []byte(text), 0
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			r, err := format.CSV[T]().Open(splittest.Cut("f", data)[0])
			for rec := new(T); err == nil; err = r.Read(rec) {
				rows++
			}
			require.ErrorIs(b, err, io.EOF)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(rows), "ns/row")
	}
}

func BenchmarkCSV(b *testing.B) {
	ratings := csvRatings(1_000_000)
	b.Run("read numbers", csvBenchmarkRead[struct {
		MovieID int
		Rating  float64
	}](csvSave(ratings, ",", "\n", func(row []string) []string { row[1] = "user"; return row })))
	b.Run("read titles", csvBenchmarkRead[csvRating](csvSave(ratings, ",", "\n", nil)))
	b.Run("read all quoted", csvBenchmarkRead[csvRating](csvSave(ratings, ",", "\n", csvQuoteAll)))
	b.Run("write titles", func(b *testing.B) {
		w, err := format.CSV[csvRating]().Create(io.Discard)
		for i := 0; b.Loop() && err == nil; i++ {
			err = w.Write(&ratings[i%len(ratings)])
		}
		require.NoError(b, err)
	})
}
