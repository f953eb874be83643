package table

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"unsafe"
)

// BatchSize is the most keys that are looked up together.
const BatchSize = 256

// Keys is a batch of byte strings, one after another.
type Keys struct {
	// Ends[i+1] is where key i ends, and Ends[0] is 0.
	Ends [BatchSize + 1]uint32
	// Bytes holds the keys within its capacity, which includes Window bytes from the start of each.
	Bytes []byte
}

// Window is how many bytes are moved at once for a short key, whatever its length.
const Window = 16

// At returns key i.
func (k *Keys) At(i int) []byte { return k.Bytes[k.Ends[i]:k.Ends[i+1]] }

// A key is a byte string in two words. One of up to 15 bytes is held in them,
// little-endian, with its length plus one in the last byte. A longer one has its
// hash in lo, and in hi the long tag and the offset of its length and bytes.
type key struct{ lo, hi uint64 }

// maxInline is the length of the longest key that takes no room besides its slot.
const maxInline = Window - 1

const long = 0xFF << 56

// masks[n] keeps the first n bytes of a key.
var masks = func() (m [Window]key) {
	for n := range m {
		m[n] = key{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return m
}()

func (k key) hash(seed key) uint64 {
	hi, lo := bits.Mul64(k.lo^seed.lo, k.hi^seed.hi)
	return (hi ^ lo) * 0x9E3779B97F4A7C15
}

// load puts the first n keys in t.batch, and the offsets of their home slots in
// t.Found. It reports whether any is long.
func (t *Table) load(keys *Keys, n int) (anyLong bool) {
	base, seed, shift, stride := unsafe.Pointer(unsafe.SliceData(keys.Bytes)), t.seed, t.shift&63, t.stride
	var start uint32
	for i, end := range keys.Ends[1 : n+1] {
		size := end - start
		// Reading the whole window takes no branch on the length.
		b, m := (*[Window]byte)(unsafe.Add(base, start)), &masks[size%Window]
		k := key{binary.LittleEndian.Uint64(b[:]) & m.lo, binary.LittleEndian.Uint64(b[8:])&m.hi | uint64(size+1)<<56}
		t.batch[uint8(i)], t.Found[uint8(i)] = k, Entry(k.hash(seed)>>shift*stride)
		if start = end; size > maxInline {
			anyLong = true
		}
	}
	for i := 0; anyLong && i < n; i++ {
		if b := keys.At(i); len(b) > maxInline {
			hash := maphash.Bytes(t.longSeed, b)
			t.batch[i], t.Found[i] = key{hash, long}, Entry(t.home(hash))
		}
	}
	return anyLong
}

// bytes returns the string of a slot's key, in buf if it is short and otherwise in arena.
func (k key) bytes(buf *[Window]byte, arena []byte) []byte {
	if k.hi >= long {
		b := arena[k.hi&^long:]
		return b[4 : 4+binary.LittleEndian.Uint32(b)]
	}
	binary.LittleEndian.PutUint64(buf[:], k.lo)
	binary.LittleEndian.PutUint64(buf[8:], k.hi)
	return buf[:k.hi>>56-1]
}
