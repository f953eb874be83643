package corpus

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
)

// rightJobs have one result. Most are a wrong job of this package, cured.
func rightJobs() []Entry {
	totals := flow.Job(flow.New("right-flow"), mapreduce.New("totals", prices, total[float64]{}).Combine(mapreduce.Add))
	return []Entry{
		job(mapreduce.New("word-count", words{}, total[int]{}).Combine(mapreduce.Add), prose),
		job(mapreduce.New("sum-that-cancels", prices, total[float64]{}).Combine(mapreduce.Add), sales),
		job(mapreduce.New("lowest-price", prices, each[float64, float64](func(v []float64) float64 { return v[0] })).SortValues(), sales),
		job(mapreduce.New("mean-of-sums", salesAs[partial](func(p float64) partial { return partial{p, 1} }), each[partial, float64](meanOfPartials)).
			Combine(partial.plus), sales),
		job(mapreduce.New("printed-mean", prices, each[float64, string](func(v []float64) string { return fmt.Sprintf("%.4f", mean(v)) })), sales),
		job(mapreduce.New("mean-in-json", prices, meanInJSON{}), "a 0.1\na 0.2\na 0.3\na 0.7\nb 1\n"),
		job(mapreduce.New("counted-in-the-mapper", &flushesCounts{}, total[int]{}), prose),
		job(mapreduce.New("dedupe-on-both-sides", &dedupe{}, distinct{}), sales),
		job(mapreduce.New("top-shop", prices, &leader[float64]{}).Reducers(1), sales),
		job(mapreduce.New("emptied-batch", &emptiesBatch{}, total[float64]{}), sales),
		job(mapreduce.New("locked-cache", &lockedCache{}, total[float64]{}).Share(func(c *di.Container) { di.Bind(c, new(sync.Map)) }), sales),
		job(mapreduce.New("cache-for-each-task", &cached{}, &cached{}).Wire(func(c *di.Container) { di.Bind(c, cache{}) }), sales),
		job(mapreduce.New("repeatable-write", prices, &setsBalance{}).Share(bindLedger), sales, fakeLedger),
		job(mapreduce.MapOnly("sample-by-hash", &hashSample{}), sales),
		steps(flow.Job(totals.Flow(), mapreduce.ReduceOnly("best", &leader[float64]{}).Reducers(1), totals), sales),
	}
}

type partial struct{ Sum, Count float64 }

func (p partial) plus(q partial) partial { return partial{p.Sum + q.Sum, p.Count + q.Count} }

func meanOfPartials(all []partial) float64 {
	var total partial
	for _, p := range all {
		total = total.plus(p)
	}
	return total.Sum / total.Count
}

type meanInJSON struct{}

func (meanInJSON) Reduce(key string, values iter.Seq[float64], emit emit[string]) error {
	all := slices.Collect(values)
	text, err := json.Marshal(map[string]any{"count": len(all), "mean": mean(all)})
	emit(key, string(text))
	return err
}

type flushesCounts struct{ wordCounts }

func (f *flushesCounts) Flush(emit emit[int]) error {
	for word, n := range f.counts {
		emit(word, n)
	}
	return nil
}

type distinct struct{}

func (distinct) Reduce(key string, values iter.Seq[float64], emit emit[[]float64]) error {
	set := map[float64]bool{}
	for v := range values {
		set[v] = true
	}
	emit(key, slices.Sorted(maps.Keys(set)))
	return nil
}

type emptiesBatch struct{ batcher }

func (e *emptiesBatch) Map(line string, emit emit[float64]) error {
	err := e.batcher.Map(line, emit)
	if len(e.held) == batchSize {
		e.held = e.held[:0]
	}
	return err
}

type lockedCache struct {
	Cache *sync.Map `inject:""`
}

func (l *lockedCache) Map(line string, emit emit[float64]) error {
	shop, price := parseSale(line)
	upper, _ := l.Cache.LoadOrStore(shop, strings.ToUpper(shop))
	emit(upper.(string), price)
	return nil
}

type setsBalance struct {
	Ledger ledger `inject:""`
}

func (s *setsBalance) Reduce(shop string, values iter.Seq[float64], _ emit[float64]) error {
	s.Ledger.Set(shop, mapreduce.Sum(values))
	return nil
}

// hashSample also times itself, which changes no record.
type hashSample struct {
	Log *slog.Logger `inject:""`
}

func (s *hashSample) Map(line string, emit emit[float64]) error {
	start, hash := time.Now(), fnv.New32a()
	if hash.Write([]byte(line)); hash.Sum32()%2 == 0 {
		emit(parseSale(line))
	}
	s.Log.Debug("hashed", "took", time.Since(start))
	return nil
}
