package streaming

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

type files = map[string]string

type row struct {
	Name string
	N    int
}

func refuse[T any]() mapreduce.Mapper[T, string, int] {
	return testjob.Map(func(T, func(string, int)) error { return mapreduce.Bad(errors.New("no")) })
}

func accept[T any]() mapreduce.Mapper[T, string, int] {
	return testjob.Map(func(_ T, emit func(string, int)) error { emit("k", 1); return nil })
}

func restored(t *testing.T, out string) files {
	to := filepath.Join(t.TempDir(), "mend")
	require.NoError(t, command([]Program{mapreduce.MapOnly("j", refuse[string]())}).Run(t.Context(), []string{"prog", "bad", "-input", out + "/_bad", "-output", to}))
	got := testjob.Read(t, to, "")
	delete(got, "_SUCCESS")
	delete(got, "_MENDED")
	return got
}

func TestBadRecordsComeBackByteForByte(t *testing.T) {
	const awkward = "a\tb\n\n \"q\" \\n \xff\x01\n\"\n"
	for name, c := range map[string]struct {
		job      Program
		in, want files
	}{
		"lines":       {mapreduce.MapOnly("j", refuse[string]()), files{"a": awkward, "d/a": "\ufeff\ufeffx\n"}, nil},
		"whole files": {mapreduce.MapOnly("j", refuse[format.File]()).Input(format.WholeFile()), files{"a": "x\r\ny"}, nil},
		"JSON Lines": {
			mapreduce.MapOnly("j", accept[row]()).Input(format.JSONLines[row]()),
			files{"a": `{"name":"a","n":1}` + "\n" + `{"name":"\"é\t", "n": "x"}` + "\n"}, files{"a": `{"name":"\"é\t", "n": "x"}` + "\n"},
		},
		"CSV": {
			mapreduce.MapOnly("j", accept[row]()).Input(format.CSV[row]()),
			files{"a.csv": "n;name\r\n1;a\r\nx;\"b\r\n\"\"c\"\r\n", "b.csv": "name,n\nd,y\ne,2\nf,z"},
			files{"a.csv": "n;name\r\nx;\"b\r\n\"\"c\"\r\n", "b.csv": "name,n\nd,y\nf,z\n"},
		},
		"secrets": {mapreduce.MapOnly("j", &refusing{}).Secret("apiKey", ""), files{"a": "x hunter2\n"}, files{"a": "x [secret]\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			opts := mapreduce.Options{Input: []string{testjob.Write(t, c.in)}, Output: t.TempDir() + "/out", MaxBad: 9}
			if name == "secrets" {
				opts.Params = map[string]string{"apiKey": "hunter2"}
			}
			_, err := local.Engine{}.Run(t.Context(), c.job, opts)
			require.NoError(t, err)
			if c.want == nil {
				c.want = c.in
			}
			assert.Equal(t, c.want, restored(t, opts.Output))
		})
	}
}

type refusing struct{ keyed }

func (*refusing) Map(string, func(string, int)) error { return mapreduce.Bad(errors.New("no")) }

func TestBadRecordsKeepTheirSourceAndFolders(t *testing.T) {
	in, out := testjob.Write(t, files{"l/dt=1/x/a": "one\n", "l/dt=1/y/a": "two\n", "r/dt=2/h=3/a": "three\n"}), t.TempDir()+"/out"
	job := mapreduce.Join("j", testjob.Sum[string](), mapreduce.From("left", nil, refuse[string]()), mapreduce.From("rightSide", nil, refuse[string]()))
	_, err := local.Engine{}.Run(t.Context(), job, mapreduce.Options{Output: out, MaxBad: 3, Sources: map[string][]string{"left": {in + "/l/*/*"}, "rightSide": {in + "/r"}}})
	require.NoError(t, err)
	assert.Equal(t, files{"left/dt=1/a": "one\n", "left/dt=1/a-2": "two\n", "right-side/dt=2/h=3/a": "three\n"}, restored(t, out))
}

func TestLinesOfFourColumnsAreReadAndKeptOnce(t *testing.T) {
	in, out := testjob.Write(t, files{"a.csv": "name,n\na,1\nb,x\n"}), t.TempDir()+"/out"
	job := mapreduce.MapOnly("j", accept[row]()).Input(format.CSV[row]()).OutputBy(func(key string, _ int) string { return key })
	run := func() {
		_, err := local.Engine{}.Run(t.Context(), job, mapreduce.Options{Input: []string{in}, Output: out, MaxBad: 1, ReplaceFolders: true})
		require.NoError(t, err)
	}
	run()
	run()
	assert.Equal(t, files{"a.csv": "name,n\nb,x\n"}, restored(t, out))
	columns := strings.Split(testjob.Read(t, out, "")["_bad/part-00000"], "\t")
	require.NoError(t, os.WriteFile(out+"/_bad/part-00000", []byte(strings.Join(columns[:4], "\t")+"\n"), 0o600))
	run()
	assert.Equal(t, files{"a.csv": "b,x\n"}, restored(t, out))
}

func TestBadRefusesAPathThatLeavesItsOutput(t *testing.T) {
	in := testjob.Write(t, files{"_bad/part-00000": "a\tline 1\tno\ttext\t/etc/a\th\tt\n"})
	assert.ErrorContains(t, restoreBad(t.Context(), nil, in+"/_bad", t.TempDir()+"/out"), "part-00000: line 1: \"/etc/a\" is not a path below")
}

func TestTheSummaryNamesWhatDominates(t *testing.T) {
	tasks := func(seconds ...float64) (all []mapreduce.TaskStats) {
		for i, s := range seconds {
			all = append(all, mapreduce.TaskStats{Phase: "reduce", Number: i, Seconds: s})
		}
		return all
	}
	for _, c := range []struct {
		stats mapreduce.Stats
		want  string
	}{
		{mapreduce.Stats{Emits: 40_000, Keys: []mapreduce.KeyStats{{Key: "a", Emits: 10_000}}}, "j: the key `a` has about 25% of the mappers' emits\n"},
		{mapreduce.Stats{Emits: 40_000, Keys: []mapreduce.KeyStats{{Key: "a", Emits: 1000}}, Tasks: tasks(5, 6, 4)}, ""},
		{mapreduce.Stats{Emits: 4, Keys: []mapreduce.KeyStats{{Key: "a", Emits: 4}}, Tasks: tasks(0.5, 0.01)}, ""},
		{mapreduce.Stats{Tasks: tasks(2, 9, 1)}, "j: reduce task 1 took 9.0s, and no other more than 2.0s\n"},
	} {
		assert.Equal(t, c.want, report{Name: "j", Stats: c.stats}.skewNotes())
	}
}

func TestTheSummaryAndTheReportSayWhatWasReadOnItsOwnNode(t *testing.T) {
	read := func(all, ownNode int64) mapreduce.Result {
		return mapreduce.Result{Stats: mapreduce.Stats{HDFSBytes: all, OwnNodeBytes: ownNode}}
	}
	const rest = "% of what map tasks read from HDFS was on their own node\n"
	for name, c := range map[string]struct {
		result mapreduce.Result
		note   string
		field  any
	}{
		"no HDFS": {read(0, 0), "", nil},
		"some":    {read(400, 300), "j: 75" + rest, 300.0},
		"none":    {read(400, 0), "j: 0" + rest, 0.0},
		"days":    {mapreduce.Result{Partitions: []mapreduce.PartitionResult{{Result: read(100, 100)}, {Result: read(300, 0)}}}, "j: 25" + rest, nil},
	} {
		r := newReport("j", time.Now(), c.result, nil)
		assert.Equal(t, c.note, r.localityNote(), name)
		var text bytes.Buffer
		var fields map[string]any
		require.NoError(t, r.asJSON(&text))
		require.NoError(t, json.Unmarshal(text.Bytes(), &fields))
		assert.Equal(t, c.field, fields["hdfs_bytes_read_on_own_node"], name)
	}
}

type sampling struct {
	Sample string `inject:""`
}

func (s *sampling) Map(_ string, emit func(string, int)) error {
	emit(s.Sample, 1)
	return nil
}

func TestAJobsOwnFlagWins(t *testing.T) {
	job, out := mapreduce.MapOnly("j", &sampling{}).Param("sample", "", ""), t.TempDir()+"/out"
	args := []string{"prog", "run", "-quiet", "-sample", "1%", "-input", testjob.Write(t, map[string]string{"a": "x\ny\n"}), "-output", out}
	assert.NoError(t, command([]Program{job}).Run(t.Context(), args))
	assert.Equal(t, "1%\t1\n1%\t1\n", testjob.Read(t, out, "")["part-00000"])
}
