package task

import (
	"fmt"
	"io"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/shuffle"
	"github.com/sluice/sluice/internal/spec/record"
)

type wireWriter[K, V any] struct {
	buffer
	key       *codec.Codec[K]
	value     *codec.Codec[V]
	ascii     bool
	source    byte // its letter, or 0
	routes    []string
	partition func(*K) int
	folder    *shuffle.Folder[K, V]
	pair      Pair[K, V]
}

// WireWriter implements [Middle].
func (m *Keyed[K, V]) WireWriter(j *Job, out io.Writer, source int, r Routing, memory int64) Sink {
	c, layout := m.config(j), j.Layout()
	w := &wireWriter[K, V]{buffer: buffer{w: out}, key: c.Key, value: c.Value, ascii: layout.ascii()}
	if layout.Sourced {
		w.source = byte('a' + source)
	}
	if layout.Routed {
		w.routes, w.partition = routes(r.Reducers), m.Partitioner(j, r)
	}
	if m.Combine != nil && memory > 0 {
		c.Memory = memory
		w.folder = shuffle.NewFolder(c, w.write)
	}
	return w
}

//go:noinline
func (w *wireWriter[K, V]) Emit() func(K, V) {
	if w.folder != nil {
		return w.folder.Emit()
	}
	return func(key K, value V) {
		w.pair = Pair[K, V]{key, value}
		w.write(&w.pair.Key, &w.pair.Value)
	}
}

func (w *wireWriter[K, V]) write(key *K, value *V) {
	buf := w.buf
	if w.routes != nil {
		buf = append(append(buf, w.routes[w.partition(key)]...), '\t')
	}
	buf = append(w.key.AppendWire(buf, key, w.ascii), '\t')
	if w.source != 0 {
		buf = append(buf, w.source)
	}
	// One byte is left for the TAB that Hadoop may add.
	if buf = w.value.AppendWire(buf, value, w.ascii); len(buf)-len(w.buf) >= record.MaxSize {
		w.err = fmt.Errorf("a key and value take %d MiB as a line, with their escapes: %w", (len(buf)-len(w.buf))>>20, record.ErrTooLarge)
		panic(abort{w.err})
	}
	w.endLine(buf)
}

func (w *wireWriter[K, V]) Close() error {
	if w.folder != nil {
		if err := Protect(w.folder.Close); err != nil {
			return err
		}
	}
	return w.flush()
}
