package run

import "github.com/sluice/sluice/internal/shuffle/radix"

// A merge compares offset-value codes, so that what keys share at their start is
// read once and not at every comparison.
//
// A key is a row of digits. A digit holds six bytes, and then how many of them are
// real, or goesOn. The code of a key, given one that is not after it, is the place
// of the first digit in which they differ, and that digit. Given the same key, codes
// sort as keys do, and equal codes mean that keys agree up to there.
const (
	digitBytes = 6
	goesOn     = digitBytes + 1

	// Codes see only so many digits, which the stub of a large entry holds.
	maxDigits = stubKey/digitBytes - 1
	deepKey   = maxDigits * digitBytes

	samePlace = 254 // the place of the difference between equal keys

	same = 0                                  // the code of an equal key
	deep = (samePlace-maxDigits)<<56 | goesOn // of one that agrees in all the digits seen
	over = 255 << 56                          // no key has this code, or a higher one
)

func digit(key []byte, place int) uint64 {
	rest := key[place*digitBytes:]
	return radix.Prefix(rest, digitBytes)>>8 | uint64(min(len(rest), goesOn))
}

// differ returns the place, from the given one on, where the digits of a and b first differ.
func differ(a, b []byte, place int) int {
	for ; place < maxDigits; place++ {
		if d := digit(a, place); d != digit(b, place) {
			break
		} else if byte(d) != goesOn {
			return samePlace
		}
	}
	return place
}

// code returns the code of a key that differs at place.
func code(key []byte, place int) uint64 {
	switch place {
	case samePlace:
		return same
	case maxDigits:
		return deep
	}
	return uint64(samePlace-place)<<56 | digit(key, place)
}
