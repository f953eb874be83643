package shuffle

import (
	"github.com/sluice/sluice/internal/shuffle/mem"
	spec "github.com/sluice/sluice/internal/spec"
)

// Combiner combines the records of one goroutine, with no shuffle behind it.
type Combiner[K, V any] struct {
	emitBuffer emitBuffer[K, V]
	combineTable[K, V]
	out func(key *K, value *V)
}

// NewCombiner returns a combiner that passes its contents to out, in no order,
// whenever they reach cfg.Memory and when it is closed. The pointers are valid
// during the call. Of cfg it needs only the codecs, Combine and Memory.
func NewCombiner[K, V any](cfg Config[K, V], out func(key *K, value *V)) *Combiner[K, V] {
	f := &Combiner[K, V]{out: out}
	f.emitBuffer.init(cfg)
	f.combineTable, f.emitBuffer.store = newCombineTable(&f.emitBuffer, func() int { return share(cfg.Memory, 1) }), f
	return f
}

// Emit is like Collector.Emit.
func (f *Combiner[K, V]) Emit() func(K, V) { return f.emitBuffer.emitter(nil) }

// Stats estimates the heaviest keys, as they were before they were combined.
func (f *Combiner[K, V]) Stats() spec.Stats { return f.emitBuffer.hot.Stats(f.emitBuffer.cfg.showKey) }

// Close passes on what is left, and releases the memory.
func (f *Combiner[K, V]) Close() error { return f.emitBuffer.close() }

func (f *Combiner[K, V]) flush() error {
	var key K
	var value V // a copy, as the table's memory may be unmapped
	var text mem.Strings
	f.each(func(packed []byte, v *V) {
		value = *v
		f.emitBuffer.cfg.Key.UnpackString(text.Copy(packed), &key)
		f.out(&key, &value)
	})
	return nil
}
