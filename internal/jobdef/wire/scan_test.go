package wire

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
)

func TestFindValuesAgainstPlainCuts(t *testing.T) {
	field := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat("a", rapid.IntRange(0, 18).Draw(t, "run")) + rapid.StringMatching("[\x00\x0bab\t]{0,2}").Draw(t, "tail")
	})
	seeded.Check(t, func(t *rapid.T) {
		head, last, sorted := field.Draw(t, "key")+"\t", field.Draw(t, "last"), rapid.Bool().Draw(t, "sorted")
		values := rapid.SliceOfN(field, 0, 80).Draw(t, "values")
		slices.Sort(values)
		if rapid.Bool().Draw(t, "from the start") {
			last = ""
		}
		var text string
		for _, value := range append(values, rapid.SliceOfN(field, 0, 3).Draw(t, "unsorted")...) {
			text += head + value + "\n"
		}
		text += field.Draw(t, "other key") + "\tx\n" + strings.Repeat("z", 60)

		var s spans
		var got, want []string
		for _, span := range s[:findValues(&s, text, head, last, sorted)] {
			got = append(got, text[span.start:span.end], text[span.next:])
		}
		for rest := text; len(want) < 2*len(s); {
			line, after, whole := strings.Cut(rest, "\n")
			value, ok := strings.CutPrefix(line, head)
			if sorted {
				value = strings.TrimSuffix(value, "\t")
			}
			if !whole || !ok || sorted && value < last {
				break
			}
			want, last, rest = append(want, value, after), value, after
		}
		require.Equal(t, want, got)
	})
}
