package main

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/local"
)

const movieLens = "../../../shared/data/movielens"

// saving is a way to save a table. The zero value is plain CSV.
type saving struct {
	comma    rune
	crlf     bool
	top      string                   // goes above the header
	row      func([]string) []string  // edits every row, the header too
	number   func(cell string) string // respells a rating
	file     func(text string) string // edits the whole text
	ext      string
	rejected string // what the error must say, if the files cannot be read
}

func (s saving) save(t *testing.T, rows [][]string) string {
	text := bytes.NewBufferString(s.top)
	w := csv.NewWriter(text)
	if w.UseCRLF = s.crlf; s.comma != 0 {
		w.Comma = s.comma
	}
	rating := slices.Index(rows[0], "rating")
	for i, row := range rows {
		row = slices.Clone(row)
		if s.number != nil && i > 0 && rating >= 0 {
			row[rating] = s.number(row[rating])
		}
		if s.row != nil {
			row = s.row(row)
		}
		require.NoError(t, w.Write(row))
	}
	w.Flush()
	if s.file != nil {
		text = bytes.NewBufferString(s.file(text.String()))
	}
	path := filepath.Join(t.TempDir(), "table.csv"+s.ext)
	require.NoError(t, os.WriteFile(path, text.Bytes(), 0o600))
	return path
}

func readTable(t *testing.T, name string) [][]string {
	text, err := os.ReadFile(filepath.Join(movieLens, name))
	if os.IsNotExist(err) {
		t.Skip("the MovieLens files are not in ", movieLens)
	}
	require.NoError(t, err)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	require.NoError(t, err)
	return rows
}

func runYears(t *testing.T, movies, ratings string) (string, error) {
	var out strings.Builder
	opts := mapreduce.Options{Input: []string{ratings}, Files: map[string]string{"movies": movies}, Stdout: &out}
	_, err := local.Engine{}.Run(t.Context(), years, opts)
	return out.String(), err
}

func TestYearsOfMovieLensHoweverSaved(t *testing.T) {
	movies, ratings := readTable(t, "movies.csv"), readTable(t, "ratings.csv")
	ratings = ratings[:15_000] // well past the part of a file that settles how it is read
	want, err := runYears(t, filepath.Join(movieLens, "movies.csv"), saving{}.save(t, ratings))
	require.NoError(t, err)
	require.Contains(t, want, "\n1995\t")

	replace := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	header := func(edit func(string) string) func(string) string {
		return func(text string) string {
			end := strings.IndexByte(text, '\n')
			return edit(text[:end]) + text[end:]
		}
	}
	pad := func(row []string) []string {
		for i := range row {
			row[i] = " " + row[i] + " "
		}
		return row
	}
	utf16 := func(text string) string {
		text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return text
	}
	zip := func(text string) string {
		var b strings.Builder
		w := gzip.NewWriter(&b)
		_, err := w.Write([]byte(text))
		require.NoError(t, err)
		require.NoError(t, w.Close())
		return b.String()
	}
	for name, s := range map[string]saving{
		"semicolons":         {comma: ';', number: replace(".", ",")},
		"decimal commas":     {number: replace(".", ",")},
		"tabs":               {comma: '\t'},
		"bars":               {comma: '|'},
		"double colons":      {comma: '\x1f', file: replace("\x1f", "::")},
		"BOM":                {top: "\ufeff"},
		"CRLF":               {crlf: true},
		"UTF-16":             {comma: '\t', crlf: true, file: utf16},
		"gzip":               {file: zip, ext: ".gz"},
		"title":              {top: "MovieLens, small\n\n"},
		"blank rows":         {file: replace("\n", "\n\n,,\n")},
		"spaces":             {row: pad},
		"capitals":           {file: header(strings.ToUpper)},
		"another order":      {row: func(row []string) []string { slices.Reverse(row); return row }},
		"quoted line breaks": {row: func(row []string) []string { return slices.Insert(row, 1, "a \"note\",\n1,2,3") }},
		"whole numbers":      {number: replace(".0", "")},
		"signs, exponents":   {number: func(cell string) string { return "+" + cell + "e0" }},

		"no header":    {file: header(func(string) string { return "" }), rejected: "MovieID"},
		"empty rating": {number: replace("0.5", ""), rejected: "empty"},
		"units":        {number: func(cell string) string { return cell + " stars" }, rejected: "4.0 stars"},
		"two readings": {number: func(string) string { return "4,500" }, rejected: "4,500"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := runYears(t, s.save(t, movies), s.save(t, ratings))
			if s.rejected != "" {
				assert.ErrorContains(t, err, s.rejected)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}
