package utf

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func agrees(t *testing.T, s string) {
	if got := Valid(s); got != utf8.ValidString(s) {
		t.Fatalf("Valid(%q) = %v", s, got)
	}
}

func TestEveryPairOfBytesIsJudgedAsByTheStandardLibrary(t *testing.T) {
	pad := strings.Repeat("a", minVector)
	for pair := range 1 << 16 {
		s := string([]byte{byte(pair >> 8), byte(pair)})
		for _, rest := range []string{"", "\x80", "\xbf\x80", "\x80\x80\x80"} {
			agrees(t, s+rest+pad)
			agrees(t, pad+s+rest)
		}
	}
}

func TestCharactersAndFaultsAreSeenAtEveryPlace(t *testing.T) {
	pieces := []string{
		"é", "犬", "😀", "\U0010ffff", "\ufffd", "\x80", "\xc3", "\xe7\x8a", "\xf0\x9f\x98", "\xe7\x8aa\x80",
		"\xf0\x9fa\x80", "é\x80", "😀\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff",
	}
	for _, filler := range []string{"a", "я"} {
		for before := range 70 {
			for after := range 70 {
				for _, piece := range pieces {
					// The bytes round the string must not count.
					s := "\xf0" + strings.Repeat(filler, before) + piece + strings.Repeat(filler, after) + "\x80"
					agrees(t, s[1:len(s)-1])
				}
			}
		}
	}
}

func FuzzValid(f *testing.F) {
	f.Add(strings.Repeat("aé犬😀", 9))
	f.Fuzz(agrees)
}

func BenchmarkValid(b *testing.B) {
	for name, piece := range map[string]string{"ascii": "plain text", "latin": "über den ", "cyrillic": "да и я"} {
		s := strings.Repeat(piece, 15)
		for way, valid := range map[string]func(string) bool{"ours": Valid, "standard": utf8.ValidString} {
			b.Run(name+"/"+way, func(b *testing.B) {
				b.SetBytes(int64(len(s)))
				for b.Loop() {
					valid(s)
				}
			})
		}
	}
}
