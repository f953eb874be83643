package table

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Key is a byte string in two words. One of up to 15 bytes is held in them,
// little-endian, with its length plus one in the last byte. A longer one has
// the long tag there, and an offset to its bytes below that.
type Key struct{ lo, hi uint64 }

const (
	maxShort = 15
	long     = 0xFF << 56
	page     = 4096
)

// masks[n] keeps the first n bytes of a key.
var masks = func() (m [maxShort + 1]Key) {
	for n := range m {
		m[n] = Key{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return m
}()

// Loadable reports whether Load accepts s: it is short, and the 16 bytes at its
// start lie in one page, so reading past its end cannot fault.
func Loadable(s string) bool {
	return uint(len(s)-1) < maxShort && uintptr(unsafe.Pointer(unsafe.StringData(s)))%page <= page-16
}

// Load returns the key of a Loadable string, with no branch on its length.
//
//go:nocheckptr
//go:norace
func Load(s string) Key {
	b, m := (*[16]byte)(unsafe.Pointer(unsafe.StringData(s))), &masks[len(s)&maxShort]
	return Key{
		binary.LittleEndian.Uint64(b[:]) & m.lo,
		binary.LittleEndian.Uint64(b[8:])&m.hi | uint64(len(s)+1)<<56,
	}
}

// Word returns the key whose bytes are w, big-endian.
func Word(w uint64) Key { return Key{bits.ReverseBytes64(w), (8 + 1) << 56} }

// bytes returns the string of k, in buf if it is short and otherwise in arena,
// where it follows its length.
func (k Key) bytes(buf *[16]byte, arena []byte) []byte {
	if k.hi >= long {
		b := arena[k.hi&^long:]
		return b[4 : 4+binary.LittleEndian.Uint32(b)]
	}
	binary.LittleEndian.PutUint64(buf[:], k.lo)
	binary.LittleEndian.PutUint64(buf[8:], k.hi)
	return buf[:k.hi>>56-1]
}

// BatchSize is the most keys that are looked up together.
const BatchSize = 64

// Batch holds keys that wait to be looked up.
type Batch struct {
	Keys  [BatchSize]Key
	arena []byte
	buf   [16]byte
}

// Stage returns the key of any string under 4 GiB, valid in b until Reset.
func (b *Batch) Stage(s string) Key {
	if len(s) <= maxShort {
		var buf [16]byte
		copy(buf[:], s)
		return Key{binary.LittleEndian.Uint64(buf[:]), binary.LittleEndian.Uint64(buf[8:]) | uint64(len(s)+1)<<56}
	}
	k := Key{hi: long | uint64(len(b.arena))}
	b.arena = append(binary.LittleEndian.AppendUint32(b.arena, uint32(len(s))), s...)
	return k
}

// Staged returns how many bytes of long keys b holds.
func (b *Batch) Staged() int { return len(b.arena) }

// Bytes returns the string of Keys[i], valid until the next call.
func (b *Batch) Bytes(i int) []byte { return b.Keys[i].bytes(&b.buf, b.arena) }

// Reset forgets the long keys.
func (b *Batch) Reset() { b.arena = b.arena[:0] }
