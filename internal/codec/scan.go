package codec

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/value"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080

	separator = 0x0B // between fields
	escape    = 0x0E // itself and every byte below it are written as escape, byte+0x40
	asciiMark = 0x7F // in ASCII, itself and every byte above it are written as asciiMark and hex
)

// controls marks the high bit of the first byte of w that is at most escape, and perhaps later ones.
func controls(w uint64) uint64 { return (w - ones*(escape+1)) &^ w & highs }

// shortWord gathers every byte of s, of one to seven, into a word that holds no other.
func shortWord(s string) uint64 {
	if b := value.BytesOf(s); len(b) >= 4 {
		return uint64(le.Uint32(b)) | uint64(le.Uint32(b[len(b)-4:]))<<32
	}
	return (uint64(s[0]) | uint64(s[len(s)/2])<<8 | uint64(s[len(s)-1])*0x01010000) * (1<<32 + 1)
}

// isPlain reports whether s goes on the wire as it is: it has no byte up to escape and, if ascii
// is set, none from asciiMark.
func isPlain(s string, ascii bool) bool {
	var high uint64
	if ascii {
		high = highs
	}
	special := func(w uint64) uint64 { return controls(w) | (w|(w+ones))&high }
	if len(s) < 8 {
		return s == "" || special(shortWord(s)) == 0
	}
	b := value.BytesOf(s)
	found := special(le.Uint64(b[len(b)-8:]))
	for ; len(b) > 8; b = b[8:] {
		found |= special(le.Uint64(b))
	}
	return found == 0
}

// appendPlain appends s if it has no byte up to escape, and otherwise returns dst and false.
// A short string is checked and copied by the same two overlapping loads.
func appendPlain(dst []byte, s string) (_ []byte, ok bool) {
	b, n := value.BytesOf(s), len(s)
	if n == 0 || n > 16 || cap(dst)-len(dst) < n {
		if !isPlain(s, false) {
			return dst, false
		}
		return append(dst, s...), true
	}
	out := dst[len(dst) : len(dst)+n]
	var found uint64
	switch {
	case n >= 8:
		head, tail := le.Uint64(b), le.Uint64(b[n-8:])
		le.PutUint64(out, head)
		le.PutUint64(out[n-8:], tail)
		found = controls(head) | controls(tail)
	case n >= 4:
		head, tail := le.Uint32(b), le.Uint32(b[n-4:])
		le.PutUint32(out, head)
		le.PutUint32(out[n-4:], tail)
		found = controls(uint64(head) | uint64(tail)<<32)
	default:
		out[0], out[n/2], out[n-1] = b[0], b[n/2], b[n-1]
		found = controls(shortWord(s))
	}
	if found != 0 {
		return dst, false
	}
	return dst[:len(dst)+n], true
}

const hexDigits = "0123456789abcdef"

func appendEscaped(dst []byte, s string, ascii bool) []byte {
	if !ascii || isPlain(s, ascii) {
		if dst, ok := appendPlain(dst, s); ok {
			return dst
		}
	}
	for _, b := range []byte(s) {
		switch {
		case b <= escape:
			dst = append(dst, escape, b+0x40)
		case ascii && b >= asciiMark:
			dst = append(dst, asciiMark, hexDigits[b>>4], hexDigits[b&15])
		default:
			dst = append(dst, b)
		}
	}
	return dst
}

// unescape undoes appendEscaped. If strict, it takes nothing that appendEscaped would not write.
func unescape(s string, ascii, strict bool) (string, error) {
	if isPlain(s, ascii) {
		return s, nil
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		b := s[i]
		switch {
		case b == escape:
			if i++; i == len(s) || s[i]-0x40 > escape {
				return "", errors.New("byte 0x0E must be followed by one of 0x40 to 0x4E")
			}
			b = s[i] - 0x40
		case b == asciiMark && ascii:
			var ok bool
			if b, ok = unhex(s[i+1:]); !ok || b < asciiMark {
				return "", errors.New("byte 0x7F must be followed by one of 7f to ff")
			}
			i += 2
		case strict && (b < escape || ascii && b > asciiMark):
			return "", fmt.Errorf("byte 0x%02X must be written as %+q", b, appendEscaped(nil, s[i:i+1], ascii))
		}
		out = append(out, b)
	}
	return value.StringOf(out), nil
}

func appendHex(dst, src []byte, flip byte) []byte {
	for _, b := range src {
		dst = append(dst, hexDigits[(b^flip)>>4], hexDigits[(b^flip)&15])
	}
	return dst
}

// unhex reads the two lower-case hex digits that start s.
func unhex(s string) (byte, bool) {
	if len(s) < 2 {
		return 0, false
	}
	high, low := strings.IndexByte(hexDigits, s[0]), strings.IndexByte(hexDigits, s[1])
	return byte(high<<4 | low), high|low >= 0
}

// parseHex fills all of dst from all of s.
func parseHex(dst []byte, s string, flip byte) error {
	ok := len(s) == 2*len(dst)
	for i := 0; ok && i < len(dst); i++ {
		dst[i], ok = unhex(s[2*i:])
		dst[i] ^= flip
	}
	if !ok {
		return fmt.Errorf("want %d lower-case hex digits", 2*len(dst))
	}
	return nil
}
