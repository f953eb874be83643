package column

import (
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
)

// dictionary numbers the distinct values of a chunk, in the order that they come.
// It is a table of its own because a Go map takes several times as long.
//
// It finds a value by a key of 64 bits: a word, the bytes of a short string, or else a hash.
type dictionary struct {
	staged
	keys  []uint64 // 0, and then that of each value
	slots []int32  // an index in keys, or 0; at most half are taken
	seed  maphash.Seed
	salt  uint64
}

const (
	lookups  = 512 // that are made at once
	maxShort = 7   // the longest string that is its own key, beside its length
)

func (d *dictionary) reset() {
	d.staged.reset()
	d.keys = append(d.keys[:0], 0)
	if clear(d.slots); d.slots == nil {
		d.slots, d.seed, d.salt = make([]int32, 1024), maphash.MakeSeed(), rand.Uint64()
	}
}

// number fills index with the numbers of the page's values, and adds those that are new.
// It fails if two strings have the same hash.
func (d *dictionary) number(index []int32, page *staged) (ok bool) {
	var buf [lookups]uint64
	for from := 0; from < len(index); from += lookups {
		part := index[from:min(from+lookups, len(index))]
		keys, hashed := buf[:len(part)], false
		if len(page.words) > 0 {
			keys = page.words[from:][:len(part)]
		} else {
			hashed = d.keysOf(keys, page, from)
		}
		if d.lookUp(part, keys) < 0 {
			d.addMissing(part, keys, page, from)
		}
		for i := 0; hashed && i < len(part); i++ {
			if d.text(int(part[i])) != page.text(from+i) {
				return false
			}
		}
	}
	return true
}

// keysOf makes the keys of the page's strings from the one at from, and reports whether any is a hash.
func (d *dictionary) keysOf(keys []uint64, page *staged, from int) (hashed bool) {
	start := page.start(from)
	for i, end := range page.ends[from:][:len(keys)] {
		if size := uint64(end - start); size <= maxShort && int(start)+8 <= len(page.bytes) {
			keys[i] = binary.LittleEndian.Uint64(page.bytes[start:])&(1<<(8*size&63)-1) | size<<56
		} else if size <= maxShort {
			var short [8]byte
			copy(short[:], page.bytes[start:end])
			keys[i] = binary.LittleEndian.Uint64(short[:]) | size<<56
		} else {
			keys[i], hashed = maphash.Bytes(d.seed, page.bytes[start:end])|1<<63, true
		}
		start = end
	}
	return hashed
}

func home(key, salt uint64) uint64 {
	h := (key ^ salt) * 0x9e3779b97f4a7c15
	return (h ^ h>>32) * 0x9e3779b97f4a7c15 >> 32
}

// lookUp numbers the keys that are in their first slot, and gives the others -1. It has no
// branch, so the processor waits for many slots at once. It returns the OR of all.
func (d *dictionary) lookUp(index []int32, keys []uint64) (all int32) {
	slots, known, salt := d.slots, d.keys, d.salt
	for i, key := range keys {
		n := slots[home(key, salt)&uint64(len(slots)-1)]
		differ := known[n] ^ key
		index[i] = (n - 1) | int32(int64(differ|-differ)>>63)
		all |= index[i]
	}
	return all
}

func (d *dictionary) addMissing(index []int32, keys []uint64, page *staged, from int) {
	for i, n := range index {
		if n >= 0 {
			continue
		}
		slot := d.find(keys[i])
		if index[i] = *slot - 1; *slot != 0 {
			continue
		}
		if len(page.words) > 0 {
			d.words = append(d.words, keys[i])
		} else {
			d.addText(page.text(from + i))
		}
		*slot, index[i] = int32(len(d.keys)), int32(len(d.keys)-1)
		if d.keys = append(d.keys, keys[i]); 2*len(d.keys) > len(d.slots) {
			d.slots = make([]int32, 4*len(d.slots))
			for n, key := range d.keys[1:] {
				*d.find(key) = int32(n + 1)
			}
		}
	}
}

func (d *dictionary) find(key uint64) *int32 {
	for i := home(key, d.salt); ; i++ {
		if slot := &d.slots[i&uint64(len(d.slots)-1)]; *slot == 0 || d.keys[*slot] == key {
			return slot
		}
	}
}
