package local_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

// logged runs job, and gives what it logs.
func logged(t *testing.T, job mapreduce.AnyJob, opts mapreduce.Options) (string, error) {
	var log bytes.Buffer
	opts.Logger = slog.New(slog.NewTextHandler(&log, nil))
	_, err := local.Engine{}.Run(t.Context(), job, opts)
	return log.String(), err
}

func countLines() mapreduce.Mapper[string, string, int] {
	return testjob.Map(func(line string, emit func(string, int)) error { emit(line, 1); return nil })
}

func TestAnEmptyInputReplacesAResultOnlyIfAllowed(t *testing.T) {
	type row struct{ Word string }
	csv := mapreduce.MapOnly("csv", testjob.Map(func(r row, emit func(string, int)) error { emit(r.Word, 1); return nil })).Input(format.CSV[row]())
	join := mapreduce.Join("join", testjob.Sum[string](), mapreduce.From("left", nil, countLines()), mapreduce.From("right", nil, countLines()))
	dir := testjob.Write(t, files{"full/a": "word\nx\n", "other/a": "y\n", "none/_SUCCESS": "", "blank/a": "", "header/a": "word\n"})
	in := func(name string) mapreduce.Options { return mapreduce.Options{Input: []string{dir + "/" + name}} }
	sources := func(right string) mapreduce.Options {
		return mapreduce.Options{Sources: map[string][]string{"left": {dir + "/other"}, "right": {dir + "/" + right}}}
	}
	for name, c := range map[string]struct {
		job         mapreduce.AnyJob
		full, empty mapreduce.Options
	}{
		"no file":       {wordCount(), in("full"), in("none")},
		"empty file":    {wordCount(), in("full"), in("blank")},
		"only a header": {csv, in("full"), in("header")},
		"one source":    {join, sources("full"), sources("blank")},
	} {
		t.Run(name, func(t *testing.T) {
			out := t.TempDir() + "/out"
			write := func(opts mapreduce.Options, allow bool) error {
				opts.Output, opts.Overwrite, opts.AllowEmpty = out, true, allow
				_, err := logged(t, c.job, opts)
				return err
			}
			require.NoError(t, write(c.empty, false), "there is nothing to lose")
			require.NoError(t, write(c.empty, false), "nor now")
			empty := testjob.Read(t, out, "")
			require.NoError(t, write(c.full, false))
			full := testjob.Read(t, out, "")

			require.ErrorContains(t, write(c.empty, false), "-allow-empty")
			assert.Equal(t, full, testjob.Read(t, out, ""))
			require.NoError(t, write(c.empty, true))
			assert.Equal(t, empty, testjob.Read(t, out, ""))
		})
	}
}

func TestAFlowJudgesOnlyItsOwnInputForEmptiness(t *testing.T) {
	f := flow.New("f")
	kept := flow.Job(f, mapreduce.MapOnly("kept", testjob.Map(func(line string, emit func(string, int)) error {
		if line == "keep" {
			emit(line, 1)
		}
		return nil
	})))
	flow.Job(f, mapreduce.ReduceOnly("sum", testjob.Sum[string]()), kept)
	dir := testjob.Write(t, files{"some": "keep\n", "others": "drop\n", "none": ""})
	run := func(input string, allow bool) error {
		opts := mapreduce.Options{Input: []string{dir + "/" + input}, Output: dir + "/out", AllowEmpty: allow, Logger: slog.New(slog.DiscardHandler)}
		_, err := f.Run(t.Context(), local.Engine{}, flow.Options{Options: opts})
		return err
	}
	require.NoError(t, run("some", false))
	require.ErrorContains(t, run("none", false), "-allow-empty")
	require.NoError(t, run("others", false), "a step may rightly write nothing")
	require.NoError(t, run("some", false))
	require.NoError(t, run("none", true))
}

func TestOverwriteReportsTheFoldersThatItRemoves(t *testing.T) {
	job := mapreduce.MapOnly("days", countLines()).OutputBy(func(folder string, _ int) string { return folder })
	dir := testjob.Write(t, files{"all": "a/1\na/2\nb/1\n", "one": "a/1\n"})
	write := func(input string) string {
		log, err := logged(t, job, mapreduce.Options{Input: []string{dir + "/" + input}, Output: dir + "/out", Overwrite: true})
		require.NoError(t, err)
		return log
	}
	assert.Empty(t, write("all")+write("all"))
	assert.Contains(t, write("one"), `count=2 folders="a/2, b"`)
}

type daily struct {
	Day string `inject:"dt"`
}

func (d *daily) Map(line string, emit func(string, string)) error { emit(d.Day, line); return nil }

type rejecting struct {
	Rejects mapreduce.Out[string] `inject:""`
}

func (*rejecting) Map(line string, emit func(string, int)) error { emit(line, 1); return nil }

func TestAForgottenPartitionGetsAHint(t *testing.T) {
	dir := testjob.Write(t, files{"in/dt=2027-01-01/a": "x\n", "in/dt=2027-01-02/a": "y\n"})
	opts := func(output, partition string) mapreduce.Options {
		return mapreduce.Options{Input: []string{dir + "/in"}, Output: dir + "/" + output, Partition: partition, Overwrite: true}
	}
	log, err := logged(t, wordCount(), opts("all", ""))
	require.NoError(t, err)
	assert.Contains(t, log, "reading all 2 days of the input into one result; -partition dt=DAY")

	_, err = logged(t, mapreduce.MapOnly("daily", &daily{}), opts("daily", ""))
	require.ErrorContains(t, err, "give -partition dt=VALUE")

	tables := mapreduce.MapOnly("tables", &rejecting{}).Also(mapreduce.To("rejects", format.JSONLines[string]()))
	for _, job := range []mapreduce.AnyJob{wordCount(), tables} {
		log, err = logged(t, job, opts(job.Name(), "dt=2027-01-01"))
		require.NoError(t, err)
		assert.Empty(t, log)
		_, err = logged(t, job, opts(job.Name(), ""))
		require.ErrorContains(t, err, "use -partition")
	}
}

// runChanging maps the files of input, and calls change at the first record.
func runChanging(t *testing.T, input string, change func() error) error {
	once := sync.OnceValue(change)
	job := mapreduce.MapOnly("changing", testjob.Map(func(string, func(string, int)) error { return once() }))
	_, err := logged(t, job, mapreduce.Options{Input: []string{input}, Stdout: io.Discard})
	return err
}

type sideReducer struct{ sideReader }

func (r *sideReducer) Reduce(key string, _ iter.Seq[int], emit func(string, int)) error {
	return r.Map(key, emit)
}

func TestAnEditBetweenTheSamplesOfAGrowingFileIsFound(t *testing.T) {
	for name, read := range map[string]func(t *testing.T, path string, change func() error) error{
		"an input": runChanging,
		"a reducer's side file": func(t *testing.T, path string, change func() error) error {
			job := mapreduce.New("j", countLines(), &sideReducer{sideReader{Change: change}}).File("side", "")
			_, _, err := run(t, local.Engine{}, job, files{"a": "x\n"}, mapreduce.Options{Files: map[string]string{"side": path}})
			return err
		},
	} {
		for edit, want := range map[string]string{"old": "", "new": "was written again"} {
			t.Run(name+", "+edit, func(t *testing.T) {
				path := testjob.Write(t, files{"log": strings.Repeat("old\n", 100_000)}) + "/log"
				err := read(t, path, func() error {
					f, err := os.OpenFile(path, os.O_WRONLY, 0)
					if err != nil {
						return err
					}
					_, err1 := f.WriteAt([]byte("more\n"), 400_000)
					_, err2 := f.WriteAt([]byte(edit), 8000)
					return cmp.Or(err1, err2, f.Close())
				})
				if want == "" {
					assert.NoError(t, err)
				} else {
					assert.ErrorContains(t, err, want)
				}
			})
		}
	}
}

func TestAnyNumberOfLogsMayGrow(t *testing.T) {
	logs := files{}
	for i := range 300 {
		logs[fmt.Sprint(i)] = "old\n"
	}
	dir := testjob.Write(t, logs)
	assert.NoError(t, runChanging(t, dir, func() (err error) {
		for name := range logs {
			err = cmp.Or(err, appending("new\n")(dir+"/"+name))
		}
		return err
	}))
}
