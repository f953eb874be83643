package codec

import (
	"strings"
	"testing"
)

func TestScanningSeesEveryByteInEveryPlace(t *testing.T) {
	for length := 1; length < 26; length++ {
		for at := range length {
			for b := range 256 {
				s := strings.Repeat("\x0f", at) + string([]byte{byte(b)}) + strings.Repeat("~", length-at-1)
				out, ok := appendPlain(append(make([]byte, 0, 20), '<'), s)
				if ok != (b > escape) || ok && string(out) != "<"+s || !ok && string(out) != "<" {
					t.Fatalf("copied %q as %q, %v", s, out, ok)
				}
				if isPlain(s, false) != (b > escape) || isPlain(s, true) != (b > escape && b < asciiMark) {
					t.Fatalf("misjudged %q", s)
				}
			}
		}
	}
}
