package csv

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/cell"
)

const flushSize = 64 << 10

// Writer writes one file, which a [Reader] of the same [Table] reads back whole.
type Writer struct {
	*Table
	out     io.Writer
	err     error // of out
	buf     []byte
	header  string
	scratch []byte
	style   value.Style
	special [256]uint8 // 1 for the bytes that put a cell in quotes
	atStart bool
}

// Create starts a file with its header.
func (t *Table) Create(out io.Writer) (*Writer, error) {
	if err := t.each(cell.Type.Writable); err != nil {
		return nil, err
	}
	w := &Writer{Table: t, out: out, style: t.style(t.Separator, 0, 0), atStart: true}
	// A spreadsheet may split at any of the usual separators.
	for _, c := range []byte("\"\r\n,;\t" + t.Separator) {
		w.special[c] = 1
	}
	if !t.NoHeader {
		for _, f := range t.fields {
			start := len(w.buf)
			w.buf = append(w.protect(append(w.buf, f.name...), start), t.Separator...)
			w.atStart = false
		}
		w.header = string(w.buf[:len(w.buf)-len(t.Separator)])
		w.buf = append(w.buf[:len(w.header)], '\n')
	}
	return w, nil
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
		more, absent, err := f.typ.Append(buf, unsafe.Add(rec, f.offset), &w.style)
		switch buf = more; {
		case err != nil:
			return fmt.Errorf("column %q: %w", f.name, err)
		case len(buf) == start:
			if !absent && (f.typ.Pointer || f.typ.Kind == value.Bytes) {
				buf = append(buf, `""`...)
			}
		case !f.typ.Numeric():
			buf = w.protect(buf, start)
		case w.Decimal == ',' && w.Separator[0] == ',' && bytes.IndexByte(buf[start:], ',') >= 0:
			buf = append(slices.Insert(buf, start, '"'), '"')
		}
	}
	switch size := len(buf) - row; {
	case size == (len(w.fields)-1)*len(w.Separator):
		buf = w.markBlank(buf, row)
	case string(buf[row:]) == w.header:
		buf = w.unlikeHeader(buf[:row])
	case size > record.MaxSize:
		return record.ErrTooLarge
	case size > maxSpan && bytes.ContainsAny(buf[row:], "\r\n"):
		return fmt.Errorf("a row with line breaks is longer than the limit of %d MiB", maxSpan>>20)
	}
	w.buf, w.atStart = append(buf, '\n'), false
	if len(w.buf) >= flushSize {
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

// unlikeHeader appends the header in another spelling, so that it reads as a record.
func (w *Writer) unlikeHeader(buf []byte) []byte {
	if w.header[0] == '"' {
		return append(append(buf, ' '), w.header...)
	}
	first, _, _ := strings.Cut(w.header, w.Separator)
	return append(buf, `"`+first+`"`+w.header[len(first):]...)
}

// protect guards and quotes the cell buf[start:], which is not empty, as needed.
func (w *Writer) protect(buf []byte, start int) []byte {
	text := buf[start:]
	var special uint8
	for _, c := range text {
		special |= w.special[c]
	}
	first := text[0]
	guarded := first <= '@' && (bytes.HasPrefix(text, []byte(guard)) || !w.NoGuard && formula(text))
	// At the start of a file, text could pass for a byte order mark, a sep= line or binary data.
	quoted := special != 0 || first == ' ' || text[len(text)-1] == ' ' ||
		w.atStart && start == 0 && (first >= 0xef || bytes.HasPrefix(text, []byte("sep=")) || lines.CheckText(string(text)) != nil)
	if !guarded && !quoted {
		return buf
	}
	w.scratch = append(w.scratch[:0], text...)
	text, buf = w.scratch, buf[:start]
	if quoted {
		buf = append(buf, '"')
	}
	if guarded {
		buf = append(buf, guard...)
	}
	for i := bytes.IndexByte(text, '"'); i >= 0; i = bytes.IndexByte(text, '"') {
		buf, text = append(append(buf, text[:i+1]...), '"'), text[i+1:]
	}
	if buf = append(buf, text...); quoted {
		buf = append(buf, '"')
	}
	return buf
}

// formula reports whether a spreadsheet might run text. A signed number is safe.
func formula(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	switch {
	case len(text) == 0:
		return false
	case text[0] == '+' || text[0] == '-':
		return len(bytes.Trim(text[1:], "0123456789.,")) > 0
	}
	return text[0] == '=' || text[0] == '@'
}

// Flush writes the rows that are buffered.
func (w *Writer) Flush() error {
	if w.err == nil && len(w.buf) > 0 {
		_, w.err = w.out.Write(w.buf)
	}
	w.buf = w.buf[:0]
	return w.err
}
