package wire

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// spans are the places of some lines' values, and of the line after each.
type spans [64]struct{ start, end, next int }

// findValues fills s from the first lines of text, for as long as they start with
// head and, if sorted, their values do not fall, starting from last. It returns
// how many it found. Lines are short, so it works on words rather than call.
func findValues(s *spans, text, head, last string, sorted bool) int {
	n := len(head)
	if len(text) < n+16 || text[:n] != head {
		return 0
	}
	first, mask := word(text), ^uint64(0)>>(64-8*min(n, 8))
	var lastHigh, lastLow uint64
	for i, pos := 0, 0; ; i++ {
		rest := text[pos:]
		if i == len(s) || len(rest) < n+16 || (word(rest)^first)&mask != 0 || n > 8 && rest[:n] != head {
			return i
		}
		value := rest[n:]
		high, low := word(value), word(value[8:])
		size := lineEnd(high)
		if size == 8 {
			if size += lineEnd(low); size == 16 {
				if size = strings.IndexByte(value, '\n'); size < 0 {
					return i
				}
			}
		}
		s[i].start, s[i].next = pos+n, pos+n+size+1
		if sorted {
			if size > 0 && value[size-1] == '\t' { // Hadoop's, after a line that is all key
				size--
			}
			// The first 16 bytes, as a number, settle nearly every comparison.
			high = bits.ReverseBytes64(high & (1<<(8*uint(size)) - 1))
			low = bits.ReverseBytes64(low & (1<<(8*uint(max(size-8, 0))) - 1))
			_, rises := bits.Sub64(lastLow, low, 0)
			_, rises = bits.Sub64(lastHigh, high, rises)
			if (rises == 0 || i == 0) && value[:size] < last {
				return i
			}
			last, lastHigh, lastLow = value[:size], high, low
		}
		s[i].end, pos = pos+n+size, s[i].next
	}
}

// word is the first eight bytes of s. The conversion copies nothing.
func word(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

// lineEnd is the index of the first LF in a word, or 8.
func lineEnd(w uint64) int {
	const ones = 0x0101010101010101
	w ^= '\n' * ones
	return bits.TrailingZeros64((w-ones)&^w&(0x80*ones)) / 8
}
