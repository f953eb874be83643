package jsonl_test

import (
	"encoding/json"
	"io"
	"math"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/mapreduce/format"
)

type row struct{ N int }

func read[T any](text string, cuts ...int) ([]T, []splittest.Bad, error) {
	return splittest.ReadAll(format.JSONLines[T](), splittest.Cut("f", []byte(text), cuts...)...)
}

type stream struct{ io.Reader }

func (stream) Name() string                    { return "-" }
func (stream) Bounds() (start, end int64)      { return 0, math.MaxInt64 }
func (s stream) Open(int64) (io.Reader, error) { return s.Reader, nil }

var layouts = map[string]string{
	"lines":                 "{\"n\":1}\n{\"n\":2}\n{\"n\":3}",
	"an array":              `[{"n":1},{"n":2,"s":"]},{\""},{"n":3}]`,
	"an element a line":     "[\n{\"n\":1},\n{\"n\":2},\n{\"n\":3}\n]\n",
	"an array a line":       "[]\n[{\"n\":1},{\"n\":2}]\n[{\"n\":3}]\n",
	"pretty, with a BOM":    lines.BOM + "\r\n{\r\n \"n\": 1,\r\n \"in\":\r\n{\"n\":9}\r\n}\r\n{\r\n \"n\": 2\r\n}\r\n" + lines.BOM + "{\"n\": 3}\r\n",
	"broken after a key":    "{\"n\":\n1}\n{\"n\":2}\n{\"n\":3}\n",
	"end to end":            `{"n":1}{"n":2} {"n":3}`,
	"end to end, later on":  "{\"n\":1}\n{\"n\":2}{\"n\":3}\n",
	"a word near the start": "{\"x\":-Infinity,\"y\":\"\\u00e9\",\n\"n\":1}{\"n\":2}{\"n\":3}",
}

func TestEveryLayoutWhereverItIsCut(t *testing.T) {
	want := []row{{1}, {2}, {3}}
	for name, text := range layouts {
		t.Run(name, func(t *testing.T) {
			for cut := range len(text) + 1 {
				got, bad, err := read[row](text, cut, cut+3)
				require.NoError(t, err, cut)
				require.Empty(t, bad, cut)
				require.Equal(t, want, got, cut)
			}
			got, _, err := splittest.ReadAll(format.JSONLines[row](), stream{iotest.OneByteReader(strings.NewReader(text))})
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}

func TestAnArrayIsOneRecordOfATypeThatTakesOne(t *testing.T) {
	slices, _, err := read[[]int]("[1,\n2]\n[3]")
	require.NoError(t, err)
	assert.Equal(t, [][]int{{1, 2}, {3}}, slices)
	numbers, _, err := read[int]("[1,\n2]\n[3]")
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2, 3}, numbers)
}

func TestAMisfitIsABadRecordWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"[{\"n\":1},\n {\"é\":0,\n  \"n\":\"x\"},{\"n\":3}]": "line 3: column 7: field N:",
		"{\"n\":1}\n{\"n\":\"x\"}{\"n\":3}\n":                "line 2: column 6: field N:",
		"{\"n\":1}\n{\"n\":3}{\"n\":\"x\"}\n":                "line 2: column 13: field N:",
		"{\"n\":\n{\"n\":1}\n{\"n\":3}\n":                    "line 1: column 6: field N:",
	} {
		got, bad, err := read[row](text)
		require.NoError(t, err, text)
		assert.Equal(t, []row{{1}, {3}}, got, text)
		require.Len(t, bad, 1, text)
		assert.Contains(t, bad[0].Place+": "+bad[0].Err.Error(), want)
	}
}

func TestDamageFailsTheFile(t *testing.T) {
	for text, want := range map[string]string{
		`[{"n":1},{"n":2}`:                "line 1: the file is cut off",
		`[{"n":1},`:                       "cut off",
		"[\n":                             "cut off",
		`{"n":1}{"n":2,"ok":tr`:           "cut off",
		"{\n\"n\": 1":                     "line 2: the file is cut off",
		"{\"n\":1}\n{\"n\":2,\"s\":\"a":   "line 2: the file is cut off",
		"[{\"n\":1}\n {\"n\":2}]":         "line 2: column 2: want a comma or ]",
		`[{"n":1},]`:                      "line 1: column 10: want a value",
		"{\n\"n\" 1\n}\n{\n\"n\": 2\n}\n": "line 2: column 5: want a colon",
	} {
		_, _, err := read[row](text)
		assert.ErrorContains(t, err, want, text)
	}
}

type endless struct{ text string }

func (e endless) Read(p []byte) (n int, _ error) {
	for len(p)-n >= len(e.text) {
		n += copy(p[n:], e.text)
	}
	return n + copy(p[n:], strings.Repeat(" ", len(p)-n)), nil
}

func TestAnArrayIsReadInBoundedMemory(t *testing.T) {
	element := `{"n":1,"s":"` + strings.Repeat("x", 1000) + `"},`
	r, err := format.JSONLines[row]().Open(stream{io.MultiReader(strings.NewReader("["), endless{element})})
	require.NoError(t, err)
	for range 100_000 { // more than a line may hold
		require.NoError(t, r.Read(new(row)))
	}
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	assert.Less(t, stats.HeapAlloc, uint64(16<<20))
	runtime.KeepAlive(r)
}

func TestATagNamesItsKeyExactlyEnough(t *testing.T) {
	type trade struct {
		ID    *string `json:"id"`
		Price *int    `json:"p"`
		Peak  *int    `json:"P"`
	}
	got, _, err := read[trade](`{"_id":"x","P":2,"p":1}` + "\n" + `{"ID":"y","p":1}`)
	require.NoError(t, err)
	assert.Equal(t, []trade{{nil, new(1), new(2)}, {new("y"), new(1), nil}}, got)
}

func FuzzLayouts(f *testing.F) {
	for _, text := range layouts {
		f.Add(text, uint8(5))
	}
	type loose struct{ N json.RawMessage }
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		whole, bad, err := read[loose](text)
		parts, partsBad, partsErr := read[loose](text, int(cut))
		require.Equal(t, err == nil, partsErr == nil, "%v, %v", err, partsErr)
		if err == nil {
			require.Equal(t, whole, parts)
			require.Len(t, partsBad, len(bad))
		}
		var elements []map[string]any
		if json.Unmarshal([]byte(text), &elements) == nil && len(elements) > 0 && elements[0] != nil {
			require.NoError(t, err)
			require.Equal(t, len(elements), len(whole)+len(bad))
		}
	})
}
