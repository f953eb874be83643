package wire

import (
	"fmt"
	"io"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/shuffle"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
)

type writer[K, V any] struct {
	Buffer
	key       *codec.Codec[K]
	value     *codec.Codec[V]
	ascii     bool
	source    byte // its letter, or 0
	routes    []string
	partition func(*K) int
	combiner  *shuffle.Combiner[K, V]
	keys      *keySampler // nil if there is a combiner
	pair      spec.Pair[K, V]
}

// Route gives the lines of a routed [Layout] their first field.
type Route[K any] struct {
	Fields  []string
	Reducer func(*K) int
}

// NewWriter writes the emits of one source as lines. It combines them first, if
// c has a combiner and memory for it.
func NewWriter[K, V any](out io.Writer, l Layout, source int, route Route[K], c shuffle.Config[K, V]) task.Sink {
	w := &writer[K, V]{Buffer: Buffer{W: out}, key: c.Key, value: c.Value, ascii: l.ASCII(), routes: route.Fields, partition: route.Reducer}
	if l.Sourced {
		w.source = byte('a' + source)
	}
	if c.Combine != nil && c.Memory > 0 {
		w.combiner = shuffle.NewCombiner(c, w.write)
	} else {
		w.keys = &keySampler{out: out, routed: w.routes != nil}
		w.W = w.keys
	}
	return w
}

//go:noinline
func (w *writer[K, V]) Emit() func(K, V) {
	if w.combiner != nil {
		return w.combiner.Emit()
	}
	return func(key K, value V) {
		w.pair = spec.Pair[K, V]{Key: key, Value: value}
		w.write(&w.pair.Key, &w.pair.Value)
	}
}

func (w *writer[K, V]) write(key *K, value *V) {
	buf := w.Bytes
	if w.routes != nil {
		buf = append(append(buf, w.routes[w.partition(key)]...), '\t')
	}
	buf = append(w.key.AppendWire(buf, key, w.ascii), '\t')
	if w.source != 0 {
		buf = append(buf, w.source)
	}
	if buf = w.value.AppendWire(buf, value, w.ascii); len(buf)-len(w.Bytes) > maxLine {
		w.err = checkSize(len(buf) - len(w.Bytes))
		panic(guard.Abort(w.err))
	}
	w.EndLine(buf)
}

// maxLine leaves room for what Hadoop or a bundle adds to a line.
const maxLine = record.MaxSize - 64

func checkSize(line int) error {
	if line <= maxLine {
		return nil
	}
	return fmt.Errorf("a key and value take %d MiB as a line, with their escapes: %w", line>>20, record.ErrTooLarge)
}

func (w *writer[K, V]) Close() error {
	if w.combiner != nil {
		if err := guard.Protect(w.combiner.Close); err != nil {
			return err
		}
	}
	return w.Flush()
}

// Stats estimates the heaviest keys, once w is closed.
func (w *writer[K, V]) Stats() spec.Stats {
	if w.combiner != nil {
		return w.combiner.Stats()
	}
	return w.keys.Stats(func(text string) string {
		key := new(K)
		if w.key.ParseWire(text, key, w.ascii) != nil {
			return text
		}
		return shuffle.ShowKey(key)
	})
}
