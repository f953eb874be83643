package csv

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
)

var (
	errStray  = errors.New(`text follows the closing quote; a quote inside quotes is written ""`)
	errMoved  = errors.New("the row is a header with its columns in other places, as in files that were joined: give them as separate files")
	errHeader = errors.New("the row repeats the header, as in files that were joined: remove it, or if it is data, quote it differently")
)

// Reader yields the rows of one split.
type Reader struct {
	text   string // the current block
	from   int    // where the last row starts
	pos    int    // where the next row starts
	safe   int    // the fast path may take rows that start before this
	line   int64  // the lines before pos
	breaks int64  // in the quotes of the row that the fast path is in
	marks  marks
	ops    []op
	layout

	blocks    *lines.Blocks
	base      int64 // the file offset of text
	end       int64 // rows that start after this offset are the next split's
	span      int64
	ended     bool // whether text reaches the end of the file
	reuse     bool // whether records keep no part of text
	numbering lines.Numbering
	cells     []token
	spare     []byte // for undouble
}

// readSlowly is the whole of the reader; the fast path only gets there sooner.
func (r *Reader) readSlowly(rec unsafe.Pointer) error {
	for {
		row, err := r.nextRow()
		if err != nil {
			return err
		}
		if err = r.convert(row, rec); err != nil {
			if again, moved := r.isHeader(r.cells); moved {
				return errMoved
			} else if !again {
				return err
			}
		} else if text := r.text[r.from : r.from+row.end]; !r.wary || strings.TrimPrefix(text, lines.BOM) != r.header {
			return nil
		} else if text == r.header { // with a BOM, it can only be the start of a file
			return record.Bad(errHeader)
		}
	}
}

// convert sets the fields of the struct at rec from r.cells.
func (r *Reader) convert(row shape, rec unsafe.Pointer) (err error) {
	if row.width != len(r.columns) {
		cells := "cells"
		if row.width == 1 {
			cells = "cell"
		}
		return record.Bad(fmt.Errorf("the row has %d %s, not %d, when split at %q", row.width, cells, len(r.columns), r.sep))
	}
	for i := range r.cells {
		t := &r.cells[i]
		if t.stray && r.literal(t) {
			*t = token{text: t.text}
		}
		if err = errStray; !t.stray {
			err = r.store(i, t, rec)
		}
		if err != nil {
			title := r.columns[i].title
			if title == "" {
				title = fmt.Sprint(i + 1)
			}
			return record.Bad(fmt.Errorf("column %s: %s: %w", title, value.Excerpt(t.text), err))
		}
	}
	return nil
}

// nextRow puts the next row that is not blank in r.cells.
func (r *Reader) nextRow() (row shape, err error) {
	for r.base+int64(r.pos) <= r.end && (r.pos < len(r.text) || !r.ended) {
		rest := r.text[r.pos:]
		r.cells, row = r.row(rest, r.cells[:0], len(r.columns))
		var breaks int64
		if row.quoted {
			breaks = countBreaks(rest[:row.end])
		}
		// A CR at the end of a block may be half of a CRLF.
		whole := r.ended || row.end < len(rest) && rest[row.end:] != "\r"
		switch {
		case breaks > 0 && int64(row.end) > r.span:
			err = errSpan
		case row.end > record.MaxSize:
			err = record.ErrTooLarge
		case !whole:
			if err = r.extend(); err == nil {
				r.openFastPath()
				continue
			}
		case row.open:
			err = errUnclosed
		}
		r.from = r.pos
		if err != nil {
			line, _ := cutLine(r.text[r.pos:])
			r.pos, r.safe, r.end = r.pos+len(line), 0, -1
			r.line++
			return row, err
		}
		r.pos += afterBreak(rest, row.end)
		if r.line += breaks + 1; !row.blank {
			return row, nil
		}
	}
	return row, io.EOF
}

// extend reads more of the file, and drops what is before r.pos.
func (r *Reader) extend() (err error) {
	rest := r.text[r.pos:]
	if r.reuse {
		rest = r.blocks.Rewind(rest)
	}
	r.base += int64(r.pos)
	r.text, err = r.blocks.Extend(rest)
	r.pos, r.from, r.safe = 0, 0, 0
	if r.ended = lines.AtEnd(err); r.ended {
		return nil
	}
	return err
}

// openFastPath sets r.safe as far on as the fast path may go. That is too short a
// way for any row to break a limit.
func (r *Reader) openFastPath() {
	marked := min(int64(len(r.text)-overread), r.span) &^ 63
	r.safe = strings.LastIndexAny(r.text[:max(0, 1+min(marked-2, r.end-r.base))], "\r\n") + 1
	if r.safe > 0 {
		r.safe = afterBreak(r.text, r.safe-1)
		r.marks.set(r.text[:(r.safe+63)&^63], r.sep[0])
	}
}

// store sets the field of the ith column, if it has one.
func (r *Reader) store(i int, t *token, rec unsafe.Pointer) error {
	c := &r.columns[i]
	if c.field == nil {
		return nil
	}
	text := t.text
	if t.doubled {
		text = r.undouble(text)
	}
	return c.parser.Parse(strings.TrimPrefix(text, guard), t.quoted, unsafe.Add(rec, c.offset))
}

// undouble returns text with " for each "". The results share blocks that, like
// those of the file, are never written twice.
func (r *Reader) undouble(text string) string {
	if len(r.spare) < len(text) {
		r.spare = make([]byte, max(len(text), min(len(r.text), 32<<10)))
	}
	out, n := r.spare, 0
	for i := strings.IndexByte(text, '"'); i >= 0; i = strings.IndexByte(text, '"') {
		n += copy(out[n:], text[:i+1])
		text = text[i+2:]
	}
	n += copy(out[n:], text)
	r.spare = out[n:]
	return unsafe.String(&out[0], n)
}

// Last gives the place and the text of the row that was read last.
func (r *Reader) Last() (place, text string) {
	text = strings.TrimRight(r.text[r.from:r.pos], "\r\n")
	return r.numbering.Place(r.line - countBreaks(text)), strings.Clone(text)
}
