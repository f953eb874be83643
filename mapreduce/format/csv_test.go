package format_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

type csvItem struct {
	Name  string
	Price float64 `csv:"unit price"`
}

// csvOutcome lists the records and then the errors of a file, having checked that
// no cut changes them.
func csvOutcome[T any](t *testing.T, text string, options ...format.CSVOption) []string {
	t.Helper()
	return csvOutcomeAt[T](t, "f", text, options...)
}

func csvOutcomeAt[T any](t *testing.T, path, text string, options ...format.CSVOption) []string {
	t.Helper()
	read := func(offset int) (all []string) {
		records, bad, err := splittest.ReadAll(format.CSV[T](options...), splittest.Cut(path, []byte(text), offset)...)
		for _, r := range records {
			all = append(all, fmt.Sprint(r))
		}
		for _, b := range bad {
			all = append(all, fmt.Sprintf("bad %s [%s] %v", b.Place, b.Text, b.Err))
		}
		if err != nil {
			all = append(all, err.Error())
		}
		return all
	}
	want := read(0)
	for offset := range len(text) + 1 {
		require.Equal(t, want, read(offset), "cut at %d", offset)
	}
	return want
}

func TestCSVReads(t *testing.T) {
	const header = "name,unit price\n"
	with := func(o ...format.CSVOption) []format.CSVOption { return o }
	for name, c := range map[string]struct {
		text, want string
		options    []format.CSVOption
	}{
		"empty file":                  {text: ""},
		"only a header":               {text: "name,unit price"},
		"any order and case":          {text: "x, Unit_Price ,\"NAME\"\n1,2,a", want: "{a 2}"},
		"the exact name wins":         {text: "name,Name,unit price\na,b,2", want: "{b 2}"},
		"title":                       {text: "\"Prices, 2020\nname\n\n" + header + "a,2", want: "{a 2}"},
		"sep line":                    {text: "sep=^\nname^unit price\na,b^2", want: "{a,b 2}"},
		"blank rows":                  {text: header + "\n,\n , ,,\n \t\na,2\n\n", want: "{a 2}"},
		"files joined":                {text: header + "a,1\n" + header + "b,2\n\ufeff" + header + "c,3", want: "{a 1}\n{b 2}\n{c 3}"},
		"joined, in another spelling": {text: header + "a,1\n\ufeff\"NAME\",Unit_Price\nb,2", want: "{a 1}\n{b 2}"},
		"joined, in another order":    {text: header + "a,1\nunit price,name\n2,3", want: "{a 1}\nline 3: the row is a header with its columns in other places, as in files that were joined: give them as separate files"},
		"spaces":                      {text: header + " a b ,\t2\n \" c \" , \" 3\"", want: "{a b 2}\n{ c  3}"},
		"line break in quotes":        {text: header + "\"a\r\n1,\"\"b\",2\r\nc,x", want: "{a\r\n1,\"b 2}\nbad line 4 [c,x] column \"unit price\": \"x\": not a number"},
		"inch mark":                   {text: header + "5\" nail,2\n6\" nail,3", want: "{5\" nail 2}\n{6\" nail 3}"},
		"others' apostrophes":         {text: header + "'=1,2\n=1,3", want: "{'=1 2}\n{=1 3}"},
		"unquoted TSV":                {text: "name\tunit price\n\"Weird Al\" live\t2", want: "{\"Weird Al\" live 2}"},

		"semicolons":                {text: "name;unit price\na;1,234\nb;4,5", want: "{a 1.234}\n{b 4.5}"},
		"a later row decides":       {text: "name;unit price\na;1.234\nb;4,5", want: "{a 1234}\n{b 4.5}"},
		"thousands between commas":  {text: header + "a,\"1,234\"\nb,4.5", want: "{a 1234}\n{b 4.5}"},
		"the option decides":        {text: header + "a,\"1,234\"", options: with(format.Decimal(',')), want: "{a 1.234}"},
		"one comma does not decide": {text: header + "a,1.234\nb,\"4,5\"", want: "{b 4.5}\nbad line 2 [a,1.234] column \"unit price\": \"1.234\": ambiguous: '.' may be a decimal mark or group thousands; say which with format.Decimal"},
		"nothing decides":           {text: header + "a,\"1,234\"", want: "bad line 2 [a,\"1,234\"] column \"unit price\": \"1,234\": ambiguous: ',' may be a decimal mark or group thousands; say which with format.Decimal"},

		"no header":          {text: "\ufeffa::2::x\nb:c::3::y", options: with(format.NoHeader(), format.Separator("::")), want: "{a 2}\n{b:c 3}"},
		"no header, bars":    {text: "a|2", options: with(format.NoHeader()), want: "{a 2}"},
		"no header, too few": {text: "a\nb,2\nc,3,4\nd,x", options: with(format.NoHeader()), want: "{b 2}\n{c 3}\nbad line 1 [a] the row has 1 cell, not 2, when split at \",\"\nbad line 4 [d,x] column 2 (unit price): \"x\": not a number"},

		"empty number":   {text: header + "a,\nb,2", want: "{b 2}\nbad line 2 [a,] column \"unit price\": \"\": empty; make the field a pointer if it may be missing"},
		"unclosed quote": {text: header + "a,1\n\"b,2\nc,3\n", want: "{a 1}\nline 3: a quote is never closed; if quotes are only text, use format.NoQuotes()"},
		"missing column": {text: "title\nname;cost\na;2", want: `line 2: the header has no column "unit price", only "name", "cost"`},
		"missing header": {text: "a,2", want: `no header: no line among the first 100, within 256 KiB, names the columns "Name", "unit price"; for a file without a header use format.NoHeader`},
		"column twice":   {text: "name,unit price,name\na,2,b", want: `columns 1 and 3 of the header are both named "Name"`},
		"a spreadsheet":  {text: "PK\x03\x04\x14", want: "this is zip or spreadsheet data, not text: unpack it, or save it as CSV"},
		"sorted header":  {text: "a,2\n" + header + "z,3", want: "line 2 is the header, but there is a record above it; move the header to the top"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, strings.Join(csvOutcome[csvItem](t, c.text, c.options...), "\n"))
		})
	}
}

// With only text to read, a repeated header would pass for a record.
func TestCSVOfTextWithARepeatedHeader(t *testing.T) {
	rows := strings.Repeat("z,z\n", 40) // enough for the fast path
	for name, c := range map[string]struct{ text, want string }{
		"is ambiguous":         {"a,city\nx,y\na,city\n", "{x}\nbad line 3 [a,city] the row repeats the header, as in files that were joined: remove it, or if it is data, quote it differently"},
		"after a BOM":          {"a,city\nx,y\n\ufeffa,city\r\n", "{x}"},
		"in another spelling":  {"a,city\n\"a\",city\na,city2\n", "{a}\n{a}"},
		"titles of one letter": {"a,b\na,b\n", "{a}"},
	} {
		t.Run(name, func(t *testing.T) {
			got := slices.DeleteFunc(csvOutcome[struct{ A string }](t, c.text+rows), func(s string) bool { return s == "{z}" })
			assert.Equal(t, c.want, strings.Join(got, "\n"))
		})
	}
}

func TestCSVOneTitleIsNoHeader(t *testing.T) {
	assert.Equal(t, []string{`bad line 2 [x,count] column "count": "count": not a number`, `bad line 3 [count,x] column "count": "x": not a number`},
		csvOutcome[struct{ Count int }](t, "word,count\nx,count\ncount,x\nword,count\n"))
}

func TestCSVDateOrder(t *testing.T) {
	type row struct{ Day time.Time }
	const april3, march4 = "{2020-04-03 00:00:00 +0000 UTC}", "{2020-03-04 00:00:00 +0000 UTC}"
	assert.Equal(t, april3, csvOutcome[row](t, "day\n03/04/2020\n13/04/2020")[0])
	assert.Equal(t, march4, csvOutcome[row](t, "day\n03/04/2020\n04/13/2020")[0])
	assert.Equal(t, march4, csvOutcome[row](t, "day\n03/04/2020", format.DateLayout("01/02/2006"))[0])
	assert.Contains(t, csvOutcome[row](t, "day\n03/04/2020")[0], "ambiguous")
	assert.Contains(t, csvOutcome[row](t, "day\n03/04/2020\n04/13/2020\n13/04/2020")[2], "ambiguous")

	// A clue counts anywhere in the head, and past it for no split.
	for rows, wantBad := range map[int]int{1000: 0, 25_000: 25_000} {
		data := []byte("day\n" + strings.Repeat("03/04/2020\n", rows) + "13/04/2020\n")
		_, bad, err := splittest.ReadAll(format.CSV[row](), splittest.Cut("f", data, len(data)-100)...)
		require.NoError(t, err)
		assert.Equal(t, wantBad, len(bad))
	}
}

func TestCSVRandomTablesAtEveryCut(t *testing.T) {
	type row struct {
		ID   int
		A, B string
	}
	// encoding/csv leaves trailing spaces unquoted, and so they count as padding.
	text := rapid.Map(rapid.StringMatching(`[a1=',;|" \t\n]{0,6}`), func(s string) string { return strings.TrimRight(s, " \t") })
	seeded.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "sep"), rapid.Bool().Draw(t, "crlf")
		table, want := [][]string{{"a", "extra", "id", "b"}}, []row(nil)
		for id := range rapid.IntRange(0, 8).Draw(t, "rows") {
			r := row{id, text.Draw(t, "a"), text.Draw(t, "b")}
			if table = append(table, []string{r.A, text.Draw(t, "extra"), fmt.Sprint(id), r.B}); w.UseCRLF {
				r.A, r.B = strings.ReplaceAll(r.A, "\n", "\r\n"), strings.ReplaceAll(r.B, "\n", "\r\n")
			}
			want = append(want, r)
		}
		require.NoError(t, w.WriteAll(table))
		if _, _, err := splittest.ReadAll(format.CSV[row](), splittest.Cut("f", file.Bytes())...); strings.Contains(fmt.Sprint(err), "ambiguous: a quote joins") {
			t.Skip("each line of a quoted cell happens to have as many separators as a row")
		}
		check := func(offsets ...int) {
			got, bad, err := splittest.ReadAll(format.CSV[row](), splittest.Cut("f", file.Bytes(), offsets...)...)
			require.NoError(t, err)
			require.Empty(t, bad)
			require.Equal(t, want, got, "cut at %v", offsets)
		}
		var every []int
		for offset := range file.Len() + 1 {
			check(offset)
			every = append(every, offset)
		}
		check(every...)
	})
}

type csvEndless struct {
	start string
	fill  string
	read  int
}

func (*csvEndless) Name() string               { return "f" }
func (*csvEndless) Bounds() (start, end int64) { return 0, 1 << 62 }
func (e *csvEndless) Open(int64) (io.Reader, error) {
	return io.MultiReader(strings.NewReader(e.start), e), nil
}

func (e *csvEndless) Read(p []byte) (int, error) {
	n := copy(p, e.fill)
	e.read += n
	return n, nil
}

func TestCSVLimits(t *testing.T) {
	for _, c := range []struct {
		fill, want string
		most       int
	}{
		{"a,1\n", "line 2: a quote is still open after 8 MiB", 20 << 20},
		{"aaaa", "line 2: the record is longer than the limit of 64 MiB", 70 << 20},
	} {
		file := &csvEndless{start: "name,unit price\n\"", fill: strings.Repeat(c.fill, 1<<14)}
		_, _, err := splittest.ReadAll(format.CSV[csvItem](), file)
		assert.ErrorContains(t, err, c.want)
		assert.Less(t, file.read, c.most)
	}

	// The longest row with line breaks, which looks like many rows from inside.
	item := csvItem{Name: strings.Repeat(strings.Repeat("a", 1021)+",1\n", 8<<10)[len(`"",0`):]}
	data, err := splittest.WriteAll(format.CSV[csvItem](), item)
	require.NoError(t, err)
	got, _, err := splittest.ReadAll(format.CSV[csvItem](), splittest.Cut("f", data, 4<<20, len(data)-10)...)
	require.NoError(t, err)
	assert.True(t, len(got) == 1 && got[0] == item)
	item.Name += "a"
	_, err = splittest.WriteAll(format.CSV[csvItem](), item)
	assert.ErrorContains(t, err, "limit of 8 MiB")
}

func TestCSVCheck(t *testing.T) {
	assert.NoError(t, format.TSV[mapreduce.Pair[string, mapreduce.None]]().Check())
	for want, err := range map[string]error{
		"int is not a struct":                    format.CSV[int]().Check(),
		"no exported field":                      format.CSV[struct{}]().Check(),
		".C: a cell cannot hold the type func()": format.CSV[struct{ C func() }]().Check(),
		"the unexported field b":                 format.CSV[struct{ A, b int }]().Check(),
		"from 1 to 8 bytes":                      format.CSV[csvItem](format.Separator("")).Check(),
		"must not hold":                          format.CSV[csvItem](format.Separator(`"`)).Check(),
		"is not known":                           format.CSV[csvItem](format.Encoding("klingon")).Check(),
		"the escape must be":                     format.CSV[csvItem](format.Escape('n')).Check(),
		"Comment or Null":                        format.CSV[csvItem](format.Null("a,b")).Check(),
		"a footer cannot":                        format.CSV[csvItem](format.Footer(-1)).Check(),
		"the decimal mark must be":               format.CSV[csvItem](format.Decimal('x')).Check(),
	} {
		assert.ErrorContains(t, err, want)
	}
}
