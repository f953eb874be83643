// Package jsonl reads files of JSON values. Most have one on each line, and can be
// split. One that starts in another way is a sequence, which its first split reads whole.
package jsonl

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/internal/format/hive"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/json"
)

// Open starts on the records of a split. c is the codec of T.
func Open[T any](c *json.Codec, s spec.Split) (spec.Reader[T], error) {
	in, err := lines.OpenText(s)
	if err != nil {
		return nil, err
	}
	// A task that Hadoop feeds cannot see the start of the file, so it goes by its own.
	// If Hadoop has cut a value in two, the task before it fails.
	_, fed := s.(interface{ FedByHadoop() })
	head := in
	if start, _ := s.Bounds(); start > 0 && !fed {
		if head, err = lines.OpenText(wholeFile{s}); err != nil {
			return nil, err
		}
	}
	d := newDecoder[T](c, s)
	w := window{Reader: head}
	switch sequence := w.startsSequence(c.Root.Pointee()); {
	case w.failure() != nil && w.err != record.ErrTooLarge && head != in: // the first split reports it with its place
		return nil, w.err
	case !sequence:
		return &lineReader[T]{Reader: in, decoder: d, first: head == in && !fed}, nil
	}
	return &sequenceReader[T]{window: w, decoder: d, line: 1, column: 1, done: head != in, fed: fed}, nil
}

type wholeFile struct{ spec.Split }

func (wholeFile) Bounds() (start, end int64) { return 0, math.MaxInt64 }

type decoder[T any] struct {
	json *json.Decoder
	root *value.Type
}

func newDecoder[T any](c *json.Codec, s spec.Split) decoder[T] {
	d, folders, fields := c.NewDecoder(), hive.Of(s), c.Root.Pointee().Fields
	d.Fill = make([]func(unsafe.Pointer) error, len(fields))
	for i := range fields {
		if column := folders.Column(&fields[i]); column != nil {
			d.Fill[i] = column.Fill
		}
	}
	return decoder[T]{d, c.Root}
}

func (d *decoder[T]) decode(rec *T, text string) error {
	var zero T
	*rec = zero
	return d.json.Decode(d.root, unsafe.Pointer(rec), text)
}

// end is the error for the end of a file.
func (d *decoder[T]) end() error {
	if root := d.root.Pointee(); d.json.NeedsMatch(root) && len(d.json.Keys(root)) > 0 {
		return record.Blameless(value.NoneFound(root, d.json.Keys(root)))
	}
	return io.EOF
}

// lineReader reads a value from each line, or objects that follow one another on it.
type lineReader[T any] struct {
	*lines.Reader
	decoder[T]
	rest   string // of the line, after an object that has been read
	column int    // of rest, counted from 0
	first  bool   // whether the split starts its file, and has yet to check its keys
}

func (r *lineReader[T]) Read(rec *T) error {
	for r.rest == "" {
		var line string
		if err := r.Reader.Read(&line); err == io.EOF && r.first {
			return r.checkKeys()
		} else if err != nil {
			return err
		}
		if line == "" || line[0] != '{' {
			// Files that were joined end to end have a BOM on later lines too.
			if line = strings.TrimPrefix(line, lines.BOM); strings.Trim(line, " \t") == "" {
				continue
			}
		}
		if r.decode(rec, line) == nil {
			return nil
		}
		r.rest, r.column = line, 0
	}
	return r.readRest(rec)
}

// checkKeys ends the first split. If no key has fitted a field, it looks through the rest of the
// file for one that does, so that the outcome does not depend on where the file was cut.
func (r *lineReader[T]) checkKeys() error {
	root := r.root.Pointee()
	if r.first = false; !r.json.NeedsMatch(root) {
		return io.EOF
	}
	r.PassEnd()
	for rec := new(T); r.json.NeedsMatch(root); {
		if err := r.Read(rec); err == io.EOF {
			return r.end()
		} else if err != nil && !record.IsBad(err) {
			break // the split that owns it will report it
		}
	}
	r.Stop()
	r.rest = ""
	return io.EOF
}

// readRest takes a second look at a line that is not one good record.
func (r *lineReader[T]) readRest(rec *T) error {
	text, column := r.rest, r.column
	end, syntax := json.Skip(text)
	if r.rest = ""; syntax == nil && text[end-1] == '}' && strings.HasPrefix(text[end+blank(text[end:]):], "{") {
		next := end + blank(text[end:])
		text, r.rest, r.column = text[:end], text[next:], column+utf8.RuneCountInString(text[:next])
	}
	if syntax != nil && end == len(text) && r.Unended() {
		return errCutOff
	}
	err := r.decode(rec, text)
	if fault, ok := errors.AsType[*json.Error](err); ok {
		fault.Column += column
	}
	return record.Bad(err)
}

var (
	errCutOff = errors.New("the file is cut off: it ends inside a JSON value")
	errFedCut = fmt.Errorf("%w, or Hadoop has split it there: JSON that is not one value a line must be in one split, so compress it with gzip", errCutOff)
)

// blank gives the length of the white space that text starts with, BOMs included.
func blank(text string) int { return len(text) - len(strings.TrimLeft(text, " \t\r\n"+lines.BOM)) }
