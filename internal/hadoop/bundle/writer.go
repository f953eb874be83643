package bundle

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/s2"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
)

// Writer sends the sorted records of one map task as bundles.
type Writer struct {
	format  Format
	out     *bufio.Writer
	source  int
	limit   int // of a bundle's bytes, before compression
	reducer int
	route   string

	key               []byte
	line, body, block []byte // of the bundle in hand, which there is if line is not empty
}

// NewWriter returns a writer for one of so many map tasks, which reads that source.
func NewWriter(out io.Writer, f Format, source, tasks int) *Writer {
	return &Writer{format: f, out: bufio.NewWriterSize(out, 256<<10), source: source, limit: min(reducerMemory/tasks, maxSize)}
}

// Send sends the records of one reducer. route is the field that leads there, if
// the layout has one.
func (w *Writer) Send(in task.Groups, reducer int, route string) error {
	w.reducer, w.route = reducer, route
	if err := w.format.Packer.Pack(in, w); err != nil {
		return err
	}
	return cmp.Or(w.end(), w.out.Flush())
}

// Key implements [wire.PackedSink].
func (w *Writer) Key(key []byte) (err error) {
	// Only a marshaler that does not read what it wrote can upset the order.
	if bytes.Compare(key, w.key) <= 0 {
		err = w.end()
	}
	w.key = append(w.key[:0], key...)
	return err
}

// Values implements [wire.PackedSink].
func (w *Writer) Values(values []byte) (err error) {
	for len(values) > 0 && err == nil {
		var n int
		if len(w.line) == 0 {
			n = w.format.Packer.Skip(values)
			err = w.begin(values[:n])
		} else if n = w.fit(values); n > 0 {
			w.body = appendField(appendField(w.body, w.key), values[:n])
		} else {
			err = w.end()
		}
		values = values[n:]
	}
	return err
}

// fit gives the length of the values that the bundle has room for.
func (w *Writer) fit(values []byte) (n int) {
	room := w.limit - len(w.line) - len(w.body) - len(w.key) - 2*binary.MaxVarintLen16
	if room >= len(values) {
		return len(values)
	}
	if size := w.format.Packer.Size(); size > 0 {
		return max(room, 0) / size * size
	}
	for next := 0; next <= room; next += w.format.Packer.Skip(values[next:]) {
		n = next
	}
	return n
}

func (w *Writer) begin(value []byte) (err error) {
	if w.format.Layout.Routed {
		w.line = append(append(w.line, w.route...), '\t')
	}
	w.line, err = w.format.Packer.AppendLine(w.line, w.source, w.key, value)
	if w.format.Layout.Sorted {
		w.line = append(w.line, '\t') // here Hadoop's key ends
	}
	w.body = binary.BigEndian.AppendUint32(w.body[:0], uint32(w.reducer))
	return err
}

func (w *Writer) end() error {
	if len(w.line) == 0 {
		return nil
	}
	w.block = s2.EncodeSnappy(w.block[:cap(w.block)], w.body)
	sum := binary.BigEndian.AppendUint32(nil, checksum(w.line, w.block))
	line := appendEscaped(appendEscaped(append(w.line, mark), sum), w.block)
	_, err := w.out.Write(append(line, '\n'))
	w.line = line[:0]
	return record.Blameless(err)
}
