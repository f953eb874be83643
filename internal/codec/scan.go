package codec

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
	if b := bytesOf(s); len(b) >= 4 {
		return uint64(le.Uint32(b)) | uint64(le.Uint32(b[len(b)-4:]))<<32
	}
	return (uint64(s[0]) | uint64(s[len(s)/2])<<8 | uint64(s[len(s)-1])*0x01010000) * (1<<32 + 1)
}

// hasControl reports whether s has a byte that is at most escape.
func hasControl(s string) bool {
	if len(s) < 8 {
		return s != "" && controls(shortWord(s)) != 0
	}
	b := bytesOf(s)
	found := controls(le.Uint64(b[len(b)-8:]))
	for ; len(b) > 8; b = b[8:] {
		found |= controls(le.Uint64(b))
	}
	return found != 0
}
