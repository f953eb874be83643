package shuffle

import (
	"context"
	"math/bits"
	"runtime"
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
	cfg       Config[K, V]

	value V // the codec's argument would escape to the heap from anywhere else
}

func (in *emitBuffer[K, V]) init(cfg Config[K, V]) {
	in.cfg, in.layout, in.task = cfg, layoutOf(cfg), context.Background()
	in.limit, in.short = table.BatchSize, in.keyFields != nil
	if in.plain() {
		in.copies = new([table.BatchSize]V)
		in.values = mem.View[byte](in.copies[:])
	}
}

// emitter returns the function that takes a record. Go compiles that in the job's
// package, where it inlines nothing of ours, so the common cases are spelt out.
// It must not be inlined itself: that would leave its other calls out of line too.
//
//go:noinline
func (in *emitBuffer[K, V]) emitter(owner *goroutine.Owner) func(K, V) {
	return func(k K, v V) {
		var here byte
		if owner != nil && atomic.LoadUintptr(&owner.Frame) != uintptr(unsafe.Pointer(&here)) && !owner.Allows(&here) {
			return
		}
		n := in.n % table.BatchSize
		// The sizes are constants, which leaves one case to test for.
		switch {
		case unsafe.Sizeof(k) == unsafe.Sizeof("") && in.keyForm == isString:
			// Reading a whole window takes no branch on the length, and cannot fault within a page.
			s := *(*string)(unsafe.Pointer(&k))
			if p := unsafe.Pointer(unsafe.StringData(s)); mem.Overreads && uint(len(s)-1) < table.MaxInline && uintptr(p)%mem.Page <= mem.Page-mem.Window {
				window, m := (*table.Key)(p), &mem.Prefixes[len(s)&table.MaxInline]
				in.keys.Words[n] = table.Key{Lo: window.Lo & m.Lo, Hi: window.Hi&m.Hi | m.Length}
			} else {
				in.putString(s)
			}
		case unsafe.Sizeof(k) == 8 && in.keyForm == isWord:
			in.keys.Words[n] = table.Key{Lo: bits.ReverseBytes64(*(*uint64)(unsafe.Pointer(&k)) ^ in.keyMask), Hi: (8 + 1) << 56}
		default:
			// No codec keeps a key's address. Hiding that keeps k off the heap, without a copy.
			address := uintptr(unsafe.Pointer(&k))
			key, left, size := *(*unsafe.Pointer)(unsafe.Pointer(&address)), 1, uintptr(0)
			place := (*[mem.Window]byte)(unsafe.Pointer(&in.keys.Words[n]))
			if in.short {
				*place = [mem.Window]byte{}
				left, size = in.keyFields.Pack(key, unsafe.Pointer(place))
			}
			if left == 0 && size <= table.MaxInline {
				place[table.MaxInline] = byte(size + 1)
			} else {
				in.putKey(key)
			}
			runtime.KeepAlive(k)
		}
		if in.copies != nil {
			in.copies[n] = v
		} else if s := in.immutable; s != nil {
			s.values[n] = v
			if in.held += s.size(unsafe.Pointer(&s.values[n])); in.held > maxQueued {
				in.limit = 0
			}
		} else if in.valueForm == general {
			// The record counts only once its marshalers have succeeded.
			in.value = v
			in.putValue(in.cfg.Value.Pack(in.values[:in.ends[n]], &in.value))
		}
		if in.n = n + 1; in.n >= in.limit {
			in.atLimit()
		}
	}
}
