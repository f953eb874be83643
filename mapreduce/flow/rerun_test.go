package flow_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

func TestARerunDropsNoFolder(t *testing.T) {
	byDay := func(day string, _ int) string { return "dt=" + day }
	for name, add := range map[string]func(*flow.Flow){
		"job": func(f *flow.Flow) { flow.Job(f, counter("days").OutputBy(byDay)).Retry(3, 0) },
		"loop": func(f *flow.Flow) {
			flow.Repeat(f, scaler("days").OutputBy(byDay), flow.Job(f, counter("counts")), 2, nil)
		},
		"function": func(f *flow.Flow) {
			flow.Func(f, "days", func(_ context.Context, e *export) error {
				for c, err := range mapreduce.Records[count](e.Counts, nil) {
					if err == nil {
						_, err = e.Out.Create("dt=" + c.Key + "/part-00000")
					}
					if err != nil {
						return err
					}
				}
				return nil
			}).File("counts", flow.Job(f.Param("title", "", ""), counter("counts")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := flow.New("f")
			add(f)
			h := newHarness(t, f, nil)
			run := func(days string) ([]flow.Status, error) {
				h.Input = []string{testjob.Write(t, map[string]string{"in": days})}
				return f.Run(t.Context(), local.Engine{}, h.Options)
			}
			days := filepath.Join(h.Output, "days")
			for _, week := range []string{"mon\ntue", "mon\ntue\nwed"} {
				_, err := run(week)
				require.NoError(t, err)
			}
			week := testjob.Read(t, days, "")

			statuses, err := run("tue\ntue")
			require.ErrorContains(t, err, "dt=mon, dt=wed; use -overwrite")
			assert.Equal(t, 1, statuses[len(statuses)-1].Attempts)
			assert.Equal(t, week, testjob.Read(t, days, ""))

			h.Overwrite = true
			_, err = run("tue")
			require.NoError(t, err)
			assert.NoDirExists(t, filepath.Join(days, "dt=mon"))
			assert.DirExists(t, filepath.Join(days, "dt=tue"))
		})
	}
}

func TestAFormerStepsResultIsNotLeftAmongTheNew(t *testing.T) {
	build := func(name, step string) *flow.Flow { return flow.Job(flow.New(name), counter(step)).Flow() }
	h := newHarness(t, build("other", "theirs"), map[string]string{"in": "a"})
	h.runs("theirs")
	h.flow = build("f", "old")
	h.runs("old")
	require.NoError(t, os.Mkdir(filepath.Join(h.Output, "notes"), 0o777))

	h.flow = build("f", "new")
	_, err := h.try()
	require.ErrorContains(t, err, "old is the result of a step that flow f no longer has")
	h.Overwrite, h.DryRun = true, true
	h.runs("new:would run")
	assert.DirExists(t, filepath.Join(h.Output, "old"))
	h.DryRun = false
	h.runs("new")
	assert.NoDirExists(t, filepath.Join(h.Output, "old"))
	assert.DirExists(t, filepath.Join(h.Output, "theirs"))
	assert.DirExists(t, filepath.Join(h.Output, "notes"))
}

// inBase is a format that writes each count in a base.
type inBase struct{ base byte }

type (
	baseWriter struct {
		io.Writer
		inBase
	}
	baseReader struct {
		*bufio.Scanner
		inBase
	}
)

func (inBase) Splitting() mapreduce.Splitting                        { return mapreduce.ByFile }
func (b inBase) Create(w io.Writer) (mapreduce.Writer[count], error) { return baseWriter{w, b}, nil }
func (baseWriter) Close() error                                      { return nil }
func (r baseReader) Last() (place, text string)                      { return "", r.Text() }

func (b inBase) Open(s mapreduce.Split) (mapreduce.Reader[count], error) {
	r, err := s.Open(0)
	return baseReader{bufio.NewScanner(r), b}, err
}

func (w baseWriter) Write(c *count) error {
	_, err := fmt.Fprintln(w.Writer, c.Key, strconv.FormatInt(int64(c.Value), int(w.base)))
	return err
}

func (r baseReader) Read(c *count) error {
	if !r.Scan() {
		return io.EOF
	}
	key, digits, _ := strings.Cut(r.Text(), " ")
	value, err := strconv.ParseInt(digits, int(r.base), 0)
	*c = count{Key: key, Value: int(value)}
	return err
}

func TestEachStepIsReadInItsOwnFormat(t *testing.T) {
	for name, formats := range map[string][2]mapreduce.Output[count]{
		"a byte differs":    {inBase{2}, inBase{16}},
		"an option differs": {format.CSV[count](format.NoHeader()), format.CSV[count]()},
		"two formats":       {format.Avro[count](), format.JSONLines[count]()},
		"one has none":      {inBase{2}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := flow.New("f")
			a := flow.Job(f, counter("a").Output(formats[0]).OutputBy(func(string, int) string { return "b/b" }))
			flow.Job(f, mapreduce.ReduceOnly("sum", testjob.Sum[string]()).TotalOrder().Reducers(2), a, flow.Job(f, counter("b").Output(formats[1])))
			h := newHarness(t, f, map[string]string{"in": "x\nx\nx"})
			h.runs("a b sum")
			assert.Equal(t, "x\t6\n", h.file("sum/part-00000")+h.file("sum/part-00001"))
		})
	}
}

func TestAStepRunsAgainWhenItsScriptChanges(t *testing.T) {
	dir := testjob.Write(t, map[string]string{"run.sh": `echo ran >> "$1"`, "lib/__init__.py": "1", "log": ""})
	f := flow.New("f")
	flow.Command(f, "c", "sh", dir+"/run.sh", dir+"/log").Reads(dir + "/lib")
	h := newHarness(t, f, nil)
	h.runs("c")
	h.runs("")
	for _, name := range []string{"run.sh", "lib/__init__.py"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("true"), 0o666))
		h.runs("c")
		h.runs("")
	}
}

type since struct{ day string }

func (s since) Map(line string, emit func(string, bool)) error {
	emit(line, line >= s.day)
	return nil
}

func TestAStepRunsAgainWhenAWorkersFieldChanges(t *testing.T) {
	h := newHarness(t, nil, map[string]string{"in": "a"})
	for _, c := range [][2]string{{"monday", "s"}, {"monday", ""}, {"friday", "s"}} {
		h.flow = flow.Job(flow.New("f"), mapreduce.MapOnly("s", since{c[0]})).Flow()
		h.runs(c[1])
		assert.NotContains(t, h.file("_flow/s.json"), c[0])
	}
}

func TestNoStepShowsAnothersSecret(t *testing.T) {
	f := flow.New("f").Secret("key", "")
	flow.Func(f, "s", func(context.Context, *struct {
		Key string `inject:""`
	},
	) error {
		return nil
	})
	flow.Job(f, mapreduce.MapOnly("leak", testjob.Map(func(line string, _ func(int, int)) error { return errors.New(line) }))).Retry(1, 0)
	h := newHarness(t, f, map[string]string{"in": "hunter2"})
	var shown strings.Builder
	h.Params, h.Watch = map[string]string{"key": "hunter2"}, func(s flow.Status) { fmt.Fprintln(&shown, s.Reason, s.Err) }
	_, err := h.try()
	require.ErrorContains(t, err, "[secret]")
	assert.NotContains(t, shown.String()+err.Error(), "hunter2")
}

func TestAnEngineRefusesAFlow(t *testing.T) {
	_, err := local.Engine{}.Run(t.Context(), diamond(nil), mapreduce.Options{})
	assert.ErrorContains(t, err, "it is a flow: give the engine to its Run method")
}

func TestJobsDoNotReadTwoVersionsOfAnInput(t *testing.T) {
	for _, name := range []string{"in", "new"} {
		f := flow.New("f")
		h := newHarness(t, f, map[string]string{"in": "a"})
		change := flow.Func(f, "change", func(context.Context, *nothing) error {
			return os.WriteFile(filepath.Join(h.Input[0], name), []byte("b"), 0o666)
		}).After(flow.Job(f, counter("early")))
		flow.Job(f, counter("late")).After(change)
		_, err := h.try()
		require.ErrorContains(t, err, "changed while several steps were reading it")
		h.runs("early change late")
	}
}
