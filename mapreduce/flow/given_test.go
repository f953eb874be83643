package flow_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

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
	flow.Job(f, mapreduce.MapOnly("deaf", asksNothing{}).Param("min", 0, ""))
	run := func() error {
		opts := mapreduce.Options{Input: []string{"given_test.go"}, Output: t.TempDir(), Params: map[string]string{"min": "5"}}
		_, err := f.Run(t.Context(), local.Engine{}, flow.Options{Options: opts})
		return err
	}
	assert.ErrorContains(t, run(), "nothing in flow f asks for it")
	flow.Func(f, "asks", func(context.Context, *asksMin) error { return nil })
	assert.NoError(t, run())
}
