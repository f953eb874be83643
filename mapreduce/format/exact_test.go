package format_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

// relay emits through Give, and keeps what it is handed.
type relay[I, K, V any] struct {
	Give func(mapreduce.Emit[K, V])
	Keep func(I)
}

func (r *relay[I, K, V]) Map(in I, emit mapreduce.Emit[K, V]) error {
	if r.Give != nil {
		r.Give(emit)
	}
	if r.Keep != nil {
		r.Keep(in)
	}
	return nil
}

func fromStdin(text string) mapreduce.Options {
	return mapreduce.Options{Input: []string{"-"}, Stdin: strings.NewReader(text)}
}

func readPairs[K, V any](t *testing.T, options mapreduce.Options) (got []mapreduce.Pair[K, V]) {
	t.Helper()
	keep := &relay[mapreduce.Pair[K, V], int, int]{Keep: func(p mapreduce.Pair[K, V]) { got = append(got, p) }}
	_, err := local.Engine{Workers: 1}.Run(t.Context(), mapreduce.MapOnly("read", keep), options)
	assert.NoError(t, err)
	return got
}

func survivesText[K, V any](t *testing.T, key K, value V) {
	t.Helper()
	want, options := []mapreduce.Pair[K, V]{{Key: key, Value: value}}, fromStdin("go")
	options.Output = filepath.Join(t.TempDir(), "out")
	_, err := local.Engine{Workers: 1}.Run(t.Context(), mapreduce.MapOnly("write", &relay[string, K, V]{Give: func(emit mapreduce.Emit[K, V]) { emit(key, value) }}), options)
	require.NoError(t, err)
	assert.Equal(t, want, readPairs[K, V](t, mapreduce.Options{Input: []string{options.Output}}))
}

func TestDefaultTextReadsBackExactly(t *testing.T) {
	for _, s := range []string{
		`"C:\temp"`, `"a\n"`, strconv.Quote(`"a\n"`), `"\U00000022a"`, "\ufeffword", "\ufeff", "PK\x03\x04", "\x1f\x8b\x08", "BZh91AY&SY", "", `\E`, `\E\E`,
	} {
		survivesText(t, s, s)
		survivesText(t, s, mapreduce.None{})
		survivesText(t, &s, [2]*string{&s, nil})
	}
	survivesText(t, &struct{ A, B string }{}, new(new("")))
	survivesText(t, new(*int), new([]int))
	survivesText(t, net.IP(nil), 1)
}

func TestTextThatOnlyLooksQuotedStaysAsItIs(t *testing.T) {
	for _, s := range []string{`"word"`, `""`, `"\"a\\n\""`, `"\ufeff"`, `"\x22"`} {
		got := readPairs[string, *string](t, fromStdin(s+"\t"+s))
		assert.Equal(t, []mapreduce.Pair[string, *string]{{Key: s, Value: &s}}, got)
	}
}

// meteredSplit counts the bytes that are read from it.
type meteredSplit struct {
	data       string
	start, end int64
	read       *int
}

func (s meteredSplit) Name() string               { return "f" }
func (s meteredSplit) Bounds() (start, end int64) { return s.start, s.end }
func (s meteredSplit) Open(offset int64) (io.Reader, error) {
	return io.TeeReader(strings.NewReader(s.data[offset:]), s), nil
}

func (s meteredSplit) Write(b []byte) (int, error) {
	*s.read += len(b)
	return len(b), nil
}

func firstRecord[T any](in mapreduce.Input[T], data string) (rec T, err error) {
	r, err := in.Open(meteredSplit{data, 0, int64(len(data)), new(int)})
	if err == nil {
		err = r.Read(&rec)
	}
	return rec, err
}

type wrappedTime struct{ time.Time }

type timeInside struct{ At *time.Time }

func (w timeInside) MarshalJSON() ([]byte, error)  { return json.Marshal(w.At) }
func (w *timeInside) UnmarshalJSON(b []byte) error { return json.Unmarshal(b, &w.At) }

type timeParam struct {
	At   time.Time `inject:"at"`
	Keep func(time.Time)
}

func (p *timeParam) Map(string, mapreduce.Emit[int, int]) error {
	p.Keep(p.At)
	return nil
}

func TestNoTimeIsInTheLocalZone(t *testing.T) {
	const text = "2024-07-01T12:00:00+02:00"
	before := *time.Local
	*time.Local = *time.FixedZone("CEST", 7200)
	t.Cleanup(func() { *time.Local = before })

	type row struct {
		Plain   time.Time
		Wrapped wrappedTime
		Inside  timeInside
		List    []time.Time
	}
	got := map[string]time.Time{}
	note := func(name string, r row, err error) {
		require.NoError(t, err)
		got[name], got[name+" wrapped"], got[name+" inside"], got[name+" list"] = r.Plain, r.Wrapped.Time, *r.Inside.At, r.List[0]
	}
	r, err := firstRecord(format.JSONLines[row](), fmt.Sprintf(`{"Plain":%[1]q,"Wrapped":%[1]q,"Inside":%[1]q,"List":[%[1]q]}`, text))
	note("JSON", r, err)
	r, err = firstRecord(format.CSV[row](format.NoHeader()), fmt.Sprintf(`%[1]s,%[1]s,"""%[1]s""",[%[1]q]`, text))
	note("CSV", r, err)
	pairs := readPairs[int, row](t, fromStdin(fmt.Sprintf("1\t%[1]s\t%[1]s\t%[1]q\t[%[1]q]", text)))
	note("text", pairs[0].Value, nil)
	for name, params := range map[string]map[string]string{"parameter": {"at": text}, "default": nil} {
		job := mapreduce.MapOnly("at", &timeParam{Keep: func(at time.Time) { got[name] = at }}).Param("at", r.Plain.Local(), "")
		options := fromStdin("go")
		options.Params = params
		_, err = local.Engine{Workers: 1}.Run(t.Context(), job, options)
		require.NoError(t, err)
	}
	require.Len(t, got, 14)
	for name, at := range got {
		assert.Equal(t, text, at.Format(time.RFC3339), name)
		assert.NotSame(t, time.Local, at.Location(), name)
	}
}

func TestDecodedRecordsHaveALimit(t *testing.T) {
	type item struct {
		Wide [1 << 12]int64 `json:",omitzero" avro:"-"`
		Note *string
	}
	type row struct {
		Items []item
		Ptrs  []*item
		ByKey map[int]item
	}
	const count = 10_000 // of 32 KiB each
	empties, entries := strings.Repeat("{},", count)+"{}", `"0":{}`
	for i := range count {
		entries += `,"` + strconv.Itoa(i+1) + `":{}`
	}
	for _, line := range []string{`{"Items":[` + empties + `]}`, `{"Ptrs":[` + empties + `]}`, `{"ByKey":{` + entries + `}}`} {
		_, err := firstRecord(format.JSONLines[row](), line)
		assert.ErrorContains(t, err, "limit of 256 MiB", line[:10])
		runtime.GC()
	}

	var file bytes.Buffer
	type narrow struct{ Items []struct{ Note *string } }
	w, err := format.Avro[narrow]().Create(&file)
	require.NoError(t, err)
	require.NoError(t, w.Write(&narrow{make([]struct{ Note *string }, count)}))
	require.NoError(t, w.Close())
	_, err = firstRecord(format.Avro[row](), file.String())
	assert.ErrorContains(t, err, "limit of 256 MiB")
}

func TestLongCSVRowIsNotReadByEverySplit(t *testing.T) {
	type row struct {
		N    int
		Text string
	}
	const size, splits = 24 << 20, 24
	data := "N,Text\n1," + strings.Repeat("x", size) + "\n2,y\n"
	var read int
	var got []int
	for start := 0; start < len(data); start += size / splits {
		r, err := format.CSV[row]().Open(meteredSplit{data, int64(start), int64(min(start+size/splits, len(data))), &read})
		for err == nil {
			var rec row
			if err = r.Read(&rec); err == nil {
				got = append(got, rec.N)
			}
		}
		require.Equal(t, io.EOF, err)
	}
	assert.Equal(t, []int{1, 2}, got)
	assert.Less(t, read, 8*size)
}
