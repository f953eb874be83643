package avro

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"time"
	"unsafe"

	"github.com/twmb/avro/ocf"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/value"
)

// maxWritten leaves room in a block for the records before, and for framing.
const maxWritten = record.MaxSize - 1<<20

var errTooLargeToWrite = errors.New("the record is longer than the limit of 63 MiB")

// Writer writes one container file.
type Writer[T any] struct {
	encoder
	root *value.Type
	file *ocf.Writer
}

// Create starts a file. Its blocks use the compression "gzip" or "zstd", or else
// snappy, whose checksum costs little.
func (c Codec[T]) Create(w io.Writer, compression string) (*Writer[T], error) {
	codec, err := compressorFor(compression)
	if err := cmp.Or(err, c.tree.Writable()); err != nil {
		return nil, err
	}
	e := encoder{units: make([][]time.Duration, len(c.tree.Types))}
	for _, t := range c.tree.Types {
		for i := range t.Fields {
			u, _ := t.Fields[i].TimeUnit() // For has checked them
			e.units[t.ID] = append(e.units[t.ID], u)
		}
	}
	file, err := ocf.NewWriter(w, c.schema, ocf.WithCodec(codec))
	return &Writer[T]{e, c.tree.Root, file}, err
}

// Write adds a record, or with an error none of it.
func (w *Writer[T]) Write(rec *T) error {
	w.buf = w.buf[:0]
	if err := w.value(w.root, unsafe.Pointer(rec), time.Microsecond, 0); err != nil {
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
	units   [][]time.Duration // by type ID and field
	buf     []byte
	scratch []byte
}

func (e *encoder) long(n int64) { e.buf = binary.AppendVarint(e.buf, n) }

func (e *encoder) text(s string) {
	e.long(int64(len(s)))
	e.buf = append(e.buf, s...)
}

func (e *encoder) formatted(t *value.Type, p unsafe.Pointer) (err error) {
	e.scratch, err = t.Append(e.scratch[:0], p)
	e.text(value.StringOf(e.scratch))
	return err
}

// value writes the value at p by the schema that infer gives its type.
func (e *encoder) value(t *value.Type, p unsafe.Pointer, u time.Duration, depth int) (err error) {
	switch t.Kind {
	case value.Bool:
		e.buf = append(e.buf, *(*byte)(p))
	case value.Int:
		e.long(value.LoadInt(p, t.Size))
	case value.Uint:
		if t.Size == 8 {
			e.buf = appendUnsigned(e.buf, value.Load(p, t.Size))
		} else {
			e.long(int64(value.Load(p, t.Size)))
		}
	case value.Float:
		if t.Size == 4 {
			e.buf = binary.LittleEndian.AppendUint32(e.buf, math.Float32bits(*(*float32)(p)))
		} else {
			e.buf = binary.LittleEndian.AppendUint64(e.buf, math.Float64bits(*(*float64)(p)))
		}
	case value.String:
		e.text(*(*string)(p))
	case value.Time:
		var n int64
		if t.Layout == "" {
			n, err = value.CountOf(*(*time.Time)(p), u)
		} else if unit := value.UnixUnit(t.Layout); unit != 0 {
			n, err = value.UnixCount(*(*time.Time)(p), unit)
		} else {
			return e.formatted(t, p)
		}
		e.long(n)
	case value.Decimal:
		var d value.Scaled
		d, err = t.DecimalAt(p)
		e.scratch = d.AppendBytes(e.scratch[:0], 0)
		e.text(value.StringOf(e.scratch))
	case value.Text, value.Binary, value.JSON, value.Bytes:
		return e.formatted(t, p)
	case value.Pointer:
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

func (e *encoder) nested(t *value.Type, p unsafe.Pointer, u time.Duration, depth int) (err error) {
	switch {
	case t.Kind == value.Array && t.IsByteArray():
		e.buf = append(e.buf, unsafe.Slice((*byte)(p), t.Size)...)
		return nil
	case depth > value.MaxDepth:
		return value.DepthError(value.MaxDepth)
	case t.Kind == value.Struct:
		for i := range t.Fields {
			f := &t.Fields[i]
			if err := e.value(f.Type, unsafe.Add(p, f.Offset), e.units[t.ID][i], depth); err != nil {
				return value.In(f.Name, err)
			}
		}
		return nil
	case t.Kind == value.Map:
		e.count(t.Value(p).Len())
		e.buf, err = t.AppendEntries(e.buf, p, func(dst []byte, key, elem unsafe.Pointer) ([]byte, error) {
			e.buf = dst
			err := cmp.Or(e.formatted(t.Key, key), e.value(t.Elem, elem, u, depth))
			return e.buf, err
		})
	default:
		base, n := t.Elements(p)
		e.count(n)
		for i := 0; i < n && err == nil; i++ {
			err = e.value(t.Elem, t.Elem.At(base, i), u, depth)
		}
	}
	e.long(0)
	return err
}

// count starts the one block of an array or a map, unless that is empty.
func (e *encoder) count(n int) {
	if n > 0 {
		e.long(int64(n))
	}
}
