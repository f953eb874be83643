package mrtest_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

func TestTwoDifferentValuesShowADependenceOnOrder(t *testing.T) {
	last := each(func(v []float64) float64 { return v[len(v)-1] })
	inputs := []string{"a 1", "a 1", "a 1", "a 2", "a 1", "a 1"}
	for seed := range uint64(20) {
		for _, r := range []reduceFunc[string, float64, string, float64]{first, last} {
			assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Run(t, mapreduce.New("j", plain, r), inputs, mrtest.Seed(seed)) }), "order of values")
		}
	}
}

func TestIdentifiersAreNotRoundedSums(t *testing.T) {
	type sale struct {
		Order string
		Price float32
	}
	job := mapreduce.New("j", readings(func(v float64) sale { return sale{fmt.Sprintf("%.0f", v), 1} }),
		each(func(s []sale) string { return s[0].Order }))
	assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Run(t, job, []string{"a 1000001", "a 1000002"}) }), "order of values")
}

func TestALargeValueExcusesNoOtherKey(t *testing.T) {
	inputs := []string{"a 1", "a 2", "a 3", "b 1e15"}
	assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Run(t, mapreduce.New("j", plain, first), inputs) }), "order of values")
	mrtest.Run(t, mapreduce.New("j", plain, sum), []string{"a 1e15", "a 0.1", "a -1e15", "a 0.3"})
}

type lineCount struct{ n float64 }

type sharer struct {
	Lines *lineCount `inject:""`
}

func (s *sharer) Map(line string, emit func(string, float64)) error {
	s.Lines.n++
	return plain(line, emit)
}

func (s *sharer) Reduce(key string, _ iter.Seq[float64], emit func(string, float64)) error {
	emit(key, s.Lines.n)
	return nil
}

func TestAReducerCannotSeeWhatTheMapperShared(t *testing.T) {
	job := mapreduce.New("j", &sharer{}, &sharer{}).Share(func(c *di.Container) { di.Provide(c, func() *lineCount { return new(lineCount) }) })
	assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Run(t, job, sample) }), "runs in another process")
}

func TestAMapperMayChangeARecordOfAnyType(t *testing.T) {
	type doc = map[string]any
	job := mapreduce.MapOnly("j", mapFunc[doc, string, int](func(d doc, emit func(string, int)) error {
		inner := d["list"].([]any)[0].(doc)
		emit("keys", len(d)+len(inner))
		d["seen"], inner["seen"] = true, true
		return nil
	})).Input(format.JSONLines[doc]())
	mrtest.Run(t, job, []doc{{"list": []any{doc{}}}})
}

func TestAPrintedSumOfFloatsMadeFromIntegers(t *testing.T) {
	job := mapreduce.New("j", readings(func(v float64) int { return int(v) }), each(func(v []int) string {
		sum := 0.0
		for _, n := range v {
			sum += float64(n) / 10
		}
		return fmt.Sprint(sum)
	}))
	mrtest.Run(t, job, []string{"a 1", "a 2", "a 3"})
}

func TestEmptyAndOddValuesAreNotLost(t *testing.T) {
	type value struct {
		List  []int
		Bytes []byte
		Set   map[string]bool
		Zero  *int
		At    time.Time
		NaN   float64
	}
	job := mapreduce.New("j", readings(func(float64) value {
		return value{[]int{}, []byte{}, map[string]bool{}, new(0), time.Now(), math.NaN()}
	}), each(count[value]))
	mrtest.Run(t, job, sample)
}

// batcher keeps the first emit that it is given, as a helper that is made lazily does.
type batcher struct{ send func() }

func (b *batcher) Map(line string, emit func(string, int)) error {
	if b.send == nil {
		b.send = func() { emit(line, 1) }
	}
	return nil
}

func (b *batcher) Flush(func(string, int)) error {
	b.send()
	return nil
}

func TestAnEmitThatIsKeptUntilFlush(t *testing.T) {
	got, _ := mrtest.Run(t, mapreduce.MapOnly("j", &batcher{}), []string{"a"}, mrtest.MaxBad(1), mrtest.Once())
	assert.Equal(t, []pair[string, int]{{Key: "a", Value: 1}}, got)
}

func TestFlowDoesNotWaitToRetry(t *testing.T) {
	calls := 0
	mrtest.Flow(t, flow.Func(flow.New("f"), "s", func(context.Context, *struct{}) error {
		if calls++; calls == 1 {
			return errors.New("not yet")
		}
		return nil
	}).Retry(1, time.Hour))
	assert.Equal(t, 2, calls)
}

func TestFlowRunsTheSameWhicheverStepIsAskedFor(t *testing.T) {
	type out = []pair[string, float64]
	type row struct {
		Name string
		Sum  float64
	}
	g := flow.New("g")
	text := flow.Job(g, mapreduce.New("text", plain, sum))
	flow.Job(g, mapreduce.MapOnly("rows", mapFunc[row, string, float64](func(row, func(string, float64)) error { return nil })).
		Input(format.TSV[row](format.NoHeader())), flow.As[row](text))
	got, _ := mrtest.Flow(t, text, mrtest.InputText("in", "a 1\na 2"))
	assert.Equal(t, out{{Key: "a", Value: 3}}, got)

	flow.Job(g, mapreduce.ReduceOnly("exact", sum), text)
	assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Flow(t, text) }), "give the job an Output format")
}

func TestFlowGivesAStepTheFilesThatItReads(t *testing.T) {
	for _, path := range []string{"logs/a.txt", "logs", "logs/", "logs/*.txt"} {
		f := flow.New("f")
		flow.Job(f, mapreduce.New("main", plain, sum))
		logs := flow.Job(f, mapreduce.New("logs", plain, sum)).Reads(path)
		got, _ := mrtest.Flow(t, logs, mrtest.InputText("in", "a 1"), mrtest.InputText("logs/a.txt", "b 2"))
		assert.Equal(t, []pair[string, float64]{{Key: "b", Value: 2}}, got, path)
	}
}
