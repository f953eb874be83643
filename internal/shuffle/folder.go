package shuffle

import "github.com/sluice/sluice/internal/shuffle/mem"

// Folder combines the records of one goroutine, with no shuffle behind it.
type Folder[K, V any] struct {
	intake intake[K, V]
	folding[K, V]
	out func(key *K, value *V)
}

// NewFolder returns a folder that passes its contents to out, in no order,
// whenever they reach cfg.Memory and when it is closed. The pointers are valid
// during the call. Of cfg it needs only the codecs, Combine and Memory.
func NewFolder[K, V any](cfg Config[K, V], out func(key *K, value *V)) *Folder[K, V] {
	f := &Folder[K, V]{out: out}
	f.intake.init(cfg)
	f.folding, f.intake.store = newFolding(&f.intake, func() int { return share(cfg.Memory, 1) }), f
	return f
}

// Emit is like Collector.Emit.
func (f *Folder[K, V]) Emit() func(K, V) { return f.intake.emitter(nil) }

// Close passes on what is left, and releases the memory.
func (f *Folder[K, V]) Close() error { return f.intake.close() }

func (f *Folder[K, V]) flush() error {
	var key K
	var value V // a copy, as the table's memory may be unmapped
	var text mem.Strings
	f.each(func(packed []byte, v *V) {
		value = *v
		f.intake.cfg.Key.UnpackString(text.Copy(packed), &key)
		f.out(&key, &value)
	})
	return nil
}
