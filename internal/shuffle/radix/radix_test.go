package radix_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/shuffle/radix"
)

var sizes = []int{0, 1, 2, 24, 25, 255, 256, 3000, 20_000}

func TestWords(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for name, word := range map[string]func() uint64{
		"any":      r.Uint64,
		"equal":    func() uint64 { return 7 },
		"low bits": func() uint64 { return r.Uint64N(300) },
		"far bits": func() uint64 { return r.Uint64() & 0x8000_0100_0003_0001 },
		"skewed":   func() uint64 { return r.Uint64() >> r.IntN(64) },
	} {
		for _, n := range sizes {
			got := make([]uint64, n)
			for i := range got {
				got[i] = word()
			}
			want := slices.Sorted(slices.Values(got))
			radix.Words(got, make([]uint64, n))
			require.True(t, slices.Equal(want, got), "%d words: %s", n, name)
		}
	}
}

func TestStrings(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	rare := func(rarity int) func(uint32) byte { // bytes other than 0
		return func(uint32) byte { return byte(-r.IntN(3) * (r.IntN(rarity) + 1) / rarity) }
	}
	for name, byteAt := range map[string]func(uint32) byte{
		"any": rare(1), "many zeros": rare(3), "mostly zeros": rare(30),
		"few bits of many bytes": func(at uint32) byte { return byte(at % 3 / 2 * r.Uint32N(3)) },
		"late strays":            func(at uint32) byte { return byte(at%4/3*r.Uint32N(2) + r.Uint32N(20_000)/19_999*200) },
	} {
		for _, n := range sizes {
			var data []byte
			got := make([]radix.Item, n)
			for i := range got {
				got[i] = radix.Item{Off: uint32(len(data)), Len: r.Uint32N(40)}
				for at := range got[i].Len {
					data = append(data, byteAt(at))
				}
			}
			want := slices.Clone(got)
			slices.SortStableFunc(want, func(a, b radix.Item) int {
				return bytes.Compare(data[a.Off:][:a.Len], data[b.Off:][:b.Len])
			})
			radix.Strings(got, make([]radix.Item, n), slices.Clip(data))
			same := func(a, b radix.Item) bool { return a.Off == b.Off && a.Len == b.Len }
			require.True(t, slices.EqualFunc(want, got, same), "%d strings: %s", n, name)
		}
	}
}
