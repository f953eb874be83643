package shuffle

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/table"
)

// A form says how much of the codec a type can do without.
type form uint8

const (
	general  form = iota
	isString      // a key that packs as its bytes
	isWord        // eight bytes that pack big-endian, XOR a mask
	isRaw         // a small value that packs as its memory
	isEmpty       // a value that packs as nothing, and is stored as one byte so that it can be counted
)

const (
	maxRaw    = 64       // larger values are not worth copying into a queue or a table
	maxQueued = 32 << 10 // bytes of long keys and packed values
)

func keyForm[K any](c *codec.Codec[K]) (form, uint64) {
	if c.IsString() {
		return isString, 0
	}
	return wordForm(c)
}

func valueForm[V any](c *codec.Codec[V]) (form, uint64) {
	switch {
	case c.Size() == 0:
		return isEmpty, 0
	case c.Raw() && c.Size() <= maxRaw:
		return isRaw, 0
	}
	return wordForm(c)
}

func wordForm[T any](c *codec.Codec[T]) (form, uint64) {
	var v T
	if mask, ok := c.Word(); ok && unsafe.Sizeof(v) == 8 {
		return isWord, mask
	}
	return general, 0
}

// A store keeps records until it is flushed.
type store interface {
	// absorb takes the first n records of the intake, and reports whether it is
	// time to flush.
	absorb(n int) (full bool, err error)
	flush() error
	free()
}

// intake captures emitted records, and queues them for a store.
type intake[K, V any] struct {
	n                  int
	keyForm, valueForm form
	keyMask, valueMask uint64
	batch              table.Batch

	plain  *[table.BatchSize]V      // the values, if raw or words
	packed []byte                   // the values, if general; otherwise, after pack
	ends   [table.BatchSize + 1]int // value i is packed[ends[i]:ends[i+1]]

	cfg   Config[K, V]
	store store
	err   error
	// The codec's arguments would escape to the heap from anywhere else.
	key     K
	value   V
	scratch []byte
}

func (in *intake[K, V]) init(cfg Config[K, V], s store) {
	in.cfg, in.store = cfg, s
	in.keyForm, in.keyMask = keyForm(cfg.Key)
	in.valueForm, in.valueMask = valueForm(cfg.Value)
	if in.valueForm == isRaw || in.valueForm == isWord {
		in.plain = new([table.BatchSize]V)
	}
}

// emitter returns the function that takes a record. It must not be inlined: the
// compiler would then leave the calls in its copy of the closure out of line.
//
//go:noinline
func (in *intake[K, V]) emitter() func(K, V) {
	return func(k K, v V) {
		var key table.Key
		switch {
		case unsafe.Sizeof(k) == unsafe.Sizeof("") && in.keyForm == isString && table.Loadable(*(*string)(unsafe.Pointer(&k))):
			key = table.Load(*(*string)(unsafe.Pointer(&k)))
		case unsafe.Sizeof(k) == 8 && in.keyForm == isWord:
			key = table.Word(*(*uint64)(unsafe.Pointer(&k)) ^ in.keyMask)
		default:
			in.key = k
			key = in.stageKey()
		}
		i := uint(in.n) % table.BatchSize
		in.batch.Keys[i] = key
		if in.plain != nil {
			in.plain[i] = v
		} else if in.valueForm == general {
			in.value = v
			in.packValue(i)
		}
		if in.n++; in.n == table.BatchSize {
			in.mustDrain()
		}
	}
}

func (in *intake[K, V]) stageKey() table.Key {
	if in.batch.Staged() > maxQueued {
		in.mustDrain()
	}
	var s string
	if in.keyForm == isString {
		s = *(*string)(unsafe.Pointer(&in.key))
	} else {
		in.scratch = in.cfg.Key.Pack(in.scratch[:0], &in.key)
		s = mem.String(in.scratch)
	}
	if len(s) > maxRecord {
		panic(&Error{in.end(errTooLarge)})
	}
	return in.batch.Stage(s)
}

// packValue makes in.value the value of record i. If a marshaler panics, the
// queue is as it was.
func (in *intake[K, V]) packValue(i uint) {
	in.packed = in.cfg.Value.Pack(in.packed[:in.ends[i]], &in.value)
	in.ends[i+1] = len(in.packed)
	if len(in.packed) > maxQueued {
		if in.ends[i+1]-in.ends[i] > maxRecord {
			panic(&Error{in.end(errTooLarge)})
		}
		in.n++
		in.mustDrain()
		in.n = -1 // the caller has yet to count the record
	}
}

// pack returns the first n values as they are stored, one after another.
func (in *intake[K, V]) pack(n int) []byte {
	switch in.valueForm {
	case isRaw:
		return mem.View[byte](in.plain[:n])
	case isWord:
		b := in.packed[:0]
		for _, w := range mem.View[uint64](in.plain[:n]) {
			b = binary.BigEndian.AppendUint64(b, w^in.valueMask)
		}
		in.packed = b
		return b
	case isEmpty:
		return zeros[:n]
	}
	return in.packed[:in.ends[n]]
}

var zeros [table.BatchSize]byte

// storedSize returns the length of every stored value, or -1 if it varies.
func storedSize[V any](c *codec.Codec[V]) int {
	if c.Size() == 0 {
		return 1
	}
	return c.Size()
}

func (in *intake[K, V]) mustDrain() {
	if err := in.drain(false); err != nil {
		panic(&Error{err})
	}
}

// drain empties the queue into the store, and flushes that if it is full or if
// told to. An error ends the intake.
func (in *intake[K, V]) drain(flush bool) error {
	n := in.n
	in.n = 0
	if in.err == nil {
		if err := in.feed(n, flush); err != nil {
			in.err = in.end(err)
		}
	}
	in.batch.Reset()
	return in.err
}

func (in *intake[K, V]) feed(n int, flush bool) (err error) {
	defer catch(&err)
	full, err := in.store.absorb(n)
	if err == nil && (full || flush) {
		return in.store.flush()
	}
	return err
}

// end frees the store and makes later emits fail. It returns the first reason given.
func (in *intake[K, V]) end(reason error) error {
	if in.err == nil {
		in.err = reason
		in.store.free()
	}
	return in.err
}

// close flushes everything and ends the intake.
func (in *intake[K, V]) close() error {
	if errors.Is(in.err, errClosed) {
		return nil
	}
	if err := in.drain(true); err != nil {
		return err
	}
	_ = in.end(errClosed)
	return nil
}
