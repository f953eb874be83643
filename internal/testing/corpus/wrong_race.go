package corpus

import (
	"iter"
	"slices"
	"strings"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
)

// raceFaults are right as long as their tasks take turns.
func raceFaults() []Entry {
	const shared, function = "tasks that run at once change a shared value", "such as a scratch buffer"
	sharePrefix := func(c *di.Container) { di.Bind(c, prefix(append(make([]string, 0, 4), "sales"))) }
	shareCache := func(c *di.Container) { di.Bind(c, cache{}) }
	return []Entry{
		job(mapreduce.New("append-to-a-shared-slice", &paths{}, total[float64]{}).Share(sharePrefix), sales).caughtBy(Race, shared),
		job(mapreduce.New("cache-in-a-shared-map", &cached{}, total[float64]{}).Share(shareCache), sales).caughtBy(Race, shared),
		job(mapreduce.New("cache-in-the-reducers", prices, &cached{}).Share(shareCache), sales).caughtBy(Race, shared),
		job(mapreduce.New("combiner-with-a-scratch-buffer", prices, total[float64]{}).Combine(new(scratch).add), sales).caughtBy(Race, function),
		steps(flow.Job(flow.New("flow-shared-slice"), mapreduce.New("paths", &paths{}, total[float64]{}).Share(sharePrefix)), sales).caughtBy(Race, shared),
	}
}

type prefix []string

type paths struct {
	Prefix prefix `inject:""`
}

func (p *paths) Map(line string, emit emit[float64]) error {
	shop, price := parseSale(line)
	emit(strings.Join(append(p.Prefix, shop), "/"), price)
	return nil
}

type cache map[string]string

type cached struct {
	Cache cache `inject:""`
}

func (c *cached) upper(s string) string {
	if c.Cache[s] == "" {
		c.Cache[s] = strings.ToUpper(s)
	}
	return c.Cache[s]
}

func (c *cached) Map(line string, emit emit[float64]) error {
	shop, price := parseSale(line)
	emit(c.upper(shop), price)
	return nil
}

func (c *cached) Reduce(shop string, values iter.Seq[float64], emit emit[float64]) error {
	emit(c.upper(shop), slices.Max(slices.Collect(values)))
	return nil
}

type scratch struct{ terms []float64 }

func (s *scratch) add(a, b float64) float64 {
	s.terms = append(s.terms[:0], a, b)
	return sum(s.terms)
}
