package mrtest_test

import (
	"errors"
	"iter"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

func TestWantAllowsForRounding(t *testing.T) {
	mrtest.Table(t, mapreduce.New("j", plain, sum), []mrtest.Case[string, string, float64]{
		{Name: "a sum", Input: []string{"a 0.1", "a 0.2"}, Want: []pair[string, float64]{{Key: "a", Value: 0.3}}},
		{Name: "terms that cancel", Input: []string{"a 0.1", "a 0.2", "a -0.3"}, Want: []pair[string, float64]{{Key: "a", Value: 0}}},
	})
}

func TestEveryDriverCanExpectAnError(t *testing.T) {
	refuses := reduceFunc[string, float64, string, int](func(_ string, values iter.Seq[float64], _ func(string, int)) error {
		if mapreduce.Sum(values) < 0 {
			return errors.New("overdrawn")
		}
		return nil
	})
	job := mapreduce.New("j", plain, refuses)
	tests := map[string]func(t testing.TB, amount float64, line string, want mrtest.Option){
		"Run": func(t testing.TB, _ float64, line string, want mrtest.Option) {
			mrtest.Run(t, job, []string{line}, want)
		},
		"Flow": func(t testing.TB, _ float64, line string, want mrtest.Option) {
			mrtest.Flow(t, flow.Job(flow.New("f"), job), mrtest.Input("in", line), want)
		},
		"Reduce": func(t testing.TB, amount float64, _ string, want mrtest.Option) {
			mrtest.Reduce(t, job, "a", []float64{amount}, want)
		},
	}
	for name, drive := range tests {
		t.Run(name, func(t *testing.T) {
			drive(t, -1, "a -1", mrtest.WantErr("overdrawn"))
			assert.Contains(t, failure(t, func(t testing.TB) { drive(t, 1, "a 1", mrtest.WantErr("overdrawn")) }), "the job succeeded")
			assert.Contains(t, failure(t, func(t testing.TB) { drive(t, -1, "a -1", mrtest.WantErr("closed")) }), `want an error with "closed", got`)
		})
	}
	mrtest.Map(t, job, []string{"a x"}, mrtest.WantErr("invalid syntax"))
}

func TestAnExpectedErrorExcusesNoDifference(t *testing.T) {
	job := mapreduce.New("j", plain, first)
	assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Run(t, job, sample, mrtest.WantErr("job")) }), "order of values")
	assert.Contains(t, failure(t, func(t testing.TB) {
		mrtest.Flow(t, flow.Job(flow.New("f"), job).Retry(2, 0), mrtest.Input("in", sample...), mrtest.WantErr("job"))
	}), "order of values")
}

func TestAnInvariantHoldsInEveryScenario(t *testing.T) {
	job, inputs := mapreduce.New("j", plain, first), []string{"a 1", "a 2"}
	below := func(limit float64) func([]pair[string, float64]) error {
		return func(got []pair[string, float64]) error {
			if got[0].Value >= limit {
				return errors.New("too high")
			}
			return nil
		}
	}
	mrtest.Table(t, job, []mrtest.Case[string, string, float64]{{Name: "any value", Input: inputs, Invariant: below(3)}})
	mrtest.Flow(t, flow.Job(flow.New("f"), job), mrtest.Input("in", inputs...), mrtest.Invariant(below(3)))
	for want, option := range map[string]mrtest.Option{
		"too high\nWith values in reverse order": mrtest.Invariant(below(2)),
		"too high\nIn the plainest run":          mrtest.Invariant(below(1)),
		"the invariant takes []string":           mrtest.Invariant(func([]string) error { return nil }),
		"ForStep is for a flow":                  mrtest.ForStep("j", mrtest.Once()),
	} {
		assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Run(t, job, inputs, option) }), want)
	}
}

func TestFlowTakesTypedInput(t *testing.T) {
	job := mapreduce.New("landing", ByUser{}, Landing{}).Input(format.CSV[Visit]()).SortValues()
	got, _ := mrtest.Flow(t, flow.Job(flow.New("f"), job), mrtest.Input("visits", visits...), mrtest.InputText("more.csv", "user,minute,page\nu2,1,/faq\n"))
	assert.Equal(t, []pair[string, string]{{Key: "u1", Value: "/home"}, {Key: "u2", Value: "/faq"}}, got)
}

func TestForStepAppliesToOneStep(t *testing.T) {
	f := flow.New("f")
	last := flow.Job(f, mapreduce.ReduceOnly("best", &highest{}), flow.Job(f, mapreduce.New("firsts", plain, first)))
	for want, option := range map[string]mrtest.Option{
		"job firsts would":      mrtest.ForStep("best", mrtest.Once()),
		"job best would":        mrtest.ForStep("firsts", mrtest.Once()),
		`no job step "frists"`:  mrtest.ForStep("frists", mrtest.Once()),
		"takes only Invariant,": mrtest.ForStep("best", mrtest.MaxBad(1)),
	} {
		assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Flow(t, last, mrtest.Input("in", sample...), option) }), want)
	}
}

// crowded notes whether two calls ever overlap.
type crowded struct{ inside, overlaps atomic.Int64 }

type guest struct {
	Room *crowded `inject:""`
}

func (g *guest) Map(line string, emit func(string, int)) error {
	if g.Room.inside.Add(1) > 1 {
		g.Room.overlaps.Add(1)
	}
	defer g.Room.inside.Add(-1)
	emit(line, 1)
	return nil
}

func TestTasksOverlapUnlessOneFakeStandsInForTheirOwnValues(t *testing.T) {
	bind := func(c *di.Container) { di.Bind(c, new(crowded)) }
	shared, own := new(crowded), new(crowded)
	mrtest.Run(t, mapreduce.MapOnly("j", &guest{}).Share(bind), sample, mrtest.Bind(shared))
	mrtest.Run(t, mapreduce.MapOnly("j", &guest{}).Wire(bind), sample, mrtest.Bind(own))
	assert.Positive(t, shared.overlaps.Load())
	assert.Zero(t, own.overlaps.Load())
}

func TestAFakeMustFitItsBinding(t *testing.T) {
	fake := mrtest.Fake[rates](func() *crowded { return nil }, func(*crowded) int { return 0 })
	assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Run(t, converter(), sample, fake) }), "which is no mrtest_test.rates")
}
