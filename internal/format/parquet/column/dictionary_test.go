package column

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDictionaryNumbersValuesInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var words, texts dictionary
	words.reset()
	texts.reset()
	wordNumbers, textNumbers := map[uint64]int32{}, map[string]int32{}
	for range 5 {
		var wordPage, textPage staged
		var wantWords, wantTexts []int32
		for range 3*lookups + 7 {
			word := random.Uint64N(3000)
			text := strings.Repeat("\x00", random.IntN(9)) + strings.Repeat(string(rune(word%300)), random.IntN(3))
			wordPage.words, wantWords = append(wordPage.words, word), append(wantWords, numberIn(wordNumbers, word))
			textPage.addText(text)
			wantTexts = append(wantTexts, numberIn(textNumbers, text))
		}
		got := make([]int32, len(wantWords))
		require.True(t, words.number(got, &wordPage))
		require.Equal(t, wantWords, got)
		require.True(t, texts.number(got, &textPage))
		require.Equal(t, wantTexts, got)
	}
}

func numberIn[K comparable](numbers map[K]int32, key K) int32 {
	if _, known := numbers[key]; !known {
		numbers[key] = int32(len(numbers))
	}
	return numbers[key]
}

func TestDictionaryNoticesEqualHashes(t *testing.T) {
	var d dictionary
	d.reset()
	var page staged
	page.addText("long enough for a hash")
	require.True(t, d.number(make([]int32, 1), &page))
	d.bytes[0]++ // as if another string had come first
	require.False(t, d.number(make([]int32, 1), &page))
}

func TestBelow(t *testing.T) {
	for at := range 19 {
		for value, want := range map[int32]bool{0: true, 4: true, 5: false, -1: false, 1<<31 - 1: false, -1 << 31: false} {
			values := make([]int32, 19)
			values[at] = value
			require.Equal(t, want, below(values, 5), "%d at %d", value, at)
		}
	}
}
