package corpus

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
)

// shapeFaults are mistakes with Aggregate, Batch, the typed joins and FilterMap.
func shapeFaults() []Entry {
	const fold = "the function given to Aggregate depends"
	daily := mapreduce.FilterMap(func(line string) (string, int, bool) {
		return time.Unix(int64(len(line)), 0).Format(time.DateOnly), 1, true
	})
	bindToday := func(c *di.Container) { di.BindName(c, "day", time.Now().UTC().Format(time.DateOnly)) }
	return []Entry{
		job(mapreduce.Aggregate("fold-that-adds-one", words{}, func(a, _ int) int { return a + 1 }), prose).caughtBy(Mrtest, fold),
		job(mapreduce.Aggregate("fold-that-averages", prices, func(a, b float64) float64 { return (a + b) / 2 }), sales).caughtBy(Mrtest, fold),
		job(mapreduce.Aggregate("fold-that-keeps-the-first", prices, func(a, _ float64) float64 { return a }), sales).caughtBy(Mrtest, fold),
		job(mapreduce.MapOnly("answers-in-sorted-order", mapreduce.Batch(100, 4, &sortsItsQuery{})).Share(bindAtlas), sales).
			caughtBy(Mrtest, "an answer of Lookup depends on the rest of its batch"),
		job(mapreduce.MapOnly("lookups-share-a-cache", mapreduce.Batch(5000, 4, &regional{})).
			Share(bindAtlas).Wire(cacheAtlas(func() sync.Locker { return noLock{} })), sales).caughtBy(Race, "several calls of Lookup run at once"),
		join(mapreduce.InnerJoin("first-row-of-a-join", firstRow{}, left(prices), right(prices)), sales).caughtBy(Mrtest, "the order of a key's rows"),
		join(mapreduce.OuterJoin("outer-join-expects-both-sides", margins{}, left(prices), right(prices)), sales).
			caughtBy(Mrtest, "a side of a row that may be nil"),
		job(mapreduce.MapOnly("local-time-in-a-filter", daily), sales).caughtBy(Sluicevet, "the function given to FilterMap uses local time"),
		job(mapreduce.MapOnly("today-bound-in-each-task", &stamps{}).Wire(bindToday), sales).caughtBy(Sluicevet, "the function given to Wire reads the clock"),
	}
}

// sortsItsQuery answers as a database may, in the order of its index.
type sortsItsQuery struct{ regional }

func (s *sortsItsQuery) Lookup(ctx context.Context, lines []string) ([]string, error) {
	slices.Sort(lines)
	return s.regional.Lookup(ctx, lines)
}

type firstRow struct{}

func (firstRow) Reduce(shop string, rows iter.Seq[row], emit emit[float64]) error {
	emit(shop, *slices.Collect(rows)[0].Right)
	return nil
}

type noLock struct{}

func (noLock) Lock()   {}
func (noLock) Unlock() {}

type stamps struct {
	Day string `inject:""`
}

func (s *stamps) Map(line string, emit emit[string]) error {
	emit(s.Day, line)
	return nil
}
