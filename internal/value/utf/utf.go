// Package utf checks UTF-8 faster than the standard library, which slows to a byte at a time
// wherever text is not ASCII.
package utf

import "unicode/utf8"

// minVector is a vector, and the three bytes that its first may depend on.
const minVector = 32 + 3

// Valid is [utf8.ValidString].
func Valid(s string) bool {
	if len(s) < minVector {
		return utf8.ValidString(s)
	}
	return validLong(s)
}
