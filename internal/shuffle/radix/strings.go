package radix

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// Item stands for the string data[Off:Off+Len].
type Item struct {
	Word     uint64
	Off, Len uint32
}

// Strings sorts items as bytes.Compare orders their strings, keeping the order
// of equal ones. It overwrites their words. spare must be at least as long.
func Strings(items, spare []Item, data []byte) {
	if len(items) < 2 {
		return
	}
	if depth := shared(items, data, 0); !sortSparse(items, spare, data, depth) {
		sortFrom(items, spare, data, depth)
	}
}

// step is how many bytes of a string one word holds. Its last byte says how many
// of them are real, or step+1 if the string goes on.
const step = 7

// sortFrom sorts items whose strings agree in their first depth bytes.
func sortFrom(items, spare []Item, data []byte, depth uint32) {
	for i := range items {
		it := &items[i]
		left := it.Len - depth
		it.Word = Prefix(data[it.Off+depth:], min(int(left), step)) | uint64(min(left, step+1))
	}
	Words(items, spare)
	for tie := range Ties(items) {
		if len(tie) > 1 && byte(tie[0].Word) > step {
			sortFrom(tie, spare, data, depth+step+shared(tie, data, depth+step))
		}
	}
}

// shared returns how many bytes after depth all the strings have in common.
func shared(items []Item, data []byte, depth uint32) uint32 {
	common := data[items[0].Off+depth : items[0].Off+items[0].Len]
	for _, it := range items[1:] {
		s := data[it.Off+depth : it.Off+it.Len]
		n, limit := 0, min(len(s), len(common))
		for n < limit {
			if d := Prefix(s[n:], 8) ^ Prefix(common[n:], 8); d != 0 {
				n += bits.LeadingZeros64(d) / 8
				break
			}
			n += 8
		}
		if common = common[:min(n, limit)]; len(common) == 0 {
			break
		}
	}
	return uint32(len(common))
}

// Ties yields each stretch of items with equal words. The caller may change it.
func Ties(items []Item) iter.Seq[[]Item] {
	return func(yield func([]Item) bool) {
		for start := 0; start < len(items); {
			end := start + 1
			for end < len(items) && items[end].Word == items[start].Word {
				end++
			}
			if !yield(items[start:end]) {
				return
			}
			start = end
		}
	}
}

// Prefix returns at most the first n ≤ 8 bytes of b as a big-endian word, padded
// with zeros. It is fastest where b has a capacity of eight or more.
func Prefix(b []byte, n int) uint64 {
	if cap(b) < 8 {
		b = append(make([]byte, 0, 8), b...)
	}
	return binary.BigEndian.Uint64(b[:8]) &^ (^uint64(0) >> uint(8*min(n, len(b))))
}
