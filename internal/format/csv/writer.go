package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/cell"
)

const flushSize = 64 << 10

const needsQuotes, notASCII = 1, 2

// Writer writes one file, which a [Reader] of the same [Table] reads back whole.
type Writer struct {
	*Table
	out     io.Writer
	err     error // of out
	buf     []byte
	header  string
	scratch []byte
	style   value.Style
	special [256]uint8 // of needsQuotes and notASCII
	atStart bool
	joined  bool              // whether the row has a line break
	encoder *encoding.Encoder // or nil
}

// Create starts a file with its header.
func (t *Table) Create(out io.Writer) (*Writer, error) {
	if err := t.each(cell.Type.Writable); err != nil {
		return nil, err
	}
	if t.Footer > 0 {
		return nil, errors.New("format.Footer is only for reading: it would drop the last rows of this file")
	}
	w := &Writer{Table: t, out: out, style: t.style(t.Separator, 0, 0), atStart: true}
	if t.Charset != nil {
		w.encoder = t.Charset.NewEncoder()
	}
	for c := utf8.RuneSelf; c < len(w.special); c++ {
		w.special[c] = notASCII
	}
	// A spreadsheet may split at any of the usual separators.
	for _, c := range []byte("\"\r\n,;\t" + t.Separator) {
		w.special[c] |= needsQuotes
	}
	if t.NoHeader {
		return w, nil
	}
	var buf []byte
	for i, f := range t.fields {
		var err error
		if i > 0 {
			buf = append(buf, t.Separator...)
		}
		if buf, err = w.protect(append(buf, f.Name...), len(buf), i == 0, true); err != nil {
			return nil, fmt.Errorf("the title %q: %w", f.Name, err)
		}
	}
	w.header = string(buf)
	return w, w.endRow(buf, 0)
}

// Write adds the struct at rec as a row.
func (w *Writer) Write(rec unsafe.Pointer) error {
	buf, row := w.buf, len(w.buf)
	for i := range w.fields {
		if i > 0 {
			if buf = append(buf, w.Separator[0]); len(w.Separator) > 1 {
				buf = append(buf, w.Separator[1:]...)
			}
		}
		f, start := &w.fields[i], len(buf)
		more, absent, err := f.typ.Append(buf, unsafe.Add(rec, f.Offset), &w.style)
		switch buf = more; {
		case err != nil:
		case absent:
			buf = append(buf, w.Null...)
		case f.typ.Kind == value.Bytes && (w.HexBytes || len(buf) > start):
			buf, err = w.protectBytes(buf, start, i == 0)
		case len(buf) == start:
			if w.Null == "" && (w.HasNull || f.typ.Pointer || f.typ.Kind == value.Bytes) {
				if buf = append(buf, `""`...); w.NoQuotes {
					err = errors.New("without quotes, empty text would read as nil; spell nil with format.Null")
				}
			}
		case !f.typ.Numeric():
			buf, err = w.protect(buf, start, i == 0, f.typ.Kind == value.String)
		case w.Decimal == ',' && w.Separator[0] == ',' && bytes.IndexByte(buf[start:], ',') >= 0, string(buf[start:]) == w.Null:
			buf, err = w.enclose(buf, start, false, true)
		}
		if err != nil {
			return fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	switch text := unsafe.String(unsafe.SliceData(buf), len(buf))[row:]; {
	case len(text) == (len(w.fields)-1)*len(w.Separator):
		if !w.HasNull && !w.NoQuotes {
			buf = w.markBlank(buf, row)
		}
	case len(text) > record.MaxSize:
		return record.ErrTooLarge
	case len(text) > maxSpan && strings.ContainsAny(text, "\r\n"):
		return fmt.Errorf("a row with line breaks is longer than the limit of %d MiB", maxSpan>>20)
	case w.Comment != "" && strings.HasPrefix(text, w.Comment):
		return errors.New("the row would read as a comment")
	case len(text) == len(w.header) && shuffles(text, w.header, w.Separator) && (!w.NoQuotes || len(w.fields) > 1):
		// Another spelling tells it from the header.
		if first, _, _ := strings.Cut(text, w.Separator); w.NoQuotes || text[0] == '"' && w.KeepSpaces {
			return errors.New("the row would read as a second header; use format.NoHeader")
		} else if text[0] == '"' {
			buf = slices.Insert(buf, row, ' ')
		} else {
			buf = slices.Insert(slices.Insert(buf, row+len(first), '"'), row, '"')
		}
	case w.joined && w.Escape == 0 && isLoose(w.Separator) && swallows(text, w.Separator, len(w.fields)):
		// A guard shows that the quotes are meant. The first one opens a cell.
		buf = slices.Insert(buf, row+strings.IndexByte(text, '"')+1, []byte(guard)...)
	}
	w.joined = false
	return w.endRow(buf, row)
}

// endRow ends and encodes the row buf[row:].
func (w *Writer) endRow(buf []byte, row int) error {
	if buf = append(buf, '\n'); w.encoder != nil {
		encoded, err := w.encoder.Bytes(buf[row:])
		if err != nil {
			return fmt.Errorf("%s cannot be written in %s: %w", value.Excerpt(string(buf[row:])), w.Encoding, err)
		}
		buf = append(buf[:row], encoded...)
	}
	if w.buf, w.atStart = buf, false; len(w.buf) >= flushSize {
		return w.Flush()
	}
	return w.err
}

// markBlank keeps a row of empty cells from being taken for a blank line.
func (w *Writer) markBlank(buf []byte, row int) []byte {
	first := `""`
	if typ := w.fields[0].typ; typ.Textual() && typ.Pointer || typ.Kind == value.Bytes {
		first = guard // here "" would not be nil
	}
	return append(append(buf[:row], first...), strings.Repeat(w.Separator, len(w.fields)-1)...)
}

// Flush writes the rows that are buffered.
func (w *Writer) Flush() error {
	if w.err == nil && len(w.buf) > 0 {
		_, w.err = w.out.Write(w.buf)
	}
	w.buf = w.buf[:0]
	return w.err
}
