package parquet

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/format/parquet/column"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/utf"
)

// entrySize is what a value or a null counts for, beside the bytes of a string.
const entrySize = 8

// Writer writes one file.
type Writer[T any] struct{ *writer }

type writer struct {
	file    *column.File
	root    *slot
	size    int // of the row so far
	scratch []byte
	err     error // which lasts, since it leaves half a row behind
}

// Create starts a file. Its pages are compressed with snappy, unless compression
// names another codec: zstd, gzip, lz4 or none.
func (c Codec[T]) Create(w io.Writer, compression string) (*Writer[T], error) {
	file, err := c.create(w, compression)
	return &Writer[T]{file}, err
}

func (c *codec) create(w io.Writer, compression string) (*writer, error) {
	if err := cmp.Or(c.tree.Writable(), c.layout.loss); err != nil {
		return nil, err
	}
	schema, err := column.NewSchema(c.layout.elements)
	if err != nil {
		return nil, err
	}
	file, err := column.Create(w, schema, compression, &c.buffers)
	return &writer{file: file, root: &c.layout.root}, err
}

// Write adds a record. After an error the file cannot be finished.
func (w *Writer[T]) Write(rec *T) error { return w.write(unsafe.Pointer(rec)) }

func (w *writer) write(rec unsafe.Pointer) error {
	if w.err != nil {
		return w.err
	}
	w.size = 0
	err := w.fields(w.root, rec, 0)
	if err == nil && w.size > record.MaxSize {
		err = record.ErrTooLarge
	}
	if err == nil {
		err = w.file.EndRow(w.size)
	}
	if err != nil {
		w.err = err
	}
	return err
}

// Close writes the last row group and the footer.
func (w *writer) Close() error {
	if w.err != nil {
		return w.err
	}
	w.err = fs.ErrClosed
	return w.file.Close()
}

func (w *writer) fields(s *slot, p unsafe.Pointer, rep int32) error {
	parts, columns, size := s.parts, w.file.Columns, 0
	for i := range parts {
		f := &parts[i]
		switch field := unsafe.Add(p, f.offset); { // the commonest, without a call
		case f.def == 0 && f.form <= asSigned && f.t.Size == 8:
			columns[f.first].Word(*(*uint64)(field))
			size += entrySize
		case f.def == 0 && f.form == asSigned && f.t.Size == 4:
			columns[f.first].Word(uint64(*(*int32)(field)))
			size += entrySize
		case f.def == 0 && f.form == asString && columns[f.first].ShortASCII(*(*string)(field)):
			size += entrySize + len(*(*string)(field))
		default:
			if err := w.value(f, field, rep); err != nil {
				return value.In(f.name, err)
			}
		}
	}
	w.size += size
	return nil
}

// value writes the Go value at p. rep is the repetition level of its first entries.
func (w *writer) value(s *slot, p unsafe.Pointer, rep int32) error {
	if s.optional {
		target := *(*unsafe.Pointer)(p)
		if target == nil {
			w.absent(s, s.def-1, rep)
			return nil
		} else if s.pointer {
			p = target
		}
	}
	switch s.form {
	case asStruct:
		return w.fields(s, p, rep)
	case asList:
		return w.list(s, p, rep)
	case asMap:
		return w.entries(s, p, rep)
	}
	c := &w.file.Columns[s.first]
	if w.size += entrySize; s.def > 0 {
		c.Levels(s.def, rep)
	}
	switch s.form {
	case asBits:
		c.Word(value.Load(p, s.t.Size))
	case asSigned:
		c.Word(uint64(value.LoadInt(p, s.t.Size)))
	case asString:
		return w.text(c, *(*string)(p), true)
	case asFixed:
		return w.text(c, unsafe.String((*byte)(p), s.t.Size), false)
	default:
		return w.converted(s, c, p)
	}
	return nil
}

func (w *writer) converted(s *slot, c *column.Writer, p unsafe.Pointer) (err error) {
	var n int64
	switch {
	case s.form == asCount && s.t.Layout != "":
		n, err = value.UnixCount(*(*time.Time)(p), s.unit)
	case s.form == asCount:
		n, err = value.CountOf(*(*time.Time)(p), s.unit)
	case s.form == asDecimal:
		d, err := s.t.DecimalAt(p)
		if err != nil {
			return err
		} else if s.width > 0 {
			w.scratch = d.AppendBytes(w.scratch[:0], s.width)
			return w.text(c, value.StringOf(w.scratch), false)
		}
		n = d.Int64()
	default:
		if w.scratch, err = s.t.Append(w.scratch[:0], p); err != nil {
			return err
		}
		return w.text(c, value.StringOf(w.scratch), s.form == asText)
	}
	c.Word(uint64(n))
	return err
}

func (w *writer) text(c *column.Writer, text string, isString bool) error {
	if w.size += len(text); w.size > record.MaxSize {
		return record.ErrTooLarge
	} else if isString && !utf.Valid(text) {
		return fmt.Errorf("%s is not valid UTF-8, as a string in Parquet must be; use []byte", value.Excerpt(text))
	}
	c.Text(text)
	return nil
}

// absent writes a null or an empty list, for which each column has one entry.
func (w *writer) absent(s *slot, def, rep int32) {
	for i := s.first; i < s.last; i++ {
		w.file.Columns[i].Levels(def, rep)
		w.size += entrySize
	}
}

func (w *writer) list(s *slot, p unsafe.Pointer, rep int32) error {
	base, n := s.t.Elements(p)
	if n == 0 {
		w.absent(s, s.def, rep)
	}
	for i := range n {
		if err := w.value(&s.parts[0], s.t.Elem.At(base, i), rep); err != nil {
			return err
		}
		rep = s.rep + 1
	}
	return nil
}

// entries writes a map in the order of its keys, so that equal maps are written alike.
func (w *writer) entries(s *slot, p unsafe.Pointer, rep int32) error {
	var copies []unsafe.Pointer // keys and values in turn
	clone := func(t *value.Type, from unsafe.Pointer) unsafe.Pointer {
		to := t.New()
		t.Value(to).Set(t.Value(from))
		return to
	}
	order, err := s.t.AppendEntries(nil, p, func(order []byte, key, elem unsafe.Pointer) ([]byte, error) {
		order = binary.LittleEndian.AppendUint32(order, uint32(len(copies)))
		copies = append(copies, clone(s.t.Key, key), clone(s.t.Elem, elem))
		return order, nil
	})
	if len(copies) == 0 {
		w.absent(s, s.def, rep)
	}
	for ; len(order) > 0 && err == nil; order, rep = order[4:], s.rep+1 {
		pair := copies[binary.LittleEndian.Uint32(order):]
		err = cmp.Or(w.value(&s.parts[0], pair[0], rep), w.value(&s.parts[1], pair[1], rep))
	}
	return err
}
