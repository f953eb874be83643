package flow_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/local"
)

func TestAnotherFlowsResultIsNotReused(t *testing.T) {
	build := func(name, job string) *flow.Flow {
		f := flow.New(name)
		flow.Job(f, counter(job)).Named("s")
		return f
	}
	h := newHarness(t, build("f", "j"), map[string]string{"in": "a"})
	h.runs("s")
	for _, h.flow = range []*flow.Flow{build("g", "j"), build("g", "k")} {
		h.runs("s")
		h.runs("")
	}
}

func TestAnInputThatChangedDuringARunAndWasPutBack(t *testing.T) {
	path := filepath.Join(testjob.Write(t, map[string]string{"in": "old"}), "in")
	f, calls := flow.New("f"), 0
	flow.Func(f, "s", func(context.Context, *nothing) error {
		if calls++; calls == 1 {
			return errors.Join(errors.New("try again"), os.WriteFile(path, []byte("new"), 0o666))
		}
		return nil
	}).Reads(path).Retry(1, 0)
	h := newHarness(t, f, nil)
	h.runs("s")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o666))
	h.runs("s")
	h.runs("")
}

func TestAStepsFolderIsReadOnlyThroughItsPath(t *testing.T) {
	f := flow.New("f").Param("from", "", "")
	flow.Job(f, counter("a"))
	flow.Job(f, counter("b")).Reads(f.Arg("from"))
	h := newHarness(t, f, map[string]string{"in": "a"})
	h.Params = map[string]string{"from": filepath.Join(h.Output, "a")}
	_, err := h.try()
	require.ErrorContains(t, err, "a flow cannot read")
}

func TestThePathOfAnotherFlowsStep(t *testing.T) {
	f := flow.New("f")
	flow.Command(f, "a", "true")
	flow.Command(f, "b", "ls", flow.Command(flow.New("g"), "c", "true").Path())
	_, err := newHarness(t, f, nil).try()
	require.ErrorContains(t, err, "a step of another flow")
}

func TestSetTakesPathAndArg(t *testing.T) {
	f := flow.New("f").Param("day", "monday", "")
	a := flow.Job(f, counter("a"))
	flow.Job(f, mapreduce.MapOnly("b", &label{}).Param("label", "", "")).Set("label", a.Path()+"/"+f.Arg("day"))
	h := newHarness(t, f, map[string]string{"in": "x"})
	h.runs("a b")
	assert.Contains(t, h.file("b/part-00000"), "out/a/monday\tx")
	h.Params = map[string]string{"day": "friday"}
	h.runs("b")
}

type label struct {
	Label string `inject:""`
}

func (l *label) Map(line string, emit func(string, string)) error {
	emit(l.Label, line)
	return nil
}

func TestAnOutputWhoseNameLooksLikeAGlob(t *testing.T) {
	h := newHarness(t, diamond(nil), map[string]string{"in": "a"})
	h.Output += "[1]{a,b}"
	h.runs("top left right bottom")
	h.runs("")
	assert.Equal(t, "a\t12\n", h.file("bottom/part-00000"))
}

func TestAStuckJobDoesNotHoldUpOtherSteps(t *testing.T) {
	entered, forever := make(chan struct{}), make(chan struct{})
	defer close(forever)
	f := flow.New("f")
	flow.Job(f, mapreduce.MapOnly("stuck", testjob.Map(func(string, func(int, int)) error {
		close(entered)
		<-forever
		return nil
	}))).Timeout(time.Second)
	flow.Job(f, counter("other")).Timeout(10 * time.Second).After(flow.Func(f, "later", func(context.Context, *nothing) error {
		select {
		case <-entered:
		case <-time.After(10 * time.Second):
		}
		return nil
	}))
	statuses, err := f.Run(t.Context(), local.Engine{Workers: 1}, newHarness(t, f, map[string]string{"in": "a"}).Options)
	require.ErrorContains(t, err, "step stuck")
	assert.Equal(t, flow.Succeeded, statuses[2].Outcome)
}

func TestACommandCannotShowASecretOfSeveralLines(t *testing.T) {
	const key = "-----BEGIN KEY-----\nhunter2hunter2\n-----END KEY-----"
	t.Setenv("KEY", key)
	type deps struct {
		Key string `inject:""`
	}
	f := flow.New("f").Secret("key", "")
	flow.Func(f, "s", func(context.Context, *deps) error { return nil })
	flow.Command(f, "c", "sh", "-c", `echo "$KEY" >&2; exit 1`)
	h := newHarness(t, f, nil)
	h.Params = map[string]string{"key": key}
	_, err := h.try()
	require.ErrorContains(t, err, "[secret]")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestAReasonNamesWhatTheUserChanged(t *testing.T) {
	build := func(loop, read bool) *flow.Flow {
		f := flow.New("f")
		s := flow.Job(f, counter("first"))
		if loop {
			s = flow.Repeat(f, scaler("s"), s, 2, nil)
		} else {
			s = flow.Job(f, scaler("s"), s)
		}
		if read {
			flow.Job(f, scaler("reader"), s)
		}
		return f
	}
	for _, c := range []struct {
		loop, wasRead, isRead bool
		maxBad                int64
		compress, want        string
	}{
		{compress: "gzip", want: "-reducers or -compress changed"},
		{loop: true, compress: "gzip", want: "-reducers or -compress changed"},
		{loop: true, maxBad: 10, want: "-max-bad is new"},
		{isRead: true, want: "a step that reads it is new"},
		{loop: true, isRead: true, want: "a step that reads it is new"},
		{wasRead: true, want: "a step that reads it is gone"},
		{loop: true, wasRead: true, want: "a step that reads it is gone"},
	} {
		h := newHarness(t, build(c.loop, c.wasRead), map[string]string{"in": "x"})
		require.NoError(t, h.together(""))
		h.DryRun, h.Overwrite, h.Compress, h.MaxBad = true, true, c.compress, c.maxBad
		statuses, err := build(c.loop, c.isRead).Run(t.Context(), local.Engine{}, h.Options)
		require.NoError(t, err)
		assert.Equal(t, c.want, statuses[1].Reason, "%+v", c)
	}
}
