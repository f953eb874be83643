package json

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
)

func TestPlainStopsAtTheFirstSpecialByte(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.SampledFrom([]byte(" !#[]~\x7f")), 0, 100).Draw(t, "text")
		for range min(len(text), 2) {
			text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte("\"\\\x1f\xa2\xdc"))).Draw(t, "odd")
		}
		for from := range len(text) + 1 {
			want, wantASCII := from, true
			for ; want < len(text) && text[want] >= ' ' && text[want] != '"' && text[want] != '\\'; want++ {
				wantASCII = wantASCII && text[want] < 0x80
			}
			for _, plain := range []func(string, int) (int, bool){plain, plainPortably} {
				got, ascii := plain(string(text), from)
				require.Equal(t, want, got)
				require.True(t, wantASCII || !ascii)
			}
		}
	})
}
