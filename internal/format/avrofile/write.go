package avrofile

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"time"
	"unsafe"

	"github.com/twmb/avro/ocf"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/value/shape"
)

// maxWritten leaves room in a block for the records before, and for framing.
const maxWritten = record.MaxSize - 1<<20

var errTooLargeToWrite = errors.New("the record is longer than the limit of 63 MiB")

// Writer writes one container file.
type Writer[T any] struct {
	encoder
	root *shape.Type
	file *ocf.Writer
}

// Create starts a file. Its blocks use snappy, the one codec with a checksum that
// costs little.
func (c Codec[T]) Create(w io.Writer) (*Writer[T], error) {
	if err := c.tree.Writable(); err != nil {
		return nil, err
	}
	e := encoder{units: make([][]unit, len(c.tree.Types))}
	for _, t := range c.tree.Types {
		for i := range t.Fields {
			o, _ := optionsOf(&t.Fields[i]) // For has checked them
			e.units[t.ID] = append(e.units[t.ID], o.unit)
		}
	}
	file, err := ocf.NewWriter(w, c.schema, ocf.WithCodec(ocf.SnappyCodec()))
	return &Writer[T]{e, c.tree.Root, file}, err
}

// Write adds a record, or with an error none of it.
func (w *Writer[T]) Write(rec *T) error {
	w.buf = w.buf[:0]
	if err := w.value(w.root, unsafe.Pointer(rec), &defaultUnit, 0); err != nil {
		return err
	}
	if len(w.buf) > maxWritten {
		return errTooLargeToWrite
	}
	_, err := w.file.Write(w.buf)
	return err
}

// Close writes the last block.
func (w *Writer[T]) Close() error { return w.file.Close() }

type encoder struct {
	units   [][]unit // by type ID and field
	buf     []byte
	scratch []byte
}

func (e *encoder) long(n int64) { e.buf = binary.AppendVarint(e.buf, n) }

func (e *encoder) text(s string) {
	e.long(int64(len(s)))
	e.buf = append(e.buf, s...)
}

// value writes the value at p by the schema that infer gives its type.
func (e *encoder) value(t *shape.Type, p unsafe.Pointer, u *unit, depth int) (err error) {
	switch t.Kind {
	case shape.Bool:
		e.buf = append(e.buf, *(*byte)(p))
	case shape.Int:
		e.long(t.Int(p))
	case shape.Uint:
		if t.Size == 8 {
			e.buf = appendUnsigned(e.buf, t.Uint(p))
		} else {
			e.long(int64(t.Uint(p)))
		}
	case shape.Float:
		if t.Size == 4 {
			e.buf = binary.LittleEndian.AppendUint32(e.buf, math.Float32bits(*(*float32)(p)))
		} else {
			e.buf = binary.LittleEndian.AppendUint64(e.buf, math.Float64bits(*(*float64)(p)))
		}
	case shape.String:
		e.text(*(*string)(p))
	case shape.Time:
		var n int64
		n, err = u.count(*(*time.Time)(p))
		e.long(n)
	case shape.Text, shape.Binary, shape.JSON, shape.Bytes:
		e.scratch, err = t.Format(e.scratch[:0], p)
		e.text(shape.Freeze(e.scratch))
	case shape.Pointer:
		if p = *(*unsafe.Pointer)(p); p == nil {
			e.long(0)
			return nil
		}
		e.long(1)
		return e.value(t.Elem, p, u, depth)
	default:
		return e.nested(t, p, u, depth+1)
	}
	return err
}

func (e *encoder) nested(t *shape.Type, p unsafe.Pointer, u *unit, depth int) error {
	switch {
	case t.Kind == shape.Array && isFixed(t):
		e.buf = append(e.buf, unsafe.Slice((*byte)(p), t.Size)...)
		return nil
	case depth > shape.MaxDepth:
		return shape.ErrTooDeep
	case t.Kind == shape.Struct:
		for i := range t.Fields {
			f := &t.Fields[i]
			if err := e.value(f.Shape, unsafe.Add(p, f.Offset), &e.units[t.ID][i], depth); err != nil {
				return shape.In(f.Name, err)
			}
		}
		return nil
	case t.Kind == shape.Map:
		entries, err := t.Entries(p)
		if err != nil {
			return err
		}
		return e.sequence(len(entries), func(i int) error {
			e.text(entries[i].Key)
			return e.value(t.Elem, entries[i].Value, u, depth)
		})
	}
	base, n := t.Elements(p)
	return e.sequence(n, func(i int) error { return e.value(t.Elem, t.Elem.At(base, i), u, depth) })
}

func (e *encoder) sequence(n int, item func(int) error) error {
	if n > 0 {
		e.long(int64(n))
	}
	for i := range n {
		if err := item(i); err != nil {
			return err
		}
	}
	e.long(0)
	return nil
}
