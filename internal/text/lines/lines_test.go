package lines_test

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/internal/text/lines"
)

func drain(t require.TestingT, r *lines.Reader) (all, places []string) {
	for {
		var line string
		err := r.Read(&line)
		if lines.AtEnd(err) {
			return all, places
		}
		require.NoError(t, err)
		place, text := r.Last()
		require.Equal(t, line, text)
		all, places = append(all, line), append(places, place)
	}
}

var lineBreak = regexp.MustCompile("\r\n|\r|\n")

func reference(text string) []string {
	all := lineBreak.Split(text, -1)
	if all[len(all)-1] == "" {
		all = all[:len(all)-1]
	}
	return append([]string(nil), all...)
}

// checkCuts wants each line once, under its number, however the file is cut.
func checkCuts(t require.TestingT, text string, offsets ...int) {
	var got []string
	for _, s := range splittest.Cut("f", []byte(text), offsets...) {
		r, err := lines.Open(s)
		require.NoError(t, err)
		all, places := drain(t, r)
		for i, place := range places {
			require.Equal(t, fmt.Sprint("line ", len(got)+i+1), place)
		}
		got = append(got, all...)
	}
	require.Equal(t, reference(strings.TrimPrefix(text, lines.BOM)), got, "cut at %v", offsets)
}

func TestLines(t *testing.T) {
	long := strings.Repeat("x", 700_000)
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"empty":            {"", nil},
		"LF":               {"a\nb\n", []string{"a", "b"}},
		"no final break":   {"a\nb", []string{"a", "b"}},
		"CRLF":             {"a\r\nb\r\n", []string{"a", "b"}},
		"CR":               {"a\rb\r", []string{"a", "b"}},
		"empty lines":      {"\n\r\r\n\n", []string{"", "", "", ""}},
		"BOM":              {lines.BOM + "a\n" + lines.BOM + "b", []string{"a", lines.BOM + "b"}},
		"only a BOM":       {lines.BOM, nil},
		"past a block":     {"a\n" + long + "\r\nb", []string{"a", long, "b"}},
		"CRLF over blocks": {long[:8191] + "\r\nb", []string{long[:8191], "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := lines.Open(splittest.Cut("f", []byte(c.text))[0])
			require.NoError(t, err)
			got, _ := drain(t, r)
			assert.Equal(t, c.want, got)
		})
	}
}

func TestEveryCut(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "bc", "\n", "\r", "\r\n", lines.BOM})
	seeded.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 20).Draw(t, "pieces"), "")
		var every []int
		for offset := range len(text) + 2 {
			checkCuts(t, text, offset)
			every = append(every, offset)
		}
		checkCuts(t, text, every...)
	})
}

func FuzzLines(f *testing.F) {
	f.Add(lines.BOM+"a\r\nb\rc\n\nd", uint16(2), uint16(5))
	f.Fuzz(func(t *testing.T, text string, a, b uint16) {
		if lines.CheckText(text) == nil && !strings.HasPrefix(text, "\xff\xfe") && !strings.HasPrefix(text, "\xfe\xff") {
			checkCuts(t, text, int(min(a, b)), int(max(a, b)))
		}
		got, _ := drain(t, lines.New(iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(text)))))
		require.Equal(t, reference(text), got)
	})
}

func TestLinesAreSafeToKeep(t *testing.T) {
	var want []string
	for i := range 100_000 {
		want = append(want, fmt.Sprint("line ", i))
	}
	r := lines.New(iotest.HalfReader(strings.NewReader(strings.Join(want, "\n"))))
	got := make([]string, len(want))
	for i := range got {
		require.NoError(t, r.Read(&got[i]))
	}
	assert.True(t, slices.Equal(want, got))
}

func TestReadErrorIsNoEnd(t *testing.T) {
	broken := errors.New("broken")
	r := lines.New(io.MultiReader(strings.NewReader("a\nhal"), iotest.ErrReader(broken)))
	var line string
	require.NoError(t, r.Read(&line))
	assert.ErrorIs(t, r.Read(&line), broken)
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestEndlessLine(t *testing.T) {
	assert.ErrorIs(t, lines.New(endless{}).Read(new(string)), record.ErrTooLarge)
}

func TestRewind(t *testing.T) {
	want := strings.Repeat("0123456789abcdefg", 200_000)
	blocks := lines.NewBlocks(strings.NewReader(want))
	var text string
	var done int
	step := func() {
		var err error
		text, err = blocks.Extend(blocks.Rewind(text))
		if err != nil || !strings.HasPrefix(want[done:], text) {
			t.Fatalf("wrong text after byte %d: %v", done, err)
		}
		done, text = done+len(text)-5, text[len(text)-5:]
	}
	for range 4 { // until the blocks are full-sized
		step()
	}
	assert.Zero(t, testing.AllocsPerRun(5, step))
}

func TestWhatIsNotTextIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"\xff\xfea\x00\n\x00": "UTF-16",
		"\xfe\xff\x00a\x00\n": "UTF-16",
		"\xff\xfe\x34\x6c":    "UTF-16",
		"\xff\xfe\t1\n":       "", // a record on the wire
		"\x1f\x8b\x08\x00\n":  "end its name with .gz",
		"PK\x03\x04\x14":      "zip or spreadsheet",
		"f" + strings.Repeat("\x00", 256) + "ustar  \x00": "tar archive",
		"PK\nObj\x01": "",
	} {
		r, err := lines.Open(splittest.Cut("f", []byte(text))[0])
		require.NoError(t, err)
		if err := r.Read(new(string)); want != "" {
			assert.ErrorContains(t, err, want, "%q", text)
		} else {
			assert.NoError(t, err, "%q", text)
		}
	}
}
