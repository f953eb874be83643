package column

import (
	"hash/maphash"
	"math/rand/v2"
)

// dictionary numbers the distinct values of a chunk, in the order that they come.
// It is a table of its own because a Go map takes over twice as long.
type dictionary struct {
	staged
	slots []int32 // 1 + the number of a value, or 0; at most half are taken
	seed  maphash.Seed
	salt  uint64
}

func (d *dictionary) reset() {
	d.staged.reset()
	if clear(d.slots); d.slots == nil {
		d.slots, d.seed, d.salt = make([]int32, 1024), maphash.MakeSeed(), rand.Uint64()
	}
}

// number fills index with the numbers of the page's values, and adds those that are new.
func (d *dictionary) number(index []int32, page *staged) {
	for i, w := range page.words {
		slot := d.findWord(w)
		if index[i] = *slot - 1; *slot == 0 {
			d.words = append(d.words, w)
			index[i] = d.added(slot)
		}
	}
	for i := range page.ends { // apart, so that the loop below can wait for several slots at once
		index[i] = d.hash(page.text(i))
	}
	for i := range page.ends {
		s := page.text(i)
		slot := d.findText(s, index[i])
		if index[i] = *slot - 1; *slot == 0 {
			d.addText(s)
			index[i] = d.added(slot)
		}
	}
}

func (d *dictionary) findWord(w uint64) *int32 {
	h := (w ^ d.salt) * 0x9e3779b97f4a7c15
	for i := (h ^ h>>32) * 0x9e3779b97f4a7c15 >> 32; ; i++ {
		if slot := &d.slots[i&uint64(len(d.slots)-1)]; *slot == 0 || d.words[*slot-1] == w {
			return slot
		}
	}
}

func (d *dictionary) hash(s string) int32 { return int32(maphash.String(d.seed, s)) }

func (d *dictionary) findText(s string, hash int32) *int32 {
	for i := int(hash); ; i++ {
		if slot := &d.slots[i&(len(d.slots)-1)]; *slot == 0 || d.text(int(*slot-1)) == s {
			return slot
		}
	}
}

// added puts the last value in its slot, and returns its number.
func (d *dictionary) added(slot *int32) int32 {
	n := int32(d.count())
	if *slot = n; 2*int(n) > len(d.slots) {
		d.slots = make([]int32, 4*len(d.slots))
		for i, w := range d.words {
			*d.findWord(w) = int32(i + 1)
		}
		for i := range d.ends {
			*d.findText(d.text(i), d.hash(d.text(i))) = int32(i + 1)
		}
	}
	return n - 1
}
