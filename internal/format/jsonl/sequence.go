package jsonl

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/json"
)

// window looks at what a reader has yet to yield. Its first error stays.
type window struct {
	*lines.Reader
	err error // io.EOF once all of the file is in sight
}

func (w *window) grow() bool {
	if w.err == nil {
		w.err = w.Extend()
	}
	return w.err == nil
}

// failure is what kept the window from growing, other than the end of the file.
func (w *window) failure() error {
	if w.err == io.EOF {
		return nil
	}
	return w.err
}

// next finds the first byte from i on that is not blank. It gives 0 at the end.
func (w *window) next(i int) (at int, c byte) {
	for {
		text := w.Rest()
		if i += blank(text[i:]); len(text)-i < len(lines.BOM) && w.grow() {
			continue
		}
		if text = w.Rest(); i == len(text) {
			return i, 0
		}
		return i, max(text[i], 1)
	}
}

// skip finds the end of the value at i, or the place of its fault.
func (w *window) skip(i int) (end int, err error) {
	const longestToken = len("-Infinity") // a verdict this near the end may change with more text
	for {
		text := w.Rest()
		if end, err = json.Skip(text[i:]); i+end+longestToken <= len(text) || !w.grow() {
			return i + end, err
		}
	}
}

// startsSequence reports whether a file starts with an array of the records, with a value
// that takes several lines, or with two objects on one line. It consumes nothing.
func (w *window) startsSequence(rec *value.Type) bool {
	start, first := w.next(0)
	if first != '{' && first != '[' {
		return false
	}
	second, c := w.next(start + 1)
	if first == '[' && !takesArray(rec) && (c == '{' || c == ']' || c == 0 || rec.Kind != value.Struct && rec.Kind != value.Map) {
		return true
	}
	if c == '"' && spansLines(w.Rest()[start:second]) {
		return true
	}
	end, syntax := w.skip(start)
	if syntax != nil {
		return false
	}
	after, c := w.next(end)
	text := w.Rest()
	return spansLines(text[start:end]) || first == '{' && c == '{' && !spansLines(text[end:after])
}

func spansLines(text string) bool { return strings.ContainsAny(text, "\r\n") }

// takesArray reports whether an array may be one record, rather than hold them.
func takesArray(t *value.Type) bool {
	return t.Kind == value.Slice || t.Kind == value.Array || t.Kind == value.Any || t.Kind == value.JSON
}

// sequenceReader reads values wherever their lines end, and the elements of arrays of them.
// No record can be found after broken syntax, so that is an error and not a bad record.
type sequenceReader[T any] struct {
	window
	decoder[T]
	done, fed        bool
	line, column     int64 // of the next byte
	inArray, started bool  // whether an array of records is open, and has had one

	lastLine int64
	lastText string
}

func (r *sequenceReader[T]) Read(rec *T) error {
	if r.done {
		return io.EOF
	}
	if err := r.seek(); err != nil {
		return err
	}
	end, err := r.skip(0)
	if r.lastText = r.Rest()[:end]; err != nil {
		r.advance(end)
		return r.broken(err)
	}
	at := 0
	fault, isBad := errors.AsType[*json.Error](r.decode(rec, r.lastText))
	if isBad {
		at = fault.Offset
		r.advance(at)
		fault.Column, err = int(r.column), fault
	}
	r.lastLine = r.line
	r.advance(end - at)
	return record.Bad(err)
}

// seek moves to the start of the next record.
func (r *sequenceReader[T]) seek() error {
	for {
		switch c := r.peek(); {
		case c == 0 && !r.inArray && r.err == io.EOF && !r.fed:
			return r.end()
		case c == 0 && !r.inArray:
			return r.err
		case c == '[' && !r.inArray && !takesArray(r.root.Pointee()):
			r.inArray, r.started = true, false
		case c == ']' && r.inArray:
			r.inArray = false
		case !r.inArray || !r.started:
			r.started = true
			return nil
		case c == ',':
			r.advance(1)
			r.peek()
			return nil
		default:
			r.lastText = ""
			return r.broken(errors.New("want a comma or ]"))
		}
		r.advance(1)
	}
}

// peek passes blanks, however many, and gives the byte after them, or 0 at the end.
func (r *sequenceReader[T]) peek() byte {
	for {
		if r.advance(blank(r.Rest())); len(r.Rest()) >= len(lines.BOM) || !r.grow() {
			_, c := r.next(0)
			return c
		}
	}
}

func (r *sequenceReader[T]) advance(n int) {
	text := r.Rest()[:n]
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		r.line, r.column, text = r.line+int64(strings.Count(text, "\n")), 1, text[i+1:]
	}
	r.column += int64(utf8.RuneCountInString(strings.TrimPrefix(text, lines.BOM)))
	r.Skip(0, n)
}

// broken explains a fault in the syntax at the next byte.
func (r *sequenceReader[T]) broken(cause error) error {
	r.lastLine = r.line
	switch atEnd := r.Rest() == ""; {
	case r.failure() != nil:
		return r.err
	case atEnd && r.fed:
		return errFedCut
	case atEnd:
		return errCutOff
	}
	return fmt.Errorf("column %d: %w", r.column, cause)
}

func (r *sequenceReader[T]) Last() (place, text string) { return r.Place(r.lastLine), r.lastText }
