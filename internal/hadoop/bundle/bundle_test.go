package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/hadoop/partition"
	"github.com/sluice/sluice/internal/jobdef/wire"
	"github.com/sluice/sluice/internal/testing/testjob"
)

// write gives the bundles of one map task.
func write(t require.TestingT, w Writer, lines []string) []string {
	var out bytes.Buffer
	w.Out = &out
	for _, line := range lines {
		_, err := io.WriteString(&w, line+"\n")
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return slices.Collect(strings.Lines(out.String()))
}

func bySortKey(l wire.Layout) func(a, b string) int {
	return func(a, b string) int { return strings.Compare(l.SortKey(a), l.SortKey(b)) }
}

// Whatever order ties arrive in, each reducer gets its own lines, sorted by key.
func TestLinesArriveSortedAtTheirReducer(t *testing.T) {
	field := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "\x0b", "\x0eA", "\xe9", strings.Repeat("x", 60)}), 0, 3).Draw(t, "parts"), "")
	})
	testjob.Property(t, func(t *rapid.T) {
		w := Writer{
			Layout:   wire.Layout{Routed: rapid.Bool().Draw(t, "routed"), Sorted: rapid.Bool().Draw(t, "sorted")},
			Reducers: rapid.IntRange(1, 3).Draw(t, "reducers"),
			Tasks:    rapid.SampledFrom([]int{1, 50_000, 500_000, 1 << 30}).Draw(t, "tasks"),
			Memory:   rapid.IntRange(1, 3000).Draw(t, "memory"),
		}
		line := rapid.Custom(func(t *rapid.T) string {
			line := field.Draw(t, "key") + "\t" + field.Draw(t, "value")
			if w.Layout.Routed {
				line = rapid.SampledFrom([]string{"0\t", "1\t", "2\t"}).Draw(t, "route") + line
			}
			return line
		})
		var lines, bundles []string
		for _, own := range rapid.SliceOfN(rapid.SliceOfN(line, 0, 80), 1, 4).Draw(t, "lines") {
			lines, bundles = append(lines, own...), append(bundles, write(t, w, own)...)
		}
		bundles = rapid.Permutation(bundles).Draw(t, "arrival")
		slices.SortStableFunc(bundles, bySortKey(w.Layout))

		route := partition.ByLine(w.Layout, w.Reducers)
		for reducer := range w.Reducers {
			own := func(all []string) []string {
				return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return route([]byte(s)) != reducer })
			}
			text, err := io.ReadAll(iotest.HalfReader(NewReader(strings.NewReader(strings.Join(own(bundles), "")), w.Layout, reducer, w.Reducers)))
			require.NoError(t, err)
			got := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' })
			require.True(t, slices.IsSortedFunc(got, bySortKey(w.Layout)), "%q", got)
			require.ElementsMatch(t, own(lines), got)
		}
	})
}

func TestAReducerHoldsOneBundleOfEachRun(t *testing.T) {
	const tasks, perTask = 3, 20_000
	for name, keys := range map[string]int{"one key": 1, "few keys": 7, "many keys": 1 << 30} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			var bundles []string
			for range tasks {
				lines := make([]string, perTask)
				for i := range lines {
					lines[i] = fmt.Sprint(random.IntN(keys), "\t", random.Int())
				}
				bundles = append(bundles, write(t, Writer{Reducers: 1, Tasks: 8000, Memory: 1 << 30}, lines)...)
			}
			assert.Less(t, len(bundles), tasks*perTask/50)
			slices.SortStableFunc(bundles, bySortKey(wire.Layout{}))
			r, most := NewReader(strings.NewReader(strings.Join(bundles, "")), wire.Layout{}, 0, 1).(*reader), 0
			for err := error(nil); err == nil; most = max(most, len(r.open)) {
				_, err = r.Read(make([]byte, 30))
			}
			assert.LessOrEqual(t, most, tasks+1)
		})
	}
}

func TestAllRunsFitTheReducer(t *testing.T) {
	for _, tasks := range []int{1, 12, 1000, 100_000} {
		total := 0
		for nth := 1; nth < 100_000; nth++ {
			total += tasks * size(tasks, nth)
		}
		assert.LessOrEqual(t, total, reducerMemory, tasks)
	}
}

func TestFaultsAreNotAnEnd(t *testing.T) {
	broken := errors.New("broken pipe")
	tests := map[string]struct {
		in   io.Reader
		want error
	}{
		"cut after a mark":    {strings.NewReader("a\t1\x01\n"), errDamaged},
		"shares more than is": {strings.NewReader("a\t1\x01$b\n"), errDamaged},
		"no count":            {strings.NewReader("a\t1\x01\x02b\n"), errDamaged},
		"another's key":       {strings.NewReader("a\t1\nb\t1\n"), errMisrouted},
		"a read fails":        {io.MultiReader(strings.NewReader("a\t1\x01 b\t2\n"), iotest.ErrReader(broken)), broken},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			_, err := io.ReadAll(NewReader(tt.in, wire.Layout{}, 0, 2))
			assert.ErrorIs(t, err, tt.want)
		})
	}
}

func FuzzReader(f *testing.F) {
	f.Add("a\t1\x01\"2\x01 b\t\nb\t3\n", false)
	f.Add("\t\t\x01!x\n\t\t\r\x01", true)
	f.Fuzz(func(t *testing.T, text string, sorted bool) {
		got, err := io.ReadAll(NewReader(strings.NewReader(text), wire.Layout{Sorted: sorted}, 0, 1))
		if err != nil {
			require.ErrorIs(t, err, errDamaged)
			return
		}
		require.NotContains(t, string(got), string(rune(mark)))
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		require.Equal(t, len(slices.Collect(strings.Lines(text)))+strings.Count(text, string(rune(mark))), bytes.Count(got, []byte("\n")))
	})
}
