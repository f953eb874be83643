package format

import (
	"io"
	"reflect"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/sluice/sluice/internal/format/csv"
	"github.com/sluice/sluice/mapreduce"
)

// CSV reads and writes the struct T as rows of comma-separated text.
//
// Each field is the column that a file's header calls by the field's `csv:"name"`
// tag or else its Go name, whatever the order, letter case, spaces and
// underscores. Other columns are skipped, and so are blank rows and a title.
// A field that has no column is filled from a name=value folder in the file's path.
// Files separated by semicolons, tabs or bars are read too.
//
// An empty cell makes a pointer nil. A cell that is empty, ambiguous or misspelt
// for its field makes the row a [mapreduce.Bad] record, never a zero or a guess.
// What CSV writes, it reads back exactly.
func CSV[T any](options ...CSVOption) Format[T] { return newDelimited[T]("CSV", ",", options) }

// TSV is [CSV] with tabs.
func TSV[T any](options ...CSVOption) Format[T] { return newDelimited[T]("TSV", "\t", options) }

// CSVOption changes a [CSV] or [TSV] format, for reading and writing alike.
// [NoHeader], [Separator] and the other functions that return one make them.
type CSVOption struct{ apply func(*csv.Options) }

// NoHeader is for files without a header: the fields are the first columns, in order.
func NoHeader() CSVOption { return CSVOption{func(o *csv.Options) { o.NoHeader = true }} }

// Separator sets the only separator that files may have, such as ";" or "::".
func Separator(sep string) CSVOption {
	return CSVOption{func(o *csv.Options) { o.Separator, o.Fixed = sep, true }}
}

// Decimal sets the decimal mark, '.' or ','. The other one may group thousands.
func Decimal(mark rune) CSVOption { return CSVOption{func(o *csv.Options) { o.Decimal = mark }} }

// DateLayout sets the spelling of every [time.Time] column that has no `time` tag.
// It takes what that tag takes: a layout for [time.Parse], or a unit such as "unix".
func DateLayout(layout string) CSVOption {
	return CSVOption{func(o *csv.Options) { o.Layout = layout }}
}

// NoFormulaGuard writes text such as "=1+1" or "@name" as it is. Without it, such
// text follows an apostrophe and U+2060, so that a spreadsheet does not run it.
// Use it only for files that no spreadsheet will open.
func NoFormulaGuard() CSVOption { return CSVOption{func(o *csv.Options) { o.NoGuard = true }} }

// Encoding names the encoding of files that are not UTF-8, as a browser would:
// "windows-1252", "shift_jis", "utf-16le". With "bytes", strings keep whatever
// bytes they have. Without the option, a string that is not UTF-8 is refused.
func Encoding(name string) CSVOption {
	charset, _ := htmlindex.Get(name) // Check reports a name that is not known
	if charset != nil {
		name, _ = htmlindex.Name(charset)
	}
	if name == "utf-8" {
		name, charset = "", nil
	}
	return CSVOption{func(o *csv.Options) { o.Encoding, o.Charset = name, charset }}
}

// Comment skips the lines that start with prefix. The header may be one of them.
// Comment("") says that there are none, so that a row may start with "# ".
func Comment(prefix string) CSVOption {
	return CSVOption{func(o *csv.Options) { o.Comment, o.HasComment = prefix, true }}
}

// Null sets the spelling of nil, such as `\N` or "NULL". In quotes it is text. An
// empty cell is then the empty string. With Null(""), as for PostgreSQL, an empty cell
// is nil even where the field is a string, and a row of them is a record.
func Null(text string) CSVOption {
	return CSVOption{func(o *csv.Options) { o.Null, o.HasNull = text, true }}
}

// NoQuotes is for files in which a quote is only text.
func NoQuotes() CSVOption { return CSVOption{func(o *csv.Options) { o.NoQuotes = true }} }

// Escape sets the character, usually a backslash, that makes the next one text and
// spells \n and \t. It acts inside quotes or, with [NoQuotes], everywhere.
func Escape(char rune) CSVOption { return CSVOption{func(o *csv.Options) { o.Escape = char }} }

// KeepSpaces keeps the spaces and tabs round text that is not in quotes.
func KeepSpaces() CSVOption { return CSVOption{func(o *csv.Options) { o.KeepSpaces = true }} }

// HexBytes spells a []byte as PostgreSQL spells a bytea: \x00ff. Without it a []byte is the
// text of its cell, and a cell of that form is refused.
func HexBytes() CSVOption { return CSVOption{func(o *csv.Options) { o.HexBytes = true }} }

// Footer drops the last lines of each file, such as a total. Blank lines do not
// count. It is only for reading.
func Footer(lines int) CSVOption { return CSVOption{func(o *csv.Options) { o.Footer = lines }} }

type delimited[T any] struct {
	checked
	table     *csv.Table
	extension string
}

func newDelimited[T any](name, sep string, options []CSVOption) Format[T] {
	o := csv.Options{Separator: sep}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&o)
		}
	}
	table, err := csv.NewTable(reflect.TypeFor[T](), o)
	return delimited[T]{check(name, err), table, "." + strings.ToLower(name)}
}

// Extension ends the names of part files.
func (d delimited[T]) Extension() string { return d.extension }

func (delimited[T]) Splitting() mapreduce.Splitting { return mapreduce.ByOffset }

// Grain says that a row may start at any byte, and takes at least one.
func (delimited[T]) Grain() int64 { return 1 }

func (d delimited[T]) Open(s mapreduce.Split) (mapreduce.Reader[T], error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	r, err := csv.Open[T](d.table, s)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (d delimited[T]) Create(out io.Writer) (mapreduce.Writer[T], error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	w, err := d.table.Create(out)
	if err != nil {
		return nil, err
	}
	return csvWriter[T]{w}, nil
}

type csvWriter[T any] struct{ w *csv.Writer }

func (w csvWriter[T]) Write(rec *T) error { return w.w.Write(unsafe.Pointer(rec)) }
func (w csvWriter[T]) Close() error       { return w.w.Flush() }
