package flow_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/local"
)

type asksNothing struct{}

func (asksNothing) Map(string, mapreduce.Emit[string, int]) error { return nil }

func TestAGivenParameterMustBeAskedForBySomeStep(t *testing.T) {
	type asksMin struct {
		Min int `inject:""`
	}
	f := flow.New("f").Param("min", 0, "")
	flow.Job(f, mapreduce.MapOnly("deaf", asksNothing{}))
	given := map[string]string{}
	run := func() error {
		opts := mapreduce.Options{Input: []string{"given_test.go"}, Output: t.TempDir(), Params: given}
		_, err := f.Run(t.Context(), local.Engine{}, flow.Options{Options: opts})
		return err
	}
	flow.Func(f, "deafer", func(context.Context, *struct{ Min int }) error { return nil })
	assert.ErrorContains(t, run(), "nothing asks for the parameter min")
	given["min"] = "5"
	assert.ErrorContains(t, run(), `no step of flow f takes the parameter "min"`)
	flow.Func(f, "asks", func(context.Context, *asksMin) error { return nil })
	assert.NoError(t, run())
}

func TestAnEmptyParameterDoesNotWidenWhatAStepReads(t *testing.T) {
	logs := filepath.ToSlash(t.TempDir())
	require.NoError(t, os.Mkdir(logs+"/monday", 0o700))
	require.NoError(t, os.WriteFile(logs+"/monday/a", []byte("a\n"), 0o600))
	f := flow.New("f").Param("day", "monday", "").Param("suffix", "-x", "")
	flow.Job(f, mapreduce.MapOnly("one", asksNothing{})).Reads(logs + "/" + f.Arg("day") + "/*" + f.Arg("suffix"))
	run := func(day string) error {
		opts := mapreduce.Options{Output: t.TempDir(), Params: map[string]string{"day": day, "suffix": ""}}
		_, err := f.Run(t.Context(), local.Engine{}, flow.Options{Options: opts})
		return err
	}
	assert.ErrorContains(t, run(""), "-day is empty, so the step would read all of")
	assert.NoError(t, run("monday"))
}
