package mapreduce_test

import (
	"context"
	"iter"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/mapreduce"
)

// These stand above their workers' methods, as jobs in main.go do when the workers
// are in workers.go.
var declaredFirst = []mapreduce.AnyJob{
	mapreduce.New("new", &later{}, &later{}),
	mapreduce.MapOnly("map-only", mapreduce.Batch(2, 2, &laterBatch{})),
	mapreduce.ReduceOnly("reduce-only", &later{}),
	mapreduce.Aggregate("aggregate", &later{}, mapreduce.Add),
	mapreduce.Top("top", 1, &later{}),
	mapreduce.Join("join", &later{}, mapreduce.From("a", nil, &later{})),
	mapreduce.InnerJoin("inner", laterRows{}, mapreduce.From("a", nil, &later{}), mapreduce.From("b", nil, &later{})),
	mapreduce.OuterJoin("outer", laterRows{}, mapreduce.From("a", nil, &later{}), mapreduce.From("b", nil, &later{})),
}

type (
	later      struct{}
	laterBatch struct{}
	laterRows  struct{}
)

func (*later) Map(string, func(string, int)) error                   { return nil }
func (*later) Reduce(string, iter.Seq[int], func(string, int)) error { return nil }
func (*laterBatch) Lookup(context.Context, []string) ([]bool, error) { return nil, nil }
func (*laterBatch) Map(string, bool, func(string, int)) error        { return nil }
func (laterRows) Reduce(string, iter.Seq[mapreduce.Joined[int, int]], func(string, int)) error {
	return nil
}

func TestAJobMayBeDeclaredAboveItsWorkers(t *testing.T) {
	for _, job := range declaredFirst {
		_, err := jobdef.Of(job).Explain(jobdef.Config{})
		assert.NoError(t, err, job.Name())
	}
}
