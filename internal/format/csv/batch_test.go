package csv

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
)

func benchmarkScan[T any](header string, row func(n func(int) int) string) func(*testing.B) {
	return func(b *testing.B) {
		const rows = 400_000
		var text strings.Builder
		text.WriteString(header)
		random := rand.New(rand.NewPCG(1, 2))
		for range rows {
			text.WriteString("\n" + row(random.IntN))
		}
		table, err := NewTable(reflect.TypeFor[T](), Options{Separator: ","})
		require.NoError(b, err)
		for rec := new(T); b.Loop(); {
			r, err := Open[T](table, &part{text: text.String(), end: math.MaxInt64})
			for err == nil {
				err = r.Read(rec)
				r.Discard(len(r.Buffered()))
			}
			require.ErrorIs(b, err, io.EOF)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
	}
}

func BenchmarkScan(b *testing.B) {
	b.Run("two of four", benchmarkScan[struct {
		B int
		C float64
	}]("a,b,c,d", func(n func(int) int) string { return fmt.Sprintf("%d,%d,%d.5,%d", n(1e5), n(1e5), n(5), n(2e9)) }))
	b.Run("two of nine", benchmarkScan[struct {
		A string
		G int
	}]("a,b,c,d,e,f,g,h,i", func(n func(int) int) string {
		return fmt.Sprintf("id%03d,id%03d,id%010d,%d,%d,%d,%d,%d,%d.%06d", n(100), n(100), n(1e5), n(100), n(100), n(1e5), n(5), n(15), n(100), n(1e6))
	}))
}

func TestMarks(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		eols := rapid.Permutation([]byte("\n\r")).Draw(t, "eols")
		lf, cr := eols[0], eols[1]
		sep, quote := rapid.Byte().Draw(t, "sep"), rapid.SampledFrom([]byte{'"', '\\', 0}).Draw(t, "quote")
		some := rapid.SampledFrom([][]byte{{sep}, {'a', '\n'}, {sep, quote, '\r', '\n', 0x80, sep ^ 0x80}}).Draw(t, "some")
		text := rapid.SliceOfN(rapid.OneOf(rapid.ByteRange('0', rapid.ByteMin('0').Draw(t, "most")), rapid.SampledFrom(some)), 128, 128).Draw(t, "text")
		want, wantASCII, wantPlain, wantEnds := make([]marks, 2), true, true, []uint16{}
		for i, c := range text {
			m := &want[i/64]
			for field, set := range map[*uint64]bool{&m.end: c == sep || c == lf, &m.lf: c == lf, &m.quote: c == quote, &m.cr: c == cr} {
				if set {
					*field |= 1 << (i % 64)
				}
			}
			if wantASCII, wantPlain = wantASCII && c < 0x80, wantPlain && c != quote && c != cr; c == sep || c == lf {
				wantEnds = append(wantEnds, uint16(i+1))
			}
		}
		for _, mark := range []func([]marks, unsafe.Pointer, byte, byte, byte) (bool, bool){mark, markPortably} {
			got := make([]marks, 2)
			ascii, plain := mark(got, unsafe.Pointer(&text[0]), sep, quote, lf)
			require.Equal(t, []any{want, wantASCII, wantPlain}, []any{got, ascii, plain})
		}
		for _, list := range []func([]uint16, []marks) (int, int){list, listPortably} {
			got := make([]uint16, 128+listSlack)
			ends, lfs := list(got, want)
			require.Equal(t, []any{wantEnds, bytes.Count(text, []byte{lf})}, []any{got[:ends], lfs})
		}
	})
}

// Mostly regular rows, so that grids are long and their faults fall anywhere in 64 bytes.
func TestGridsAgree(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		sep, eol := rapid.SampledFrom(separators).Draw(t, "sep"), rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "eol")
		tr := trial{Options: Options{Separator: sep, Fixed: true}, near: 64, span: maxSpan}
		if rapid.Bool().Draw(t, "odd") {
			tr.setDialect(rapid.Uint8().Draw(t, "dialect"))
		}
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		var b strings.Builder
		b.WriteString("a" + sep + "b" + sep + "c" + eol)
		for i := range 900 {
			cell := fmt.Sprint(random.IntN(128))
			switch random.IntN(8) {
			case 0:
				cell = pick("", "", "", " ", " \t") + `"` + cell + `"`
			case 1:
				if i%3 != 1 {
					cell = pick("", "é", `"x`+sep+`y"`, `"x""y"`, `""""`, `""`, ` "x""`+sep+`"`, "\"x\ny\"", "\"x\r\n\"", strings.Repeat("z", random.IntN(70)))
				}
			}
			if random.IntN(60) == 0 {
				at := random.IntN(len(cell) + 1)
				cell = cell[:at] + pick(sep, sep[:1], eol, "\n", "\r", `"`, " ", `\`, "#", "\xe9", eol+sep+sep+eol, eol+"a"+sep+"b"+sep+"c"+eol) + cell[at:]
			}
			b.WriteString(cell + []string{sep, sep, eol}[i%3])
		}
		text := b.String() + tail
		if eol == "\r" && random.IntN(4) == 0 { // LFs that come after the head
			header := strings.Index(text, eol) + 1
			text = text[:header] + strings.Repeat(strings.Repeat("x", headSize/16)+sep+"1"+sep+"\"\r\""+eol, 16) + text[header:]
		}
		agree[struct{ A, B, C string }](t, tr, text)
		agree[struct{ B *int }](t, tr, text)
	})
}

// Long runs of plain numbers, which vector code takes four at a time, with an odd one here and there.
func TestNumbersAgree(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		sep, eol := rapid.SampledFrom(separators).Draw(t, "sep"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol")
		tr := trial{Options: Options{Separator: sep, Decimal: rapid.SampledFrom([]rune{0, '.', ','}).Draw(t, "mark")}, near: 64, span: maxSpan}
		mark := rapid.SampledFrom([]string{".", ".", ","}).Draw(t, "written")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		number := func(most int) string { return fmt.Sprintf("%019d", random.Int64())[18-random.IntN(most):] }
		var b strings.Builder
		b.WriteString("a" + sep + "b" + sep + "c" + eol + strings.Repeat("1"+sep+"2"+sep+"3"+eol, rapid.SampledFrom([]int{0, sampleRows}).Draw(t, "lead")))
		for i := range 900 {
			most := 7 + random.IntN(30)/29*4
			cell := number(most)
			if i%3 != 1 && random.IntN(8) > 0 {
				cell += mark + number(most)
			}
			if random.IntN(30) == 0 {
				at := random.IntN(len(cell) + 1)
				cell = cell[:at] + []string{"", ".", "/", ":", "-", " ", "\xb1"}[random.IntN(7)] + cell[max(at, random.IntN(len(cell)+1)):]
			}
			b.WriteString(cell + []string{sep, sep, eol}[i%3])
		}
		agree[struct {
			A float64
			B int64
			C *float64
		}](t, tr, b.String()+tail)
	})
}

// A record keeps its strings, and a place is right, wherever in a batch reading has come.
func TestBuffered(t *testing.T) {
	table, err := NewTable(reflect.TypeFor[texts](), Options{Separator: ","})
	require.NoError(t, err)
	row := func(i int) string { return fmt.Sprintf("%d,\"x\n%d\"", i, i) }
	var b strings.Builder
	var want, got []texts
	for i := 0; b.Len() < 3*headSize; i++ {
		b.WriteString("\n" + row(i))
		want = append(want, texts{fmt.Sprint(i), fmt.Sprint("x\n", i)})
	}
	r, err := Open[texts](table, &part{text: "a,b" + b.String(), end: math.MaxInt64})
	require.NoError(t, err)
	reads := 0
	for rec := (texts{}); r.Read(&rec) == nil; reads++ {
		some := r.Buffered()
		some = some[:min(len(some), reads%100)]
		got = append(append(got, rec), some...)
		r.Discard(len(some))
		place, text := r.Last()
		require.Equal(t, []string{fmt.Sprint("line ", 2*len(got)), row(len(got) - 1)}, []string{place, text})
	}
	require.True(t, slices.Equal(want, got))
	require.Less(t, reads, len(want)/10)
}

type explosive struct{}

func (*explosive) UnmarshalText(text []byte) error {
	if string(text) == "boom" {
		panic("boom")
	}
	return nil
}

func TestPanicInAFieldIsAtItsRow(t *testing.T) {
	type rec struct{ B explosive }
	table, err := NewTable(reflect.TypeFor[rec](), Options{Separator: ","})
	require.NoError(t, err)
	good := strings.Repeat("1,x\n", 100)
	r, err := Open[rec](table, &part{text: "a,b\n" + good + "2,boom\n" + good, end: math.MaxInt64})
	require.NoError(t, err)
	require.PanicsWithValue(t, "boom", func() {
		for {
			require.NoError(t, r.Read(new(rec)))
		}
	})
	place, text := r.Last()
	require.Equal(t, []string{"line 102", "2,boom"}, []string{place, text})
}
