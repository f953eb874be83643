package csv

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
)

var (
	errStray  = errors.New(`text follows the closing quote; a quote inside quotes is written ""`)
	errFilled = errors.New("the header has no such column")
	errMoved  = errors.New("the row is a header with its columns in other places, as in files that were joined: give them as separate files")
	errRemark = errors.New(`the row could be a comment or data: say which with format.Comment("#") or format.Comment("")`)
	errNull   = errors.New("it could be a null or text: say which with format.Null(`\\N`) or format.Null(\"\")")
	errHeader = errors.New("the row repeats the header, as in files that were joined: remove it, or if it is data, quote it differently")
)

// Reader yields the rows of one split as records of type T.
type Reader[T any] struct {
	*reader
	records []T // of the batch
}

// Read overwrites *rec with the next record, or returns io.EOF.
func (r *Reader[T]) Read(rec *T) error {
	if r.batch.next == r.batch.ready && !r.fill() {
		var zero T
		*rec = zero
		return r.readSlowly(unsafe.Pointer(rec))
	}
	*rec = r.records[r.batch.next]
	r.Discard(1)
	return nil
}

// Buffered gives the records that are already decoded.
func (r *Reader[T]) Buffered() []T { return r.records[r.batch.next:r.batch.ready] }

type reader struct {
	text  string // the current block, which is written over: no record keeps a part of it
	from  int    // where the last row starts
	pos   int    // where the next row starts
	line  int64  // the lines before pos
	batch batch
	layout

	options *Options
	isPart  bool  // a job wrote the file, so it has no comment and no null of a dump
	blanks  int64 // rows that were skipped
	unsaid  int   // where a bad row ends, whose lines from pos on are yet to be reported

	blocks    *lines.Blocks
	base      int64 // the file offset of text
	end       int64 // rows that start after this offset are the next split's
	span      int64
	ended     bool // whether text reaches the end of the file
	numbering lines.Numbering
	cells     []token
	spare     []byte // empty; its capacity is for strings
}

// readSlowly is the whole of the reader; the fast path only gets there sooner.
func (r *reader) readSlowly(rec unsafe.Pointer) error {
	if r.pos < r.unsaid {
		return r.badLine(errors.New("an open quote makes the line a part of the bad row above it"))
	}
	for {
		row, err := r.nextRow()
		if err != nil {
			return err
		}
		text := r.text[r.from : r.from+row.end]
		if row.blank && (!r.options.emptyIsNull() || row.width != len(r.columns)) {
			// Only where a null or an empty string has no other spelling is this a record.
			bare := len(r.columns) == 1 || !r.quotes || r.options.Null != ""
			if bare && row.width == len(r.columns) && r.convert(row, rec) == nil {
				return nil
			}
			r.blanks += int64(min(row.width, 1))
			continue
		}
		joined := row.quoted && strings.ContainsAny(text, "\r\n")
		doubtful := joined && swallows(text, r.sep, len(r.columns))
		if doubtful && r.loose {
			return errSwallowed
		}
		err = r.convert(row, rec)
		if err == nil && r.options.mayBeComment(text) && !r.isPart {
			return record.Bad(errRemark)
		} else if err == nil && !r.passesForHeader(text) {
			return nil
		}
		switch again, moved := r.isHeader(r.cells); {
		case moved:
			return errMoved
		case err == nil && !strings.HasPrefix(text, lines.BOM): // with a BOM, it can only be the start of a file
			return record.Bad(errHeader)
		case again || err == nil:
		case doubtful || joined && (row.width != len(r.columns) || errors.Is(err, errStray)):
			// The quote may have swallowed rows, so each line counts.
			r.unsaid, r.pos, r.line = r.pos, r.from, r.line-1-countBreaks(text)
			return r.badLine(r.options.advise(err, text, false))
		default:
			return record.Bad(r.options.advise(err, text, false))
		}
	}
}

// mayBeComment reports whether a row starts as comments do, and no option has said what it is.
// With no space, as in #fff or #hashtag, it is data.
func (o *Options) mayBeComment(row string) bool {
	return !o.HasComment && o.Comment == "" && strings.HasPrefix(row, "# ")
}

var partFile = regexp.MustCompile(`(^|/)part-\d{5}(\.[^/]*)?$`)

// dumpNull is how databases dump a null.
const dumpNull = `\N`

func (r *reader) passesForHeader(text string) bool {
	return r.wary && shuffles(strings.TrimPrefix(text, lines.BOM), r.header, r.sep)
}

// badLine sets aside the next line of a bad row.
func (r *reader) badLine(cause error) error {
	_, next := cutLine(r.text[r.pos:r.unsaid])
	r.from, r.pos, r.line = r.pos, r.pos+next, r.line+1
	if r.pos == r.unsaid {
		r.unsaid = 0
	}
	return record.Bad(cause)
}

// advise adds to the fault in a row the option that its text calls for.
func (o *Options) advise(err error, row string, header bool) error {
	var advice string
	switch lower := strings.ToLower(row[:min(len(row), 40)]); {
	case o.Comment == "" && strings.HasPrefix(row, "#"):
		advice = `if # starts a comment or the header, use format.Comment("#")`
	case o.Escape == 0 && (strings.Contains(row, `\"`) || strings.Contains(row, "\\"+o.Separator) || strings.HasSuffix(row, `\`)):
		advice = `if \ is an escape, use format.Escape('\\')`
	case o.Null == "" && o.Escape != 0 && strings.Contains(row, `\N`):
		advice = "if \\N is a null, use format.Null(`\\N`)"
	case errors.Is(err, errStray):
		advice = sayNoQuotes
	case o.Encoding == "" && !utf8.ValidString(row) && !errors.Is(err, errNotUTF8):
		advice = "the line is " + errNotUTF8.Error()
	case o.Footer == 0 && !header && (strings.Contains(lower, "total") || strings.Contains(lower, " rows")):
		advice = "if such a line ends the file, use format.Footer(1)"
	default:
		return err
	}
	return fmt.Errorf("%w; %s", err, advice)
}

// convert sets the fields of the struct at rec from r.cells.
func (r *reader) convert(row shape, rec unsafe.Pointer) (err error) {
	if row.width < r.least || row.width > len(r.columns) && !r.options.NoHeader {
		cells := "cells"
		if row.width == 1 {
			cells = "cell"
		}
		return fmt.Errorf("the row has %d %s, not %d, when split at %q", row.width, cells, len(r.columns), r.sep)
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
			return fmt.Errorf("column %s: %s: %w", title, value.Excerpt(t.text), err)
		}
	}
	return r.fillFolders(rec)
}

// fillFolders sets the fields that come from folders.
func (r *reader) fillFolders(rec unsafe.Pointer) error {
	for _, folder := range r.folders {
		if err := folder.Fill(rec); err != nil {
			return err
		}
	}
	return nil
}

// nextRow puts the next row in r.cells.
func (r *reader) nextRow() (row shape, err error) {
	for r.base+int64(r.pos) <= r.end && (r.pos < len(r.text) || !r.ended) {
		rest := r.text[r.pos:]
		r.cells, row = r.row(rest, r.cells[:0], len(r.columns))
		var breaks int64
		if row.quoted || r.escape != 0 {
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
				continue
			}
		case row.open:
			err = errUnclosed
		}
		r.from = r.pos
		if err != nil {
			line, _ := cutLine(r.text[r.pos:])
			r.pos, r.end = r.pos+len(line), -1
			r.line++
			return row, err
		}
		r.pos += afterBreak(rest, row.end)
		r.line += breaks + 1
		return row, nil
	}
	return row, io.EOF
}

// extend reads more of the file, and drops what is before r.pos.
func (r *reader) extend() (err error) {
	rest := r.blocks.Rewind(r.text[r.pos:])
	r.base += int64(r.pos)
	r.text, err = r.blocks.Extend(rest)
	r.pos, r.from = 0, 0
	if r.ended = lines.AtEnd(err); r.ended {
		return nil
	}
	return err
}

// store sets the field of the ith column, if it has one.
func (r *reader) store(i int, t *token, rec unsafe.Pointer) error {
	c := &r.columns[i]
	if c.field == nil {
		if c.empty && t.text != "" {
			return errFilled
		}
		return nil
	}
	text, dst, null := t.text, unsafe.Add(rec, c.Offset), r.options.Null
	if r.options.HasNull && text == null && !t.quoted {
		return c.parser.SetNull(dst)
	} else if text == dumpNull && !t.quoted && !r.isPart && !r.options.HasNull && c.typ.Pointer && c.typ.Kind == value.String && r.escape == 0 {
		return errNull
	}
	if escaped := r.escaped(t); escaped || c.typ.Kind == value.String {
		var err error
		if text, err = r.keep(text, escaped); err != nil {
			return err
		}
	}
	if c.typ.Kind == value.String {
		if err := r.options.checkString(text); err != nil {
			return err
		}
	} else if c.typ.Kind == value.Bytes && text != "" {
		content, err := r.options.bytesOf(text)
		if err != nil {
			return err
		}
		return c.parser.Parse(content, text != guard || t.quoted || null != "", dst)
	}
	return c.parser.Parse(strings.TrimPrefix(text, guard), t.quoted || null != "", dst)
}

// keep copies the value of a cell out of the block. Many values share one allocation.
func (r *reader) keep(text string, escaped bool) (_ string, err error) {
	if need := len(text) + 2*copySize; cap(r.spare) < need {
		r.spare = make([]byte, 0, max(need, min(len(r.text), 32<<10)))
	}
	var out []byte
	if escaped {
		out, err = r.unescape(r.spare, text)
	} else {
		out = append(r.spare, text...)
	}
	r.spare = out[len(out):]
	return value.StringOf(out), err
}

// Blanks is how many blank rows have been skipped.
func (r *reader) Blanks() int64 { return r.blanks }

// Last gives the place and the text of the row that was read last.
func (r *reader) Last() (place, text string) {
	text = strings.TrimRight(r.text[r.from:r.pos], "\r\n")
	return r.numbering.Place(r.line - countBreaks(text)), strings.Clone(text)
}
