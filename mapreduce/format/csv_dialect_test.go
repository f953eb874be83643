package format_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

type csvWith = []format.CSVOption

func TestCSVReadsExports(t *testing.T) {
	type row struct {
		ID   int
		Note *string
		Cost *float64
	}
	all := []row{{1, new(`say "hi", C:\tmp`), new(1.5)}, {2, new("two\nlines\tKöln"), nil}, {3, nil, new(2.0)}, {4, new(""), nil}, {5, new("Padded  "), nil}}
	dump := csvWith{format.NoHeader(), format.NoQuotes(), format.Escape('\\'), format.Null(`\N`), format.KeepSpaces()}
	const plain = "id,note,cost\n1,\"say \"\"hi\"\", C:\\tmp\",1.5\n2,\"two\nlines\tKöln\",\n3,,2\n4,\"\",\n5,Padded  ,\n"
	for name, c := range map[string]struct {
		format format.Format[row]
		text   string
		want   []row
		writes bool // whether the format writes the same bytes
	}{
		"PostgreSQL, text":              {format.TSV[row](dump...), "1\tsay \"hi\", C:\\\\tmp\t1.5\n2\ttwo\\nlines\\tKöln\t\\N\n3\t\\N\t2\n4\t\t\\N\n5\tPadded  \t\\N\n", all, true},
		"PostgreSQL, csv, and BigQuery": {format.CSV[row](format.Null(""), format.KeepSpaces()), plain, all, false},
		"MySQL":                         {format.TSV[row](dump...), "1\tsay \"hi\", C:\\\\tmp\t1.5\n2\ttwo\\\nlines\\\tKöln\t\\N\n3\t\\N\t2\n4\t\t\\N\n5\tPadded  \t\\N\n6\ta\r\\\nb\\0\t\\N\n", append(all[:5:5], row{6, new("a\r\nb\x00"), nil}), false},
		"MySQL, enclosed":               {format.CSV[row](format.NoHeader(), format.Escape('\\'), format.Null(`\N`)), "1,\"say \\\"hi\\\", C:\\\\tmp\",1.5\n2,\"two\\\nlines\tKöln\",\\N\n3,\\N,2\n4,\"\",\\N\n5,\"Padded  \",\\N\n", all, false},
		"Hive":                          {format.CSV[row](format.NoHeader(), format.Separator("\x01"), format.NoQuotes(), format.Null(`\N`), format.KeepSpaces()), "1\x01say \"hi\", C:\\tmp\x011.5\n3\x01\\N\x012\n4\x01\x01\\N\n5\x01Padded  \x01\\N\n", append(all[:1:1], all[2:]...), true},
		"Spark":                         {format.CSV[row](format.Escape('\\')), "id,note,cost\n1,\"say \\\"hi\\\", C:\\\\tmp\",1.5\n2,\"two\nlines\tKöln\",\n3,,2.0\n4,\"\",\n6,C:\\tmp,\n", append(all[:4:4], row{6, new(`C:\tmp`), nil}), false},
		"Excel":                         {format.CSV[row](format.Encoding("windows-1252")), "ID;Note;Cost\r\n1;\"say \"\"hi\"\", C:\\tmp\";1,5\r\n2;\"two\nlines\tK\xf6ln\";\r\n3;;2\r\n", all[:3], false},
	} {
		t.Run(name, func(t *testing.T) {
			for offset := range len(c.text) + 1 {
				got, bad, err := splittest.ReadAll(c.format, splittest.Cut("f", []byte(c.text), offset)...)
				require.NoError(t, err)
				require.Empty(t, bad)
				require.Equal(t, c.want, got, "cut at %d", offset)
			}
			if written := csvTrip(t, c.format, c.want...); c.writes {
				assert.Equal(t, c.text, written)
			}
		})
	}
}

func TestCSVWhereAnEmptyCellIsNull(t *testing.T) {
	type optional struct {
		N *int
		S *string
	}
	text := csvTrip(t, format.CSV[optional](format.Null("")), optional{new(1), new("")}, optional{}, optional{new(2), nil})
	assert.Equal(t, "N,S\n1,\"\"\n,\n2,\n", text)

	type required struct {
		N int
		S string
	}
	f := format.CSV[required](format.Null(""))
	assert.Equal(t, "N,S\n1,\"\"\n", csvTrip(t, f, required{1, ""}))
	const times = 100 // so that the quick path meets the rows too
	got, bad, err := splittest.ReadAll(f, splittest.Cut("f", []byte(text+strings.Repeat(text[len("N,S\n"):], times-1)))...)
	require.NoError(t, err)
	assert.Equal(t, slices.Repeat([]required{{1, ""}}, times), got)
	assert.Len(t, bad, 2*times)
}

func TestCSVDialects(t *testing.T) {
	type (
		sale struct {
			Shop string
			Qty  int
		}
		film struct {
			ID    int
			Title string
			Year  int
		}
		place struct{ Name, City string }
		net   struct {
			Gross int `csv:"Sales,omitempty"`
			Net   int `csv:"Sales, net"`
		}
		times struct {
			Short time.Time `time:"1/2/06"`
			ISO   time.Time
			Unix  time.Time `time:"unix"`
		}
	)
	sales, films := csvOutcome[sale], csvOutcome[film]
	const header, open = "Shop,Qty\n", "1\t\"Open Ended\t1990\n2\tPlain\t1991\n3\tA 12\"\t1992\n"
	for name, c := range map[string]struct {
		read    func(*testing.T, string, ...format.CSVOption) []string
		text    string
		options csvWith
		want    string // an outcome on each line, in which … stands for any text
	}{
		"a comma in a title": {csvOutcome[net], "Shop,Sales,\"Sales, net\"\nnorth,100,80", nil, "{100 80}"},

		"a quote that swallows rows": {films, open, csvWith{format.NoHeader()}, "line 1: ambiguous…format.NoQuotes()…"},
		"no quotes":                  {films, open, csvWith{format.NoHeader(), format.NoQuotes()}, "{1 \"Open Ended 1990}\n{2 Plain 1991}\n{3 A 12\" 1992}"},
		"quotes that are meant":      {films, open, csvWith{format.NoHeader(), format.Escape('"')}, "{1 Open Ended…A 12 1992}"},
		"each swallowed line counts": {sales, header + "\"a,1\nb,2\n\"c\",3\nd,4", nil, "{d 4}\nbad line 2 [\"a,1] …NoQuotes()\nbad line 3 [b,2] …\nbad line 4 [\"c\",3] …"},

		"not UTF-8":                    {sales, header + "K\xf6ln,1\nKöln,2", nil, "{Köln 2}\nbad line 2 …column \"Shop\"…format.Encoding(…"},
		"not UTF-8, and not taken":     {sales, "Shop,Qty,Note\na,1,\xf6", nil, "{a 1}"},
		"a header not in UTF-8":        {sales, "Sh\xf6p,Qty\na,1", nil, "line 1: …format.Encoding(…"},
		"the bytes are kept":           {sales, header + "K\xf6ln,1", csvWith{format.Encoding("bytes")}, "{K\xf6ln 1}"},
		"a backslash as a second byte": {sales, header + "\"\x95\\\",1", csvWith{format.Encoding("shift_jis"), format.Escape('\\')}, "{表 1}"},
		"not in the encoding":          {sales, header + "\xff,1", csvWith{format.Encoding("shift_jis")}, "bad line 2 …not shift_jis…"},
		"a BOM beats the encoding":     {sales, "\ufeff" + header + "Köln,1", csvWith{format.Encoding("latin1")}, "{Köln 1}"},

		"escapes, unannounced":    {sales, header + `"say \"hi\" now",1`, nil, `bad line 2 …format.Escape('\\')`},
		"escapes between tabs":    {sales, "Shop\tQty\n" + `"say \"hi\" now"` + "\t1", nil, `bad line 2 …format.Escape('\\')`},
		"an unknown escape":       {sales, header + `"C:\data",1`, csvWith{format.Escape('\\')}, `bad line 2 …\d is no known escape`},
		"comments":                {sales, "# \"Qty,Shop\n#Qty,Shop\n" + header + "#north,50\n# 5\" or \"\na,1\n\"#b\",2", csvWith{format.Comment("#")}, "{a 1}\n{#b 2}"},
		"a header in a comment":   {sales, "#" + header + "#--\na,1", csvWith{format.Comment("#")}, "{a 1}"},
		"a comment, unannounced":  {sales, "#" + header + "a,1", nil, `line 1: …format.Comment("#")`},
		"a comment that fits":     {sales, header + "# north,50\n#fff,2\n\"# b\",3", nil, "{#fff 2}\n{# b 3}\nbad line 2 …format.Comment(\"#\")…"},
		"no comments":             {sales, header + "# north,50", csvWith{format.Comment("")}, "{# north 50}"},
		"null for a plain string": {sales, header + "\\N,1\n\"\\N\",2", csvWith{format.Null(`\N`)}, "{\\N 2}\nbad line 2 …make the field a pointer…"},
		"a footer":                {sales, header + "a,1\nTotal,1\r\n,\n(1 \"row)\n\n", csvWith{format.Footer(2)}, "{a 1}"},
		"a footer, unannounced":   {sales, header + "a,1\n(1 rows)", nil, "{a 1}\nbad line 3 …format.Footer(1)"},

		"2,000 between semicolons": {csvOutcome[csvItem], "name;unit price\na;2,000", nil, "bad line 2 …ambiguous…format.Decimal"},
		"thousands in an integer":  {sales, header + "a,\"2,345\"\nb,2.000", nil, "{a 2345}\nbad line 3 …ambiguous…"},
		"nan":                      {csvOutcome[csvItem], "name,unit price\na,nan\nb,NaN", nil, "{b NaN}\nbad line 2 …no value…"},
		"a second header, swapped": {csvOutcome[place], "name,city\na,b\ncity,name\n" + strings.Repeat("c,d\n", 30), nil, "{a b}\nline 3: the row is a header with its columns in other places…"},

		"a separator after the header": {sales, "Shop,Qty,\na,1", nil, "{a 1}"},
		"a separator after each row":   {sales, header + "a,1,\nb,2,\nc,3", nil, "{a 1}\n{b 2}\nbad line 4 …"},
		"R's row names":                {csvOutcome[place], "\"name\",\"city\"\n\"1\",\"a\",\"b\"\n\"2\",\"c\",\"d\"", nil, "{a b}\n{c d}"},
		"R's row names, unquoted":      {sales, "Shop\tQty\nx\ta\t1\ny\tb\t2", nil, "{a 1}\n{b 2}"},
		"one cell too many":            {csvOutcome[film], "ID,Title,Year\n1,2,3,4", nil, "bad line 2 …4 cells, not 3…"},
		"longer rows":                  {sales, "a,1\nb,2,x,y", csvWith{format.NoHeader()}, "{a 1}\n{b 2}"},

		"a layout for each time": {csvOutcome[times], "short,iso,unix\n3/4/24,2024-03-05,1700000000.25\n3/4/24,2024-03-05,1700000000000", nil, "{2024-03-04 …2024-03-05 …2023-11-14 22:13:20.25 …\nbad line 3 …smaller unit?"},
	} {
		t.Run(name, func(t *testing.T) {
			got, want := c.read(t, c.text, c.options...), strings.Split(c.want, "\n")
			require.Len(t, got, len(want), "%q", got)
			for i, want := range want {
				pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(want, "\ufffd")), "…", ".*")
				assert.Regexp(t, "(?s)^"+pattern+"$", got[i])
			}
		})
	}
}

func TestCSVBlankRowsAreKeptOrCounted(t *testing.T) {
	type score struct{ Score *int }
	for _, c := range []struct {
		text   string
		want   []score
		blanks int64
	}{
		{"Score\n1\n\n\n4", []score{{new(1)}, {}, {}, {new(4)}}, 0},
		{"Score,Name\n1,a\n\n,\n4,b", []score{{new(1)}, {new(4)}}, 2},
	} {
		r, err := format.CSV[score]().Open(splittest.Cut("f", []byte(c.text))[0])
		require.NoError(t, err)
		var got []score
		for rec := (score{}); r.Read(&rec) == nil; {
			got = append(got, rec)
		}
		assert.Equal(t, c.want, got)
		assert.Equal(t, c.blanks, r.(interface{ Blanks() int64 }).Blanks())
	}
}

func TestCSVFolders(t *testing.T) {
	type row struct {
		Page string
		Hour int
		Day  string
	}
	const path = "/w/day=mon/hour=7/page=x/f"
	many := strings.Repeat("a\n", 100) // enough for the fast path
	assert.Equal(t, slices.Repeat([]string{"{a 7 mon}"}, 100), csvOutcomeAt[row](t, path, "page\n"+many))
	assert.Equal(t, []string{"{a 7 mon}"}, csvOutcomeAt[row](t, path, "a", format.NoHeader()))
	assert.Equal(t, []string{"{a 9 mon}"}, csvOutcomeAt[row](t, path, "a,9", format.NoHeader()))
	assert.Contains(t, csvOutcomeAt[row](t, "hour=7/f", "a,mon", format.NoHeader())[0], "2 cells, not 3")
	assert.Contains(t, csvOutcomeAt[row](t, path, "other\na")[0], "no header")
}

func TestCSVWritesNothingThatItWouldMisread(t *testing.T) {
	type pair = mapreduce.Pair[string, string]
	assert.Equal(t, "key,value\n\"value\",key\n", csvTrip(t, format.CSV[pair](), pair{Key: "value", Value: "key"}))
	assert.Equal(t, "key\tvalue\na\t\"'\u2060b\nc\td\"\n", csvTrip(t, format.TSV[pair](), pair{Key: "a", Value: "b\nc\td"}))
	assert.Equal(t, "key,value\n\"#a\",K\xf6ln\n", csvTrip(t, format.CSV[pair](format.Comment("#"), format.Encoding("cp1252")), pair{Key: "#a", Value: "Köln"}))
	for want, option := range map[string]format.CSVOption{
		"would be misread without quotes":   format.NoQuotes(),
		"cannot be written in windows-1252": format.Encoding("windows-1252"),
		"only for reading":                  format.Footer(1),
	} {
		_, err := splittest.WriteAll(format.CSV[pair](option), pair{Key: "a,表"})
		assert.ErrorContains(t, err, want)
	}
}

type shopNote struct {
	Shop string
	Text *string
}

// String leaves out the pointer, which differs from run to run.
func (n shopNote) String() string { return n.Shop }

func TestAmbiguousRowsAmongManyNameTheOption(t *testing.T) {
	type note = shopNote
	many := strings.Repeat("a,b\n", 100)
	for row, want := range map[string]string{"a,\\N\n": "format.Null(`\\N`)", "# a,b\n": `format.Comment("#")`} {
		text := "Shop,Text\n" + many + row + many
		assert.Contains(t, strings.Join(csvOutcome[note](t, text), "\n"), want)
		assert.NotContains(t, strings.Join(csvOutcome[note](t, text, format.Null(""), format.Comment("")), "\n"), "bad")
	}
	assert.Equal(t, "Shop,Text\n\"# a\",\"\\N\"\n", csvTrip(t, format.CSV[note](), note{"# a", new(`\N`)}))
}
