package output

import (
	"reflect"

	"github.com/sluice/sluice/internal/codec"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
)

// Captured is a record that a test keeps in place of writing it.
type Captured struct {
	// Original points to a shallow copy of the record, and Decoded to what the codec
	// makes of it. Decoded is nil, and Packed empty, if the codec refuses the type.
	Original, Decoded any
	Packed            string
}

// Capturer returns a function that captures records of type T.
func Capturer[T any]() func(T) Captured {
	c, err := codec.New[T](codec.Value)
	if err != nil {
		return func(rec T) Captured { return Captured{Original: &rec} }
	}
	var buf []byte
	return func(rec T) Captured {
		both := &[2]T{rec}
		buf = c.Pack(buf[:0], &both[0])
		c.Unpack(buf, &both[1])
		return Captured{&both[0], &both[1], string(buf)}
	}
}

// Recorder is an [End] as a test sees it.
type Recorder interface {
	// Record is the type of the records.
	Record() reflect.Type
	// Capture makes a sink that hands each record to use.
	Capture(use func(Captured)) task.Sink
	// Replay makes a function that emits captured records to sink.
	Replay(sink task.Sink) func(rec any)
}

// Record implements [Recorder].
func (*Ending[K, V]) Record() reflect.Type { return reflect.TypeFor[spec.Pair[K, V]]() }

// Capture implements [Recorder].
func (*Ending[K, V]) Capture(use func(Captured)) task.Sink {
	capture := Capturer[spec.Pair[K, V]]()
	return task.SinkFunc[K, V](func(key K, value V) { use(capture(spec.Pair[K, V]{Key: key, Value: value})) })
}

// Replay implements [Recorder].
func (*Ending[K, V]) Replay(sink task.Sink) func(rec any) {
	emit := sink.(task.Emitter[K, V]).Emit()
	return func(rec any) {
		pair := rec.(*spec.Pair[K, V])
		emit(pair.Key, pair.Value)
	}
}
