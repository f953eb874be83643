package table

import (
	"encoding/binary"
	"slices"

	"github.com/sluice/sluice/internal/shuffle/mem"
)

// BatchSize is the most keys that are looked up together.
const BatchSize = 256

// Slack is how many places after any key's may be written over while that is made.
const Slack = 8

// Keys is a batch of byte strings. Whoever must be quick may set a short one in Words itself.
type Keys struct {
	// Words holds each key as a [Key], or else its bounds in Staged.
	Words  [BatchSize]Key
	_      [Slack]Key
	Staged []byte
	end    uint // no key from here on is staged
	buf    [window]byte
}

// A Key of up to MaxInline bytes holds them little-endian, with their number plus one in the
// last byte. In a table, a longer one has its hash in Lo, and in Hi the long tag and the
// offset of its length and bytes.
type Key struct{ Lo, Hi uint64 }

const (
	window = mem.Window
	// MaxInline is the length of the longest key that takes no room besides its slot.
	MaxInline = window - 1

	long   = 0xFE << 56
	staged = 0xFF << 56 // so that no slot has the words of a staged key
)

// Stage takes Staged with key i appended, which is under 2 GiB.
func (k *Keys) Stage(i uint, all []byte) {
	k.Words[i%BatchSize] = Key{uint64(len(k.Staged)), staged | uint64(len(all))}
	if k.end = i + 1; cap(all) == cap(k.Staged) {
		k.Staged = k.Staged[:len(all)] // which spares a write barrier
	} else {
		k.Staged = all
	}
}

// Reset starts a new batch. It lets go of Staged if that has more than most bytes of room.
func (k *Keys) Reset(most int) {
	if k.Staged, k.end = k.Staged[:0], 0; cap(k.Staged) > most {
		k.Staged = nil
	}
}

// At returns key i, valid until the next call.
func (k *Keys) At(i int) []byte {
	w := k.Words[i]
	if w.Hi >= long {
		return k.Staged[w.Lo : w.Hi&^staged]
	}
	return w.short(&k.buf)
}

func (k Key) short(buf *[window]byte) []byte {
	binary.LittleEndian.PutUint64(buf[:], k.Lo)
	binary.LittleEndian.PutUint64(buf[8:], k.Hi)
	return buf[:k.Hi>>56-1]
}

// inline moves the short ones of keys from to n out of Staged, and reports whether any are left.
func (k *Keys) inline(from, n int) (anyLong bool) {
	if from >= int(k.end) {
		return false
	}
	k.Staged = slices.Grow(k.Staged, window)
	all := k.Staged
	for i := from; i < min(n, int(k.end)); i++ {
		w := &k.Words[uint8(i)]
		switch size := w.Hi&^staged - w.Lo; {
		case w.Hi < long:
		case size > MaxInline:
			anyLong = true
		default:
			b, m := (*[window]byte)(all[w.Lo:w.Lo+window]), &mem.Prefixes[size%window]
			*w = Key{binary.LittleEndian.Uint64(b[:]) & m.Lo, binary.LittleEndian.Uint64(b[8:])&m.Hi | m.Length}
		}
	}
	return anyLong
}

// stored returns the string of a slot's key, in buf if it is short and otherwise in arena.
func (k Key) stored(buf *[window]byte, arena []byte) []byte {
	if k.Hi < long {
		return k.short(buf)
	}
	b := arena[k.Hi&^long:]
	return b[4 : 4+binary.LittleEndian.Uint32(b)]
}
