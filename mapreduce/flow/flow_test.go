package flow_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

type (
	count   = mapreduce.Pair[string, int]
	nothing = struct{}
)

func counter(name string) *mapreduce.Job[string, string, int, string, int] {
	return mapreduce.New(name, testjob.Map(func(line string, emit func(string, int)) error {
		emit(line, 1)
		return nil
	}), testjob.Sum[string]())
}

// scale multiplies each count, unless it is told to fail.
type scale struct {
	By     int                `inject:""`
	Broken *atomic.Bool       `inject:",optional"`
	Total  *mapreduce.Counter `inject:""`
}

func (s *scale) Map(c count, emit func(string, int)) error {
	if s.Broken != nil && s.Broken.Load() {
		return errors.New("broken")
	}
	s.Total.Add(int64(c.Value * s.By))
	emit(c.Key, c.Value*s.By)
	return nil
}

func scaler(name string) *mapreduce.Job[count, string, int, string, int] {
	return mapreduce.New(name, &scale{}, testjob.Sum[string]()).Param("by", 2, "")
}

// harness runs a flow on one input and output, again and again.
type harness struct {
	t    *testing.T
	flow *flow.Flow
	flow.Options
}

func newHarness(t *testing.T, f *flow.Flow, input map[string]string) *harness {
	h := &harness{t: t, flow: f}
	h.Output, h.Logger = filepath.Join(t.TempDir(), "out"), slog.New(slog.DiscardHandler)
	if input != nil {
		h.Input = []string{testjob.Write(t, input)}
	}
	return h
}

// try gives the steps that were not up to date, as "name:outcome".
func (h *harness) try() (string, error) {
	statuses, err := h.flow.Run(h.t.Context(), local.Engine{}, h.Options)
	var done []string
	for _, s := range statuses {
		if s.Outcome == flow.Succeeded {
			done = append(done, s.Name)
		} else if s.Outcome != flow.UpToDate {
			done = append(done, s.Name+":"+string(s.Outcome))
		}
	}
	return strings.Join(done, " "), err
}

func (h *harness) runs(want string) {
	h.t.Helper()
	got, err := h.try()
	require.NoError(h.t, err)
	require.Equal(h.t, want, got)
}

func (h *harness) file(name string) string { return testjob.Read(h.t, h.Output, "")[name] }

func diamond(broken *atomic.Bool) *flow.Flow {
	f := flow.New("diamond")
	top := flow.Job(f, counter("top"))
	left := flow.Job(f, scaler("left").Share(func(c *di.Container) { di.Bind(c, broken) }), top).Set("by", 10)
	right := flow.Job(f, scaler("right"), top)
	flow.Job(f, mapreduce.ReduceOnly("bottom", testjob.Sum[string]()), left, right)
	return f
}

func TestAFailedBranchIsAllThatIsRerun(t *testing.T) {
	var broken atomic.Bool
	broken.Store(true)
	h := newHarness(t, diamond(&broken), map[string]string{"in": "a\tb\n\"c\"\na\tb\n"})
	got, err := h.try()
	require.ErrorContains(t, err, "step left: ")
	assert.Equal(t, "top left:failed right bottom:blocked", got)
	assert.NoFileExists(t, filepath.Join(h.Output, "_SUCCESS"))

	broken.Store(false)
	h.runs("left bottom")
	assert.Equal(t, "\"c\"\t12\n\"a\\tb\"\t24\n", h.file("bottom/part-00000"))
	assert.FileExists(t, filepath.Join(h.Output, "_SUCCESS"))
}

func TestWhatIsRerun(t *testing.T) {
	const all = "top left right bottom"
	big := strings.Repeat("x\n", 200_000)
	h := newHarness(t, diamond(nil), map[string]string{"small": "a\n", "big": big})
	in := func(name string) string { return filepath.Join(h.Input[0], name) }
	out := func(name string) string { return filepath.Join(h.Output, name) }
	// rewrite keeps the size and the time, as cp -p may.
	rewrite := func(name, text string) error {
		info, err := os.Stat(in(name))
		require.NoError(t, err)
		return errors.Join(os.WriteFile(in(name), []byte(text), 0o666), os.Chtimes(in(name), time.Time{}, info.ModTime()))
	}
	steps := []struct {
		name   string
		change func() error
		want   string
	}{
		{"at first", func() error { return nil }, all},
		{"nothing", func() error { return nil }, ""},
		{"a small file changed", func() error { return rewrite("small", "b\n") }, all},
		{"a large file changed", func() error { return rewrite("big", "y"+big[1:]) }, all},
		{"a file added", func() error { return os.WriteFile(in("new"), nil, 0o666) }, all},
		{"a hidden file added", func() error { return os.WriteFile(in(".new"), nil, 0o666) }, ""},
		{"a file removed", func() error { return os.Remove(in("big")) }, all},
		{"a parameter at its default", func() error { h.Params = map[string]string{"by": "2"}; return nil }, ""},
		{"a parameter changed", func() error { h.Params["by"] = "3"; return nil }, "right bottom"},
		{"an output removed", func() error { return os.RemoveAll(out("left")) }, "left bottom"},
		{"an output changed", func() error { return os.Truncate(out("bottom/part-00000"), 1) }, "bottom"},
		{"a record damaged", func() error { return os.Truncate(out("_flow/bottom.json"), 9) }, "bottom"},
		{"compression", func() error { h.Compress = "gzip"; return nil }, "bottom"},
		{"reducers", func() error { h.Reducers = 2; return nil }, all},
		{"force", func() error { h.Force = true; return nil }, all},
	}
	for _, step := range steps {
		if runtime.GOOS == "windows" && step.name == "a large file changed" {
			continue
		}
		t.Log(step.name)
		require.NoError(t, step.change())
		before := testjob.Read(t, h.Output, "")
		h.DryRun = true
		h.runs(strings.TrimSpace(strings.ReplaceAll(strings.TrimLeft(step.want+" ", " "), " ", ":would run ")))
		require.Equal(t, before, testjob.Read(t, h.Output, ""))
		h.DryRun = false
		h.runs(step.want)
	}
}

// gauge records how many are inside at once. Each waits until the limit has been
// reached, and then gives others time to exceed it.
type gauge struct {
	limit, now, most int
	mu               sync.Mutex
	reached          chan struct{}
}

func newGauge(limit int) *gauge { return &gauge{limit: limit, reached: make(chan struct{})} }

func (g *gauge) enter() (leave func()) {
	g.mu.Lock()
	if g.now++; g.now > g.most {
		if g.most = g.now; g.most == g.limit {
			close(g.reached)
		}
	}
	g.mu.Unlock()
	select {
	case <-g.reached:
	case <-time.After(20 * time.Second):
	}
	time.Sleep(5 * time.Millisecond)
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.now--
	}
}

func TestLimitsAreReachedAndNeverExceeded(t *testing.T) {
	t.Run("steps", func(t *testing.T) {
		all, db := newGauge(5), newGauge(2)
		f := flow.New("f").Limit("db", 2)
		for i := range 9 {
			step := flow.Func(f, fmt.Sprint("s", i), func(context.Context, *nothing) error {
				if i < 6 {
					defer db.enter()()
				}
				defer all.enter()()
				return nil
			})
			if i < 6 {
				step.Kind("db")
			}
		}
		h := newHarness(t, f, nil)
		h.Parallel = 5
		_, err := h.try()
		require.NoError(t, err)
		assert.Equal(t, []int{5, 2}, []int{all.most, db.most})
	})
	t.Run("one kind of limit alone", func(t *testing.T) {
		all, f := newGauge(3), flow.New("f")
		for i := range 9 {
			flow.Func(f, fmt.Sprint("s", i), func(context.Context, *nothing) error { all.enter()(); return nil })
		}
		h := newHarness(t, f, nil)
		h.Parallel = 3
		_, err := h.try()
		require.NoError(t, err)
		assert.Equal(t, 3, all.most)
	})
	t.Run("workers", func(t *testing.T) {
		tasks, f := newGauge(3), flow.New("f")
		for _, name := range []string{"a", "b", "c", "d"} {
			flow.Job(f, mapreduce.MapOnly(name, testjob.Map(func(string, func(int, int)) error { tasks.enter()(); return nil })))
		}
		h := newHarness(t, f, map[string]string{"1": "x", "2": "x", "3": "x", "4": "x"})
		_, err := f.Run(t.Context(), local.Engine{Workers: 3}, h.Options)
		require.NoError(t, err)
		assert.Equal(t, 3, tasks.most)
	})
}

func TestRetriesAndTimeouts(t *testing.T) {
	f, calls := flow.New("f"), 0
	flow.Func(f, "flaky", func(context.Context, *nothing) error {
		if calls++; calls < 3 {
			panic("not yet")
		}
		return nil
	}).Retry(5, time.Millisecond)
	flow.Func(f, "slow", func(ctx context.Context, _ *nothing) error { <-ctx.Done(); return ctx.Err() }).Timeout(time.Millisecond).Retry(1, 0)
	flow.Command(f, "sleeper", "sleep", "60").Timeout(50 * time.Millisecond)
	statuses, err := f.Run(t.Context(), local.Engine{}, newHarness(t, f, nil).Options)
	require.Error(t, err)
	assert.Equal(t, flow.Succeeded, statuses[0].Outcome)
	assert.Equal(t, []int{3, 2}, []int{statuses[0].Attempts, statuses[1].Attempts})
	require.ErrorContains(t, statuses[1].Err, "timeout of 1ms")
	require.ErrorContains(t, statuses[2].Err, "timeout of 50ms")
}

type export struct {
	Counts mapreduce.File     `inject:""`
	Title  string             `inject:""`
	Out    flow.Output        `inject:""`
	Rows   *mapreduce.Counter `inject:""`
}

func mixed() *flow.Step[count] {
	f := flow.New("mixed").Param("title", "n", "")
	table := flow.Func(f, "table", func(_ context.Context, e *export) error {
		w, err := e.Out.Create("rows.csv")
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "key,value,%s\n", e.Title)
		for c, err := range mapreduce.Records[count](e.Counts, nil) {
			if err != nil {
				return err
			}
			e.Rows.Add(1)
			fmt.Fprintf(w, "%s,%d,\n", c.Key, c.Value)
		}
		return nil
	}).File("counts", flow.Job(f, counter("counts")))
	upper := flow.Command(f, "upper", "awk", "-v", "t="+f.Arg("title")+"; $HOME", `{ print toupper($0) t }`, table.Path()+"/rows.csv")
	scaled := flow.Job(f, scaler("scaled").Input(format.CSV[count]()).Output(format.JSONLines[count]()), flow.As[count](upper))
	flow.Derive(scaled, "by", table, func(c flow.Counters) int { return int(c.Get("Rows")) })
	return flow.Job(f, mapreduce.Join("joined", testjob.Sum[string](),
		flow.From(scaled, &scale{}),
		mapreduce.From("extra", nil, &scale{})).Param("by", 1, ""))
}

func TestJobsFunctionsAndCommandsFeedEachOther(t *testing.T) {
	h := newHarness(t, mixed().Flow(), map[string]string{"in": "a\nb\na\n"})
	h.Sources = map[string][]string{"extra": {testjob.Write(t, map[string]string{"e": "A\t100\n"})}}
	h.runs("counts table upper scaled joined")
	assert.Equal(t, "KEY,VALUE,Nn; $HOME\nA,2,n; $HOME\nB,1,n; $HOME\n", h.file("upper/part-00000"))
	assert.Equal(t, "A\t104\nB\t2\n", h.file("joined/part-00000"))
	h.runs("")
	h.Params = map[string]string{"title": "m"}
	h.runs("table upper scaled joined")

	got, counters := mrtest.Flow(t, mixed(), mrtest.InputText("in", "a\nb\nc"), mrtest.InputText("extra", "Z\t1"), mrtest.Command("upper", "key,value\nZ,5"))
	assert.Equal(t, []count{{Key: "Z", Value: 16}}, got)
	assert.Equal(t, mrtest.Counters{"Rows": 3}, counters["table"])
}

func TestAFailedCommandShowsItsLastWords(t *testing.T) {
	f := flow.New("f")
	flow.Command(f, "c", "sh", "-c", "echo partial; echo no such table >&2; exit 3")
	h := newHarness(t, f, nil)
	_, err := h.try()
	require.ErrorContains(t, err, "exit status 3\n  no such table")
	assert.NoDirExists(t, filepath.Join(h.Output, "c"))
}

func TestRepeat(t *testing.T) {
	var broken atomic.Bool
	var seen []int64
	build := func(most int) *flow.Flow {
		f := flow.New("f")
		job := scaler("grow").Share(func(c *di.Container) { di.Bind(c, &broken) }).Output(format.CSV[count]())
		loop := flow.Repeat(f, job, flow.Job(f, counter("seed").Output(format.JSONLines[count]())), most, func(c flow.Counters) bool {
			seen = append(seen, c.Get("Total"))
			broken.Store(len(seen) == 2)
			return c.Get("Total") > 100
		})
		flow.Derive(loop, "by", loop, func(c flow.Counters) int { return int(c.Get("Total")) })
		return f
	}
	h := newHarness(t, build(9), map[string]string{"in": "a"})
	_, err := h.try()
	require.ErrorContains(t, err, "round 3: ")
	h.runs("grow")
	assert.Equal(t, []int64{2, 4, 4, 16, 256}, seen, "the rerun asks about round 2 again, and goes on from there")
	assert.Equal(t, "key,value\na,256\n", h.file("grow/part-00000.csv"))
	assert.NoDirExists(t, filepath.Join(h.Output, "_flow", "grow+rounds"))
	h.runs("")

	h.flow = build(3)
	_, err = h.try()
	require.ErrorContains(t, err, "not done after its maximum of 3 rounds")
}

func TestAMisspeltCounterIsNoZero(t *testing.T) {
	for name, c := range map[string]struct{ input, counter, want string }{
		"misspelt":      {"a", "total", `grow has no counter "total", only ["Total"]`},
		"never counted": {"", "Total", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := flow.New("f")
			flow.Repeat(f, scaler("grow"), flow.Job(f, counter("seed")), 3, func(counters flow.Counters) bool { return counters.Get(c.counter) == 0 })
			if _, err := newHarness(t, f, map[string]string{"in": c.input}).try(); c.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.want)
			}
		})
	}
}

func TestALoopsBadRecordsAddUp(t *testing.T) {
	f := flow.New("f")
	countDown := testjob.Map(func(c count, emit func(string, int)) error {
		if c.Value == 1 {
			return mapreduce.Bad(errors.New("spent"))
		}
		emit(c.Key, c.Value-1)
		return nil
	})
	flow.Repeat(f, mapreduce.New("down", countDown, testjob.Sum[string]()), flow.Job(f, counter("seed")), 4, nil)
	h := newHarness(t, f, map[string]string{"in": "a\nb\nb\nb\n" + strings.Repeat("c\n", 9)})
	h.MaxBad = 1
	_, err := h.try()
	require.ErrorContains(t, err, "by round 3: the job has at least 2 bad records")

	h.MaxBad = 2
	statuses, err := f.Run(t.Context(), local.Engine{}, h.Options)
	require.NoError(t, err)
	assert.EqualValues(t, 2, statuses[1].Counters["Sluice framework"]["bad records"])
	assert.Equal(t, "c\t5\n", h.file("down/part-00000"))
	assert.Contains(t, h.file("down/_bad/round-1/part-00000"), "spent")
	assert.Contains(t, h.file("down/_bad/round-3/part-00000"), "spent")
}

func TestAStepsRecordsAreNotReadAsText(t *testing.T) {
	type deps struct {
		Counts mapreduce.File `inject:""`
	}
	for name, read := range map[string]func(mapreduce.File) error{
		"Open": func(file mapreduce.File) error { _, err := file.Open(); return err },
		"lines": func(file mapreduce.File) (err error) {
			for _, err = range mapreduce.Records[string](file, nil) {
				break
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := flow.New("f")
			flow.Func(f, "mail", func(_ context.Context, d *deps) error { return read(d.Counts) }).File("counts", flow.Job(f, counter("counts")))
			_, err := newHarness(t, f, map[string]string{"in": "a"}).try()
			assert.ErrorContains(t, err, "give that step's job an Output format")
		})
	}
}

func TestASecondRunIsToldWhoHoldsTheOutput(t *testing.T) {
	f := flow.New("f")
	h := newHarness(t, f, nil)
	var second error
	flow.Func(f, "s", func(context.Context, *nothing) error {
		_, second = h.try()
		return nil
	})
	h.runs("s")
	require.ErrorContains(t, second, fmt.Sprint(os.Getpid()))
}

func TestSecretsAreNotRecorded(t *testing.T) {
	f := flow.New("f").Secret("key", "")
	type deps struct {
		Key string `inject:""`
	}
	flow.Func(f, "s", func(context.Context, *deps) error { return nil })
	h := newHarness(t, f, nil)
	for _, key := range []string{"hunter2", "hunter3"} {
		h.Params = map[string]string{"key": key}
		h.runs("s")
	}
	assert.Contains(t, h.file("_flow/s.json"), "parameter key")
	assert.NotContains(t, h.file("_flow/s.json"), "hunter")
}

func TestFaultsComeBeforeAnyStep(t *testing.T) {
	type unbound struct {
		Log io.Writer `inject:""`
	}
	firstOnly := testjob.Reduce(func(string, iter.Seq[int], func(string, int)) error { return nil })
	tests := []struct {
		name  string
		build func(f *flow.Flow, top *flow.Step[count])
		want  []string
	}{
		{"cycle", func(f *flow.Flow, top *flow.Step[count]) { top.After(flow.Job(f, scaler("b"), top)) }, []string{"top needs b needs top"}},
		{"wiring of two steps", func(f *flow.Flow, top *flow.Step[count]) {
			flow.Job(f, mapreduce.New("b", &scale{}, firstOnly), top)
			flow.Func(f, "c", func(context.Context, *unbound) error { return nil })
		}, []string{"step b (flow_test.go:", "scale.By", "unbound.Log"}},
		{"same name", func(f *flow.Flow, _ *flow.Step[count]) { flow.Job(f, counter("TOP")) }, []string{"Named"}},
		{"kind", func(_ *flow.Flow, top *flow.Step[count]) { top.Kind("db") }, []string{"needs a Limit"}},
		{"parameters", func(f *flow.Flow, top *flow.Step[count]) {
			flow.Derive(flow.Job(f, scaler("b"), top).Set("bi", 1), "by", top, func(flow.Counters) string { return "" })
		}, []string{`no parameter "bi"`, "type int, but Derive gives string"}},
		{"the counters of a command", func(f *flow.Flow, top *flow.Step[count]) {
			flow.Derive(flow.Job(f, scaler("b"), top), "by", flow.Command(f, "c", "true"), func(flow.Counters) int { return 1 })
		}, []string{"a command has no counters"}},
		{"side file", func(f *flow.Flow, top *flow.Step[count]) { flow.Job(f, counter("b")).File("x", top) }, []string{`no side file "x"`}},
		{"another flow", func(f *flow.Flow, _ *flow.Step[count]) {
			flow.Job(f, scaler("b"), flow.Job(flow.New("g"), counter("c")))
		}, []string{"a step of another flow"}},
		{"exact and text", func(f *flow.Flow, top *flow.Step[count]) {
			flow.Job(f, scaler("b"), top)
			flow.Command(f, "c", "cat", top.Path())
		}, []string{"give the job an Output format"}},
		{"a flag that is missing", func(f *flow.Flow, _ *flow.Step[count]) {
			flow.Job(f, mapreduce.Join("b", firstOnly, mapreduce.From("more", nil, &scale{})).Param("by", 1, ""))
		}, []string{"needs -more"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := flow.New("f")
			tt.build(f, flow.Job(f, counter("top")))
			h := newHarness(t, f, map[string]string{"in": "a"})
			_, err := h.try()
			for _, want := range tt.want {
				require.ErrorContains(t, err, want)
			}
			assert.NoDirExists(t, h.Output)
		})
	}
}

func TestTheOutputMustBeTheFlowsOwn(t *testing.T) {
	h := newHarness(t, diamond(nil), map[string]string{"in": "a"})
	for output, want := range map[string]string{
		filepath.Join(h.Input[0], "out"):                     "must not write there",
		filepath.Dir(h.Input[0]):                             "must not write there",
		testjob.Write(t, map[string]string{"notes": "mine"}): "no flow wrote",
	} {
		h.Output = output
		_, err := h.try()
		require.ErrorContains(t, err, want)
	}
}
