package corpus

import (
	"context"
	"iter"
	"strings"
	"sync"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
)

// rightShapes are built with Aggregate, Top, Batch, the typed joins and named outputs.
func rightShapes() []Entry {
	totals := flow.Job(flow.New("top-of-totals"), mapreduce.Aggregate("totals", prices, mapreduce.Add))
	ranked := mapreduce.FilterMap(func(p pair[float64]) (rank, string, bool) { return rank{p.Value}, p.Key, true })
	dear := mapreduce.FilterMap(func(line string) (string, float64, bool) {
		shop, price := parseSale(line)
		return shop, price, price > 2
	})
	return []Entry{
		job(mapreduce.Aggregate("aggregate-count", words{}, mapreduce.Add), prose),
		job(mapreduce.Aggregate("aggregate-sum-and-count", salesAs[partial](func(p float64) partial { return partial{p, 1} }), partial.plus), sales),
		job(mapreduce.Top("top-with-a-tie-at-the-cut", 2, byPrice), "north 8\nsouth 3\neast 3\nwest 3\neast 1\n"),
		steps(flow.Job(totals.Flow(), mapreduce.Top("best", 2, ranked), totals), sales),
		job(mapreduce.Aggregate("batched-lookup", mapreduce.Batch(3, 2, &regional{}), mapreduce.Add).Share(bindAtlas), sales),
		job(mapreduce.Aggregate("batched-lookup-with-a-locked-cache", mapreduce.Batch(100, 4, &regional{}), mapreduce.Add).
			Share(bindAtlas).Wire(cacheAtlas(func() sync.Locker { return new(sync.Mutex) })), sales),
		join(mapreduce.InnerJoin("inner-join", margins{}, left(dear), right(prices)), sales),
		join(mapreduce.OuterJoin("outer-join", unmatched{}, left(dear), right(prices)), sales),
		job(mapreduce.Aggregate("refunds-set-apart", &setsRefundsApart{}, mapreduce.Add).Also(mapreduce.To("refunds", format.JSONLines[float64]())), sales),
	}
}

type rank struct {
	Price float64 `sort:"desc"`
}

var byPrice = mapreduce.FilterMap(func(line string) (rank, string, bool) {
	shop, price := parseSale(line)
	return rank{price}, shop, true
})

type atlas interface{ Region(shop string) string }

type initials struct{}

func (initials) Region(shop string) string { return strings.ToUpper(shop[:1]) }

func bindAtlas(c *di.Container) { di.Bind[atlas](c, initials{}) }

type cachedAtlas struct {
	lock  sync.Locker
	inner atlas
	last  pair[string]
}

func (c *cachedAtlas) Region(shop string) string {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.last.Key != shop {
		c.last = pair[string]{Key: shop, Value: c.inner.Region(shop)}
	}
	return c.last.Value
}

// cacheAtlas wraps the shared atlas in a cache for each task.
func cacheAtlas(newLock func() sync.Locker) func(*di.Container) {
	return func(c *di.Container) {
		di.Provide(c, func(inner atlas) atlas { return &cachedAtlas{lock: newLock(), inner: inner} })
	}
}

type regional struct {
	Atlas atlas `inject:""`
}

func (r *regional) Lookup(_ context.Context, lines []string) (regions []string, _ error) {
	for _, line := range lines {
		shop, _ := parseSale(line)
		regions = append(regions, r.Atlas.Region(shop))
	}
	return regions, nil
}

func (*regional) Map(line, region string, emit emit[float64]) error {
	_, price := parseSale(line)
	emit(region, price)
	return nil
}

type row = mapreduce.Joined[float64, float64]

func left(m mapreduce.Mapper[string, string, float64]) mapreduce.Source[string, float64] {
	return mapreduce.From("left", nil, m)
}

func right(m mapreduce.Mapper[string, string, float64]) mapreduce.Source[string, float64] {
	return mapreduce.From("right", nil, m)
}

type margins struct{}

func (margins) Reduce(shop string, rows iter.Seq[row], emit emit[float64]) error {
	for r := range rows {
		emit(shop, *r.Left-*r.Right)
	}
	return nil
}

type unmatched struct{}

func (unmatched) Reduce(shop string, rows iter.Seq[row], emit emit[float64]) error {
	for r := range rows {
		if r.Left == nil {
			emit(shop, *r.Right)
		}
	}
	return nil
}

type setsRefundsApart struct {
	Refunds mapreduce.Out[float64] `inject:""`
}

func (s *setsRefundsApart) Map(line string, emit emit[float64]) error {
	if shop, price := parseSale(line); price < 0 {
		s.Refunds(price)
	} else {
		emit(shop, price)
	}
	return nil
}
