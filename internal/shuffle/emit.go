package shuffle

import (
	"context"
	"sync/atomic"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/table"
	"github.com/sluice/sluice/internal/spec/goroutine"
)

// emitBuffer captures emitted records in a queue.
type emitBuffer[K, V any] struct {
	queue
	copies    *[table.BatchSize]V // the queue's values, if they are plain
	immutable *immutable[V]       // the same, if they are being combined and hold only strings
	held      int                 // the bytes of those strings
	// String keys shorter than this skip the check of the queue's size. Where a
	// value can fail to pack, only inline keys do: a longer one would stay behind.
	maxUnchecked int
	cfg          Config[K, V]

	// The codec's arguments would escape to the heap from anywhere else.
	key     K
	value   V
	scratch []byte
}

func (in *emitBuffer[K, V]) init(cfg Config[K, V]) {
	in.cfg, in.layout, in.task = cfg, layoutOf(cfg), context.Background()
	if in.maxUnchecked = maxQueued / table.BatchSize; in.valueForm == general {
		in.maxUnchecked = table.MaxInline + 1
	}
	if in.plain() {
		in.copies = new([table.BatchSize]V)
		in.values = mem.View[byte](in.copies[:])
	}
}

// emitter returns the function that takes a record. It must not be inlined: the
// compiler would then leave the calls in its copy of the closure out of line.
//
//go:noinline
func (in *emitBuffer[K, V]) emitter(owner *goroutine.Owner) func(K, V) {
	return func(k K, v V) {
		// The quick half of Allows is spelt out, since Go does not inline it into a job's package.
		var here byte
		if owner != nil && atomic.LoadUintptr(&owner.Frame) != uintptr(unsafe.Pointer(&here)) && !owner.Allows(&here) {
			return
		}
		// The sizes are constants, which leaves one case to test for.
		switch {
		case unsafe.Sizeof(k) == unsafe.Sizeof("") && in.keyForm == isString:
			if s := *(*string)(unsafe.Pointer(&k)); len(s) < in.maxUnchecked {
				in.table.Put(in.n, s)
			} else {
				in.putKey(s)
			}
		case unsafe.Sizeof(k) == 8 && in.keyForm == isWord:
			in.table.PutWord(in.n, *(*uint64)(unsafe.Pointer(&k))^in.keyMask)
		default:
			in.key = k
			in.scratch = in.cfg.Key.Pack(in.scratch[:0], &in.key)
			in.putKey(unsafe.String(unsafe.SliceData(in.scratch), len(in.scratch)))
		}
		if in.copies != nil {
			in.copies[in.n%table.BatchSize] = v
		} else if s := in.immutable; s != nil {
			p := &s.values[in.n%table.BatchSize]
			*p = v
			if in.held += s.size(unsafe.Pointer(p)); in.held > maxQueued {
				in.n++
				in.mustDrain()
				return
			}
		} else if in.valueForm == general {
			// The record counts only once its marshalers have succeeded.
			in.value = v
			in.values = in.cfg.Value.Pack(in.values[:in.ends[in.n]], &in.value)
			in.putPacked()
			return
		}
		if in.n++; in.n == table.BatchSize {
			in.mustDrain()
		}
	}
}
