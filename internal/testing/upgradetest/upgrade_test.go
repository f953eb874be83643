package upgradetest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

var write = flag.String("write", "", "write this release's files to the new folder `DIR`")

const (
	stored = "testdata/first-release"
	// writtenIn is the folder that the stored ledger knows its inputs by.
	writtenIn = "/tmp/first-release"
)

// flat fits every format.
type flat struct {
	Text  string
	Int   int64
	Small uint8
	Float float64
	Short float32
	OK    bool
	When  time.Time
	Maybe *int
	Note  *string
}

// nested fits all but CSV.
type nested struct {
	Bytes  []byte
	List   []string
	Counts map[string]int
	Inner  *struct{ X, Y float64 }
	Wait   time.Duration
}

type record[V any] = mapreduce.Pair[string, V]

var texts = []string{
	"plain", "", " padded ", "a\tb", "two\nlines", "cr\r\nlf", "a,b;c|d", `say "hi"`, `"open`, `back\slash`, `\N`, "NA", "null", "nan",
	"=1+1", "+44 20 7946 0000", "-5", "@name", "'quote", "#hash", "007", "2,345", "Köln 東京 🙂", "nul\x00", "mid\ufeffdle", "\u00a0\u2028",
}

func flats() (all []record[flat]) {
	ints := []int64{0, -1, math.MaxInt64, math.MinInt64, 1<<53 + 1}
	floats := []float64{0, 0.1, -2.5, 1e21, 1e-7, math.MaxFloat64, math.SmallestNonzeroFloat64, math.NaN(), math.Inf(1), math.Inf(-1), 1.234}
	times := []time.Time{
		time.Unix(0, 0).UTC(), {}, time.Date(1969, 12, 31, 23, 59, 59, 999999000, time.UTC),
		time.Date(2024, 7, 1, 12, 0, 0, 0, time.FixedZone("", 2*3600)), time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC),
	}
	for i, text := range texts {
		row := flat{Text: text, Int: ints[i%len(ints)], Small: uint8(i * 10), Float: floats[i%len(floats)], Short: float32(i) / 3, OK: i%2 == 0, When: times[i%len(times)]}
		if i%3 != 0 {
			row.Maybe = &i
		}
		if i%7 != 0 && text != "" {
			row.Note = &text
		}
		all = append(all, record[flat]{Key: text, Value: row})
	}
	return all
}

func nesteds() []record[nested] {
	return []record[nested]{
		{Key: "empty"},
		{Key: "full", Value: nested{[]byte("\x00\xff\t\n"), texts, map[string]int{"": 0, "a\tb": -1, "é": 2}, &struct{ X, Y float64 }{0.5, -1e300}, 90 * time.Minute}},
	}
}

// raws are what only the exact form holds.
func raws() []record[string] {
	return []record[string]{{Key: "\ufefffirst", Value: `"C:\temp"`}, {Key: "\xff\xfe", Value: "\x01\x7f\\"}}
}

type emitAll[V any] struct{ all func() []record[V] }

func (e emitAll[V]) Map(_ string, emit func(string, V)) error {
	for _, r := range e.all() {
		emit(r.Key, r.Value)
	}
	return nil
}

type pass[V any] struct {
	Seen  *mapreduce.Counter `inject:""`
	Label string             `inject:",optional"`
}

func (p *pass[V]) Map(r record[V], emit func(string, V)) error {
	p.Seen.Add(1)
	emit(r.Key, r.Value)
	return nil
}

// addCopies adds a step that writes .wire files, and a copy in each of formats.
func addCopies[V any](f *flow.Flow, name string, all func() []record[V], formats map[string]format.Format[record[V]]) *flow.Step[record[V]] {
	exact := flow.Job(f, mapreduce.MapOnly(name, emitAll[V]{all}))
	for ending, output := range formats {
		job := mapreduce.MapOnly(name+"-"+ending, &pass[V]{})
		if output != nil {
			job.Output(output)
		}
		flow.Job(f, job, exact)
	}
	return exact
}

var (
	flatFormats = map[string]format.Format[record[flat]]{
		"text": nil, "csv": format.CSV[record[flat]](), "tsv": format.TSV[record[flat]](),
		"semicolons": format.CSV[record[flat]](format.Separator(";"), format.Decimal(','), format.NoHeader()),
		"jsonl":      format.JSONLines[record[flat]](), "avro": format.Avro[record[flat]](),
	}
	nestedFormats = map[string]format.Format[record[nested]]{
		"text": nil, "jsonl": format.JSONLines[record[nested]](), "avro": format.Avro[record[nested]](),
	}
	compressions = []string{"", "gzip", "zstd"}
)

func storedFlow() *flow.Flow {
	f := flow.New("stored")
	addCopies(f, "flat", flats, flatFormats)
	addCopies(f, "nested", nesteds, nestedFormats)
	raw := addCopies(f, "raw", raws, nil)
	flow.Repeat(f, mapreduce.MapOnly("loop", &pass[string]{}).Param("label", "a \"b\"", ""), raw, 2, nil)
	flow.Func(f, "changing", func(context.Context, *struct{}) error {
		if *write == "" {
			return nil
		}
		return os.WriteFile("changing", []byte("after"), 0o666)
	}).Reads("changing")
	return f
}

func options(compress string) flow.Options {
	return flow.Options{Options: mapreduce.Options{Input: []string{"in"}, Output: "out" + compress, Compress: compress}}
}

func TestWrite(t *testing.T) {
	if *write == "" {
		t.Skip("needs -write")
	}
	require.NoError(t, os.Mkdir(*write, 0o777))
	t.Chdir(*write)
	require.NoError(t, os.WriteFile("in", []byte("go\n"), 0o666))
	for _, compress := range compressions {
		require.NoError(t, os.WriteFile("changing", []byte("before"), 0o666))
		_, err := storedFlow().Run(t.Context(), local.Engine{}, options(compress))
		require.NoError(t, err)
		if compress != "" {
			require.NoError(t, os.RemoveAll("out"+compress+"/_flow"))
		}
	}
	require.NoError(t, os.WriteFile("changing", []byte("before"), 0o666))
	// The ledger knows the times of the files, and Git does not keep them.
	times := map[string]time.Time{}
	require.NoError(t, filepath.Walk("out", func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			times[path] = info.ModTime().UTC()
		}
		return err
	}))
	text, err := json.MarshalIndent(times, "", " ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("times.json", text, 0o666))
}

type collect[V any] struct{ add func(record[V]) }

func (c collect[V]) Map(r record[V], _ func(int, int)) error {
	c.add(r)
	return nil
}

func checkRecords[V any](t *testing.T, dir string, input format.Format[record[V]], want []record[V]) {
	t.Run(dir, func(t *testing.T) {
		var got []record[V]
		job := mapreduce.MapOnly("read", collect[V]{func(r record[V]) { got = append(got, r) }})
		if input != nil {
			job.Input(input)
		}
		_, err := local.Engine{Workers: 1}.Run(t.Context(), job, mapreduce.Options{
			Input: []string{filepath.Join(stored, dir)}, Output: filepath.Join(t.TempDir(), "out"),
		})
		require.NoError(t, err)
		assert.Empty(t, cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()))
	})
}

func TestStoredFilesReadBackWhole(t *testing.T) {
	checkRecords(t, "out/flat", nil, flats())
	checkRecords(t, "out/nested", nil, nesteds())
	checkRecords(t, "out/raw", nil, raws())
	for _, compress := range compressions {
		for ending, input := range flatFormats {
			checkRecords(t, "out"+compress+"/flat-"+ending, input, flats())
		}
		for ending, input := range nestedFormats {
			checkRecords(t, "out"+compress+"/nested-"+ending, input, nesteds())
		}
	}
}

// restore makes a copy of the stored files the current folder.
func restore(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its file times are too coarse")
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(dir, os.DirFS(stored)))
	t.Chdir(dir)
	editLedger(t, writtenIn, dir)
	text, err := os.ReadFile("times.json")
	require.NoError(t, err)
	var times map[string]time.Time
	require.NoError(t, json.Unmarshal(text, &times))
	for path, when := range times {
		require.NoError(t, os.Chtimes(path, when, when))
	}
}

func editLedger(t *testing.T, pattern, with string) {
	entries, err := filepath.Glob("out/_flow/*.json")
	require.NoError(t, err)
	for _, path := range entries {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, regexp.MustCompile(pattern).ReplaceAllLiteral(text, []byte(with)), 0o666))
	}
}

func runStored(t *testing.T) map[string]flow.Status {
	statuses, err := storedFlow().Run(t.Context(), local.Engine{}, options(""))
	require.NoError(t, err)
	byName := map[string]flow.Status{}
	for _, s := range statuses {
		byName[s.Name] = s
	}
	return byName
}

func TestANewBinaryTakesOverAStoredFlow(t *testing.T) {
	restore(t)
	assert.Equal(t, "the binary changed", runStored(t)["flat"].Reason)
	for name, s := range runStored(t) {
		assert.Equal(t, flow.UpToDate, s.Outcome, name)
	}
}

// A new binary makes every job stale, which would hide a field that is misread.
// So the ledger is given the hash of this one.
func TestAStoredLedgerIsUnderstood(t *testing.T) {
	restore(t)
	self, err := os.Executable()
	require.NoError(t, err)
	code, err := os.ReadFile(self)
	require.NoError(t, err)
	editLedger(t, `"the binary":"\w+"`, fmt.Sprintf(`"the binary":"%x"`, sha256.Sum256(code)))

	statuses := runStored(t)
	assert.Equal(t, "its input changed while it ran", statuses["changing"].Reason)
	delete(statuses, "changing")
	for name, s := range statuses {
		assert.Equal(t, flow.UpToDate, s.Outcome, "%s: %s", name, s.Reason)
	}
	assert.Equal(t, 2, statuses["loop"].Round)
	assert.EqualValues(t, len(texts), statuses["flat-csv"].Counters["flat-csv"]["Seen"])
}
