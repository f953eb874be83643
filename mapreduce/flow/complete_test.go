package flow_test

import (
	"context"
	"log/slog"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce/flow"
)

func TestAnInputThatChangesDuringTheLastStepLeavesAWholeResult(t *testing.T) {
	for name, change := range map[string]func(day string) error{
		"late data": func(day string) error { return os.WriteFile(day+"/b", []byte("y\n"), 0o666) },
		"archived":  func(day string) error { return os.Remove(day + "/a") },
	} {
		t.Run(name, func(t *testing.T) {
			open := func() *harness {
				f := flow.New("late")
				h := newHarness(t, f, map[string]string{"dt=1/a": "x\n"})
				flow.Func(f, "last", func(context.Context, *nothing) error { return change(h.Input[0] + "/dt=1") }).
					After(flow.Job(f, counter("first")))
				h.Partition = "dt=1"
				return h
			}
			whole, h := open(), open()
			whole.runs("first last")
			h.step("first").runs("first")
			h.step("last").runs("last")
			assert.True(t, h.succeeded())
			assert.Equal(t, whole.state(), h.state())
			_, err := storage.List(t.Context(), storage.Mux{}, []string{h.Output + "/first"})
			require.NoError(t, err, "the day is not marked as stale")
			h.step("_SUCCESS").runs("")
		})
	}
}

func TestStepsThatReadTwoVersionsOfAnInputAreNoWholeResult(t *testing.T) {
	f := flow.New("mixed")
	h := newHarness(t, f, map[string]string{"a": "x\n"})
	early := flow.Job(f, counter("early"))
	flow.Job(f, counter("late"))
	flow.Func(f, "last", func(context.Context, *nothing) error {
		if err := os.WriteFile(h.Input[0]+"/b", []byte("y\n"), 0o666); err != nil {
			return err
		}
		return h.together("late")
	}).After(early)
	h.step("early").runs("early")
	h.step("last").runs("last")
	assert.False(t, h.succeeded())
	h.step("_SUCCESS").fails("flow mixed is not complete, since these steps are not up to date: early (input ")
}

func TestSuccessNamesTheBranchThatAParameterLeftBehind(t *testing.T) {
	f := flow.New("forked")
	top := flow.Job(f, counter("top"))
	flow.Job(f, scaler("left"), top)
	flow.Job(f, scaler("right"), top).Set("by", 10)
	h := newHarness(t, f, map[string]string{"a": "x\n"})
	h.step("top").runs("top")
	h.step("left").runs("left")
	h.Params = map[string]string{"by": "7"}
	h.step("right").runs("right")
	h.step("_SUCCESS").fails("not up to date: left (parameter by changed)")
	assert.False(t, h.succeeded())

	h.Params = nil
	dry := h.step("_SUCCESS")
	dry.DryRun = true
	dry.runs("")
	assert.False(t, h.succeeded())
	h.step("_SUCCESS").runs("")
	assert.True(t, h.succeeded())
}

type lines chan string

func (l lines) Write(line []byte) (int, error) { l <- string(line); return len(line), nil }

func TestAStepSaysWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	f, started, finish := flow.New("busy").Limit("db", 1), make(chan nothing), make(chan nothing)
	idle := func(context.Context, *nothing) error { return nil }
	slow := flow.Func(f, "slow", func(context.Context, *nothing) error { close(started); <-finish; return nil }).Kind("db")
	flow.Func(f, "after", idle).After(slow)
	flow.Func(f, "beside", idle).Kind("db")
	h, ended, log := newHarness(t, f, nil), make(chan error), make(lines, 1)
	go func() { ended <- h.together("slow") }()
	<-started
	h.step("after").fails("step slow is running")
	h.step("_SUCCESS").fails("step slow is running")

	beside := h.step("beside")
	beside.Logger = slog.New(slog.NewTextHandler(log, nil))
	go func() { ended <- beside.together("beside") }()
	assert.Contains(t, <-log, `"waiting for a place" step=beside kind=db limit=1`)
	close(finish)
	require.NoError(t, <-ended)
	require.NoError(t, <-ended)
}
