package csv

import (
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/testing/seeded"
)

// part is a split whose reads may be short, and that counts the bytes it gives.
type part struct {
	text       string
	start, end int64
	wrap       func(io.Reader) io.Reader
	opened     []*strings.Reader
	sizes      int
}

func (p *part) Name() string               { return "f" }
func (p *part) Bounds() (start, end int64) { return p.start, p.end }

func (p *part) Open(offset int64) (io.Reader, error) {
	r := strings.NewReader(p.text[min(offset, int64(len(p.text))):])
	p.opened, p.sizes = append(p.opened, r), p.sizes+r.Len()
	if p.wrap != nil {
		return p.wrap(r), nil
	}
	return r, nil
}

func (p *part) bytesRead() int {
	n := p.sizes
	for _, r := range p.opened {
		n -= r.Len()
	}
	return n
}

type (
	texts struct{ A, B string }
	mixed struct {
		A int16
		B float64
		C string
	}
	pointers struct {
		A *string
		B *float64
		C *int8
	}
	numbers struct {
		A float32
		B uint64
		C *int
		D int64
	}
)

// trial is one way to read a file.
type trial struct {
	Options
	near, span int64
	slowly     bool
	wrap       func(io.Reader) io.Reader
}

// setDialect turns on an option for each bit.
func (tr *trial) setDialect(bits uint8) {
	tr.NoQuotes, tr.KeepSpaces, tr.Footer = bits&1 != 0, bits&2 != 0, int(bits>>2&1)
	if bits&8 != 0 {
		tr.Escape = '\\'
	}
	if bits&16 != 0 {
		tr.Comment = "#"
	}
	tr.Null = []string{"", "", `\N`, "1"}[bits>>5&3]
	tr.HasNull = bits>>5&3 > 0
}

// transcript lists every record and bad record, with its place and text.
func transcript[T any](t require.TestingT, tr trial, text string, cuts ...int64) (all []string, err error) {
	table, err := NewTable(reflect.TypeFor[T](), tr.Options)
	require.NoError(t, err)
	var start, blanks int64
	for _, end := range append(cuts[:len(cuts):len(cuts)], math.MaxInt64) {
		if end == start {
			continue
		}
		r, err := open[T](table, &part{text: text, start: start, end: end, wrap: tr.wrap}, tr.near, tr.span)
		if err != nil {
			return all, err
		}
		read := r.Read
		if start = end; tr.slowly {
			read = func(rec *T) error { return r.readSlowly(unsafe.Pointer(rec)) }
		}
		for {
			var rec T
			if err = read(&rec); errors.Is(err, io.EOF) {
				blanks += r.Blanks()
				break
			} else if err != nil && !record.IsBad(err) {
				return all, err
			}
			place, row := r.Last()
			all = append(all, fmt.Sprintf("%s %q %s", place, row, describe(rec, err)))
		}
	}
	return append(all, fmt.Sprint(blanks, " blank")), nil
}

func describe(rec any, err error) string {
	if err != nil {
		return err.Error()
	}
	var b strings.Builder
	for _, v := range reflect.ValueOf(rec).Fields() {
		fmt.Fprintf(&b, "%#v ", reflect.Indirect(v))
	}
	return b.String()
}

// agree holds a trial to the general path reading the file in one piece.
func agree[T any](t require.TestingT, tr trial, text string, cuts ...int64) {
	want, wantErr := transcript[T](t, trial{Options: tr.Options, near: tr.near, span: tr.span, slowly: true}, text)
	got, err := transcript[T](t, tr, text, cuts...)
	require.Equal(t, wantErr == nil, err == nil, "cut at %v: %v, %v", cuts, wantErr, err)
	if err == nil || len(cuts) == 0 {
		require.Equal(t, want, got, "cut at %v", cuts)
	}
}

var (
	separators = []string{",", ";", "\t", "::", " ", "→"}
	// The fast path leaves the end of a file alone.
	tail = strings.Repeat("\n", 100)
)

// Any bytes at all, with a look-back and a limit small enough to matter.
func TestCutsChangeNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		sep := rapid.SampledFrom(separators).Draw(t, "sep")
		piece := rapid.SampledFrom([]string{"a", "bcd", `"`, `""`, sep, sep + `"`, `"` + sep, "\"\n", "\n", "\n", "\r", "\r\n", " ", ":", `\`, `\`, "#", "\xe9"})
		text := strings.Join(rapid.SliceOfN(piece, 10, 60).Draw(t, "pieces"), "")
		tr := trial{
			Options: Options{Separator: sep, Fixed: true, NoHeader: rapid.Bool().Draw(t, "bare")},
			near:    rapid.Int64Range(1, 16).Draw(t, "near"), span: rapid.Int64Range(8, 80).Draw(t, "span"),
		}
		tr.setDialect(rapid.Uint8().Draw(t, "dialect"))
		if !tr.NoHeader {
			text = "\ufeffa \"title\r\nb" + sep + "a\r\n" + text
		}
		var every []int64
		for offset := range int64(len(text)) + 2 {
			agree[texts](t, tr, text, offset)
			every = append(every, offset)
		}
		agree[texts](t, tr, text, every...)
	})
}

func TestFastPathAgrees(t *testing.T) {
	cell := rapid.OneOf(
		rapid.StringMatching(`[0-9]{1,4}`),
		rapid.StringMatching(`-?[0-9]{1,20}`),
		rapid.StringMatching(`-?[0-9]{0,9}[.,][0-9]{0,9}`),
		rapid.StringMatching(`[0-9]{1,3}[.,][0-9]{14,19}`),
		rapid.StringMatching(`[0-9 ".,:a\t\r\n/-]{0,6}`),
		rapid.StringMatching(`("")?x{50,130}\n?`),
		rapid.SampledFrom([]string{"", " ", guard, guard + "=", "'", "32767", "32768", "-32768", "1\xb0", "16777217", `\N`, `a\`, `\"`, "#", "é"}),
	)
	seeded.Check(t, func(t *rapid.T) {
		sep, eol := rapid.SampledFrom(separators).Draw(t, "sep"), rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "eol")
		tr := trial{Options: Options{Separator: sep, Decimal: rapid.SampledFrom([]rune{0, 0, '.', ','}).Draw(t, "mark")}, near: 64, span: maxSpan}
		tr.setDialect(rapid.Uint8().Draw(t, "dialect"))
		header := rapid.Permutation([]string{"a", "b", "c", "d", "e"}).Draw(t, "header")
		text := strings.Join(header, sep) + eol
		for range 40 { // one odd cell in a row, so that it decides the outcome
			row := []string{"1", "2", "3", "4", "5"}
			form := rapid.SampledFrom([]string{"%s", "%s", `"%s"`, " %s", ` "%s" `}).Draw(t, "form")
			row[rapid.IntRange(0, 4).Draw(t, "column")] = fmt.Sprintf(form, cell.Draw(t, "cell"))
			text += strings.Join(row, sep) + eol
		}
		cut := rapid.Int64Range(0, int64(len(text))).Draw(t, "cut")
		agree[mixed](t, tr, text+tail)
		agree[numbers](t, tr, text+tail, cut)
		agree[pointers](t, tr, text+tail)
		agree[struct{ E string }](t, tr, text+tail)
	})
}

// Each cell at which the fast path has to stop, in each column and style.
func TestFastPathEdges(t *testing.T) {
	cells := []string{
		"", " ", "\t", ".", "-", "-0", "1.", ".5", "1.234", "1,234", "1.2.3", "-1.234", "32767", "32768", "-32768", "-32769", "16777217",
		"1234567.", "12345678", "123456789", "1234567x9", "12345678901234567", "18446744073709551616", "0.1234567890123456789", "1\xb0",
		"a ", " a", "a\t", "a:b", "5\"", guard, guard + "=", "'",
	}
	for _, sep := range []string{",", ";", "::"} {
		for _, clues := range [][]string{{"1"}, {"4.5"}, {`"4,5"`}, {"4.5", `"4,5"`}} {
			var b strings.Builder
			row := func(cells ...string) { b.WriteString(strings.Join(cells, sep) + "\n") }
			row("a", "b", "c", "d")
			for i := range sampleRows {
				row("1", clues[i%len(clues)], "1", "1")
			}
			for _, cell := range cells {
				for _, cell := range []string{cell, `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`} {
					row(cell, "2", "3", "4")
					row("1", cell, "3", "4")
					row("1", "2", cell, "4")
					row("1", "2", "3", cell)
					row(cell, "", "", "")
				}
			}
			tr, text := trial{Options: Options{Separator: sep}, near: 64, span: maxSpan}, b.String()+tail
			agree[mixed](t, tr, text)
			agree[numbers](t, tr, text)
			agree[texts](t, tr, text)
			agree[pointers](t, tr, text)
			agree[struct{ D string }](t, tr, text)
		}
	}
}

func TestFastPathIsTaken(t *testing.T) {
	table, err := NewTable(reflect.TypeFor[mixed](), Options{Separator: ","})
	require.NoError(t, err)
	text := "a , b , c\n" + strings.Repeat("1,2.5,x\n-1, 2,\"y\r\n\"\"\"\n", 100)
	for _, end := range []int64{1000, math.MaxInt64} {
		r, err := Open[mixed](table, &part{text: text, end: end})
		require.NoError(t, err)
		for range 20 {
			require.NoError(t, r.Read(new(mixed)))
		}
		assert.Empty(t, r.cells, "the general path ran")
	}
}

func TestFastPathStopsAtTheSplit(t *testing.T) {
	text := "a,b\n" + strings.Repeat("1,2\n3,4\r\n\r5,\"\n\"\n", 12) + tail
	for offset := range int64(len(text)) {
		agree[texts](t, trial{Options: Options{Separator: ","}, near: 64, span: maxSpan}, text, offset)
	}
}

func FuzzReader(f *testing.F) {
	f.Add("a,b,c,d\n1,2.5,\"x\"\"\r\ny\",-4\r\n,,,\n 7 ,\"1,234\",3,123456789012\n", uint8(0), uint16(20), uint16(30), uint8(0))
	f.Add("sep=;\ntitle\nd;c;b;a\n1;2;3,5;4\r1;2;1.234;4", uint8(0), uint16(3), uint16(31), uint8(0x14))
	f.Add("1::2.25::\"x\" y::4\n1::2::3::4\n", uint8(0x83), uint16(9), uint16(18), uint8(0x4b))
	f.Add("\xff\xfea\x00,\x00b\x00\n\x001\x00,\x002\x00", uint8(0x40), uint16(1), uint16(9), uint8(8))
	f.Fuzz(func(t *testing.T, text string, flags uint8, a, b uint16, dialect uint8) {
		tr := trial{Options: Options{Separator: separators[int(flags&7)%len(separators)], NoHeader: flags&0x80 != 0}, near: 8, span: 24}
		if tr.setDialect(dialect); flags&0x40 == 0 {
			text, tr.span = text+tail, 1024
		}
		cuts := []int64{int64(min(a, b)), int64(max(a, b))}
		[]func(require.TestingT, trial, string, ...int64){agree[texts], agree[mixed], agree[numbers], agree[struct{ D float64 }]}[flags>>4&3](t, tr, text, cuts...)
	})
}

// Rows lie across the ends of blocks, which are reused.
func TestManyBlocks(t *testing.T) {
	var b strings.Builder
	b.WriteString("sep=;\r\na;b;c;d;e\r\n")
	for i := 0; b.Len() < 1200<<10; i++ {
		fmt.Fprintf(&b, "%d;%d;%d;%d;\"%s\r\n\"\"\"\r\n", i, i*i, i%7, -i, strings.Repeat("x", i%500))
	}
	for _, wrap := range []func(io.Reader) io.Reader{nil, iotest.HalfReader, iotest.DataErrReader} {
		tr := trial{Options: Options{Separator: ","}, near: 1 << 10, span: maxSpan, wrap: wrap}
		agree[numbers](t, tr, b.String(), 900<<10)
		agree[struct{ A, E string }](t, tr, b.String(), 900<<10)
	}
}

func TestLookBackIsBounded(t *testing.T) {
	const span = 256 << 10
	table, err := NewTable(reflect.TypeFor[texts](), Options{Separator: ","})
	require.NoError(t, err)
	for name, c := range map[string]struct {
		row  string
		most int
	}{
		"quotes":       {"1,\"a\nb\"\n", 0},
		"no quotes":    {"1,2\n", span},
		"empty quotes": {"1,\"\"\n", span},
	} {
		p := &part{text: "a,b\n" + strings.Repeat(c.row, 1<<20), start: 3 << 20, end: math.MaxInt64}
		_, err := table.open(p, 4<<10, span)
		require.NoError(t, err)
		assert.Less(t, p.bytesRead(), 2*headSize+c.most+32<<10, name)
	}
}

func TestReadErrorIsNoEnd(t *testing.T) {
	broken := errors.New("broken")
	text := "a,b\n" + strings.Repeat("1,"+strings.Repeat("x", 1000)+"\n", 2000)
	for _, size := range []int64{0, 1, 100, 600 << 10} {
		wrap := func(r io.Reader) io.Reader { return io.MultiReader(io.LimitReader(r, size), iotest.ErrReader(broken)) }
		table, err := NewTable(reflect.TypeFor[texts](), Options{Separator: ","})
		require.NoError(t, err)
		for _, start := range []int64{0, 1 << 20} {
			r, err := Open[texts](table, &part{text: text, start: start, end: math.MaxInt64, wrap: wrap})
			for err == nil {
				var rec texts
				if err = r.Read(&rec); err == nil {
					require.Len(t, rec.B, 1000)
				}
			}
			assert.ErrorIs(t, err, broken)
			assert.False(t, record.IsBad(err))
		}
	}
}
