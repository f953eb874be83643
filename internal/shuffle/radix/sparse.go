package radix

import "math/bits"

// Ids, dates and the fields of a struct differ in few bits of many bytes. One word can
// hold those bits of a long stretch, which saves a pass over the strings for every seven bytes.
const (
	minSparse  = 1 << 10 // fewer strings are in the cache anyway
	sparseSpan = 32      // bytes that are looked at
	trial      = 64      // strings from which it is guessed whether that pays
)

// A field is the low bits of one byte of every string, above which they all agree.
type field struct{ at, width, mask uint8 }

// sparseFields returns the first fields in which the strings differ, padded with zeros,
// as many as it is likely to take to tell n apart. It returns none if a plain word holds as much.
func sparseFields(items []Item, data []byte, depth uint32, n int, fields []field) []field {
	var first, differ [sparseSpan / 8]uint64
	for i, it := range items {
		s := data[it.Off+depth : it.Off+it.Len]
		for j := range differ {
			w := Prefix(s[min(8*j, len(s)):], 8)
			if i == 0 {
				first[j] = w
			}
			differ[j] |= w ^ first[j]
		}
	}
	for at, total := 0, 0; at < sparseSpan && total < min(2*bits.Len(uint(n)), 56); at++ {
		if width := bits.Len8(uint8(differ[at/8] >> (56 - at%8*8))); width > 0 {
			fields, total = append(fields, field{uint8(at), uint8(width), 1<<width - 1}), total+width
		}
	}
	if len(fields) == 0 || fields[len(fields)-1].at < step {
		return nil
	}
	return fields
}

// sortSparse sorts items whose strings agree in their first depth bytes, if they are of that kind.
func sortSparse(items, spare []Item, data []byte, depth uint32) (sorted bool) {
	var room [sparseSpan]field
	if len(items) < minSparse || sparseFields(items[:trial], data, depth, len(items), room[:0]) == nil {
		return false
	}
	fields := sparseFields(items, data, depth, len(items), room[:0])
	if fields == nil {
		return false
	}
	for i := range items {
		it := &items[i]
		it.Word = gather(data[it.Off+depth:it.Off+it.Len], fields)
	}
	Words(items, spare)
	for tie := range Ties(items) {
		if len(tie) > 1 {
			sortFrom(tie, spare, data, depth+shared(tie, data, depth))
		}
	}
	return true
}

func gather(s []byte, fields []field) (w uint64) {
	for _, f := range fields {
		if w <<= f.width & 63; int(f.at) < len(s) {
			w |= uint64(s[f.at] & f.mask)
		}
	}
	return w
}
