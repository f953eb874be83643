package words

import (
	"bufio"
	"compress/gzip"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
)

func isSeparator(c rune) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f' }

// agree holds Seq and both mask functions to the plain reference.
func agree(t require.TestingT, s string) {
	if got, want := slices.Collect(Seq(s)), strings.FieldsFunc(s, isSeparator); !slices.Equal(got, want) {
		require.Equal(t, want, got, "words of %q", s)
	}
	var want uint64
	for i := range min(len(s), window) {
		if !isSeparator(rune(s[i])) {
			want |= 1 << i
		}
	}
	if s != "" && (letters(s) != want || portableLetters(s) != want) {
		require.Equal(t, []uint64{want, want}, []uint64{letters(s), portableLetters(s)}, "masks of %q", s)
	}
}

func TestEveryByteAtEveryPlace(t *testing.T) {
	for _, filler := range []string{"x", " "} {
		for c := range 256 {
			for i := range 2*window + 2 {
				agree(t, strings.Repeat(filler, i)+string([]byte{byte(c)})+filler)
			}
		}
	}
}

func TestAgreesWithFieldsFunc(t *testing.T) {
	run := rapid.Custom(func(t *rapid.T) string {
		unit := rapid.SampledFrom([]string{" ", "\t", "\n", "\r", "\f", "\v", "a", "é", "\x00", "\xa0", "\x89"})
		return strings.Repeat(unit.Draw(t, "unit"), rapid.IntRange(0, 3*window).Draw(t, "count"))
	})
	seeded.Check(t, func(t *rapid.T) { agree(t, strings.Join(rapid.SliceOf(run).Draw(t, "runs"), "")) })
}

func TestStopsEarlyAndStartsAgain(t *testing.T) {
	seq := Seq("one two three")
	for word := range seq {
		require.Equal(t, "one", word)
		break
	}
	require.Equal(t, []string{"one", "two", "three"}, slices.Collect(seq))
}

func wrapper(s string) iter.Seq[string] { return Seq(s) }

func TestAllocatesNothing(t *testing.T) {
	text, n := strings.Repeat("a few words ", 20), 0
	require.Zero(t, testing.AllocsPerRun(10, func() {
		for range wrapper(text) {
			n++
		}
	}))
	require.Equal(t, 11*60, n)
}

func FuzzSeq(f *testing.F) {
	for _, s := range []string{"", " a\tb\r\n", strings.Repeat("x", 200), strings.Repeat("ab \xff", 40)} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) { agree(t, s) })
}

var sink int

//go:noinline
func use(word string) { sink += len(word) }

// BenchmarkDictionary reads the text of Debian's dict-gcide package.
func BenchmarkDictionary(b *testing.B) {
	f, err := os.Open("/usr/share/dictd/gcide.dict.dz")
	if err != nil {
		b.Skip(err)
	}
	z, err := gzip.NewReader(f)
	require.NoError(b, err)
	var text strings.Builder
	_, err = bufio.NewReader(z).WriteTo(&text)
	require.NoError(b, err)
	require.NoError(b, f.Close())
	lines, count := strings.Split(text.String(), "\n"), len(strings.Fields(text.String()))
	for name, each := range map[string]func(string){
		"Seq": func(line string) {
			for word := range wrapper(line) {
				use(word)
			}
		},
		"strings.FieldsSeq": func(line string) {
			for word := range strings.FieldsSeq(line) {
				use(word)
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, line := range lines {
					each(line)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/word")
		})
	}
}
