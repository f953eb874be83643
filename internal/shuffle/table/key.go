package table

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/mem"
)

// A key is a byte string in two words. One of up to 15 bytes is held in them,
// little-endian, with its length plus one in the last byte. A longer one has its
// hash in lo, and in hi the long tag and the offset of its length and bytes.
type key struct{ lo, hi uint64 }

// MaxInline is the length of the longest key that takes no room besides its slot.
const MaxInline = 15

const (
	long = 0xFF << 56
	page = 4096
)

// masks[n] keeps the first n bytes of a key.
var masks = func() (m [MaxInline + 1]key) {
	for n := range m {
		m[n] = key{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return m
}()

func (t *Table) hash(k key) uint64 {
	hi, lo := bits.Mul64(k.lo^t.seed.lo, k.hi^t.seed.hi)
	return (hi ^ lo) * 0x9E3779B97F4A7C15
}

// Put makes a copy of s, which is under 2 GiB, the key at place i of the batch.
//
//go:nocheckptr
//go:norace
func (t *Table) Put(i uint, s string) {
	// Reading 16 bytes whatever the length takes no branch on it, and cannot
	// fault as long as they lie in one page.
	p := unsafe.Pointer(unsafe.StringData(s))
	if uint(len(s)-1) >= MaxInline || uintptr(p)%page > page-16 {
		t.putAny(i, s)
		return
	}
	b, m := (*[16]byte)(p), &masks[len(s)&MaxInline]
	k := key{
		binary.LittleEndian.Uint64(b[:]) & m.lo,
		binary.LittleEndian.Uint64(b[8:])&m.hi | uint64(len(s)+1)<<56,
	}
	t.warm(t.enqueue(i, k, t.hash(k)))
}

// PutWord is Put for the eight bytes of w, big-endian.
func (t *Table) PutWord(i uint, w uint64) {
	k := key{bits.ReverseBytes64(w), (8 + 1) << 56}
	t.warm(t.enqueue(i, k, t.hash(k)))
}

func (t *Table) putAny(i uint, s string) {
	if len(s) <= MaxInline {
		var b [16]byte
		copy(b[:], s)
		k := key{binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[8:]) | uint64(len(s)+1)<<56}
		t.warm(t.enqueue(i, k, t.hash(k)))
		return
	}
	k := key{maphash.String(t.longSeed, s), long | uint64(len(t.staged))}
	t.staged = append(binary.LittleEndian.AppendUint32(t.staged, uint32(len(s))), s...)
	t.warm(t.enqueue(i, k, k.lo))
}

func (t *Table) enqueue(i uint, k key, hash uint64) uint64 {
	q := &t.batch[i%BatchSize]
	q.lo, q.hi, q.hash = k.lo, k.hi, hash
	return hash
}

// warm starts to fetch the home of a hash, which the caller's next records give
// the time to arrive.
func (t *Table) warm(hash uint64) {
	if t.far != nil {
		mem.Prefetch((*byte)(unsafe.Add(t.far, hash>>t.shift*t.stride)))
	}
}

// Staged returns how many bytes of long keys the batch holds.
func (t *Table) Staged() int { return len(t.staged) }

// Key returns the key at place i of the batch, valid until the next call.
func (t *Table) Key(i int) []byte { return t.batch[i].bytes(&t.buf, t.staged) }

// MaxKept is the size of the largest buffer that is kept from batch to batch.
const MaxKept = 256 << 10

// EndBatch forgets the keys of the batch.
func (t *Table) EndBatch() {
	if t.staged = t.staged[:0]; cap(t.staged) > MaxKept {
		t.staged = nil
	}
}

// bytes returns the string of k, in buf if it is short and otherwise in arena.
func (k key) bytes(buf *[16]byte, arena []byte) []byte {
	if k.hi >= long {
		return k.record(arena)[4:]
	}
	binary.LittleEndian.PutUint64(buf[:], k.lo)
	binary.LittleEndian.PutUint64(buf[8:], k.hi)
	return buf[:k.hi>>56-1]
}

// record returns the length and bytes of a long key.
func (k key) record(arena []byte) []byte {
	b := arena[k.hi&^long:]
	return b[:4+binary.LittleEndian.Uint32(b)]
}
