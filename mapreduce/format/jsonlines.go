package format

import (
	"io"
	"reflect"
	"unsafe"

	"github.com/sluice/sluice/internal/format/jsonl"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/value/json"
	"github.com/sluice/sluice/mapreduce"
)

// JSONLines reads and writes one JSON value a line. Fields are named by their json
// tag, or else as in Go, and are found in any letter case, with or without
// underscores. Other keys and blank lines are passed over. It also reads a file that
// is one array of the records, is pretty-printed or has no line breaks, but in one task.
//
// Unlike encoding/json, it never makes up a zero: a value that is null or missing
// needs a field that can be nil or is tagged omitempty, and otherwise makes a bad
// record, as does a malformed line, a wrong type or nesting past 100 levels.
//
// What it writes, it reads back unchanged, NaN and the infinities included. A
// string that is not UTF-8 is an error.
func JSONLines[T any]() Format[T] {
	codec, err := json.For(reflect.TypeFor[T](), json.Lines)
	return jsonLines[T]{codec, check("JSONLines", err)}
}

type jsonLines[T any] struct {
	codec *json.Codec
	checked
}

func (jsonLines[T]) Splitting() mapreduce.Splitting { return mapreduce.ByLine }

func (f jsonLines[T]) Open(s mapreduce.Split) (mapreduce.Reader[T], error) {
	if f.err != nil {
		return nil, f.err
	}
	return jsonl.Open[T](f.codec, s)
}

func (jsonLines[T]) Extension() string { return ".jsonl" }

func (f jsonLines[T]) Create(w io.Writer) (mapreduce.Writer[T], error) {
	if f.err != nil {
		return nil, f.err
	}
	if err := f.codec.Writable(); err != nil {
		return nil, err
	}
	return &jsonWriter[T]{w: w, codec: f.codec}, nil
}

type jsonWriter[T any] struct {
	w     io.Writer
	codec *json.Codec
	buf   []byte
	err   error // of w
}

func (w *jsonWriter[T]) Write(rec *T) error {
	const flushAt = 64 << 10
	buf, err := w.codec.Append(w.buf, w.codec.Root, unsafe.Pointer(rec))
	if err != nil {
		return err
	}
	if len(buf)-len(w.buf) >= record.MaxSize {
		return record.ErrTooLarge
	}
	if w.buf = append(buf, '\n'); len(w.buf) >= flushAt {
		return w.flush()
	}
	return nil
}

func (w *jsonWriter[T]) flush() error {
	if w.err == nil && len(w.buf) > 0 {
		_, w.err = w.w.Write(w.buf)
	}
	w.buf = w.buf[:0]
	return w.err
}

func (w *jsonWriter[T]) Close() error { return w.flush() }
