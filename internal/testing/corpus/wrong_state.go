package corpus

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

const (
	acrossRecords = "the mapper keeps state across records"
	acrossKeys    = "the reducer keeps state across keys"
	manyRecords   = "once its task has seen many records"
	sideEffect    = "a task has a side effect"
)

// stateFaults keep state where a cluster divides it, or repeats it.
func stateFaults() []Entry {
	return []Entry{
		job(mapreduce.New("dedupe-in-the-mapper", &dedupe{}, total[float64]{}), sales).caughtBy(Mrtest, acrossRecords),
		job(mapreduce.New("skip-the-first-line", &skipsHeader{}, total[float64]{}), sales).caughtBy(Mrtest, acrossRecords),
		job(mapreduce.New("top-word-pruned-in-the-mapper", &prunesTop{}, &leader[int]{}).Reducers(1), "a\na\nb\nb\nb\nc\nc\n").caughtBy(Mrtest, acrossRecords),
		job(mapreduce.New("top-shop-on-any-reducers", prices, &leader[float64]{}), sales).caughtBy(Mrtest, acrossKeys),
		job(mapreduce.New("line-count-in-a-shared-value", &sharesCount{}, &sharesCount{}).
			Share(func(c *di.Container) { di.Provide(c, func() *atomic.Int64 { return new(atomic.Int64) }) }), sales).
			caughtBy(Mrtest, "runs in another process"),
		job(mapreduce.New("batch-never-emptied", &batcher{}, total[float64]{}), sales).caughtBy(Mrtest, manyRecords),
		job(mapreduce.MapOnly("batch-never-emptied-in-a-map-only-job", &batcher{}), sales).caughtBy(Mrtest, manyRecords),
		job(mapreduce.New("batch-of-keys-never-emptied", prices, &keyBatcher{}), sales).caughtBy(Mrtest, manyRecords),
		job(mapreduce.New("counter-as-a-cap", &capped{}, total[float64]{}), sales).caughtBy(Mrtest, manyRecords),
		job(mapreduce.New("charge-in-the-reducer", prices, &charges{}).Share(bindLedger), sales, fakeLedger).caughtBy(Mrtest, sideEffect),
		job(mapreduce.MapOnly("charge-in-the-mapper", &charges{}).Share(bindLedger), "north 3\nsouth 1\n", fakeLedger).caughtBy(Mrtest, sideEffect),
		job(mapreduce.MapOnly("attempt-in-the-output", &stampsAttempt{}), sales).caughtBy(Mrtest, "uses its attempt's number"),
	}
}

// flowFaults hide a wrong job among right ones.
func flowFaults() []Entry {
	totals := func(name string) *flow.Step[pair[float64]] {
		return flow.Job(flow.New(name), mapreduce.New("totals", prices, total[float64]{}))
	}
	best, charged, batched := totals("flow-top-shop"), totals("flow-charges"), flow.New("flow-batches")
	firsts := flow.Job(flow.New("flow-first-price"), mapreduce.New("firsts", prices, each[float64, float64](func(v []float64) float64 { return v[0] })))
	return []Entry{
		steps(flow.Job(best.Flow(), mapreduce.ReduceOnly("best", &leader[float64]{}), best), sales).caughtBy(Mrtest, acrossKeys),
		steps(flow.Job(firsts.Flow(), mapreduce.ReduceOnly("sums", total[float64]{}), firsts), sales).caughtBy(Mrtest, "depends on the order of values"),
		steps(flow.Job(batched, mapreduce.New("batches", &batcher{}, total[float64]{})), sales).caughtBy(Mrtest, manyRecords),
		steps(flow.Job(charged.Flow(), mapreduce.ReduceOnly("charge", &charges{}).Share(bindLedger), charged), sales, fakeLedger).caughtBy(Mrtest, sideEffect),
	}
}

type dedupe struct{ seen map[string]bool }

func (d *dedupe) Setup() error { d.seen = map[string]bool{}; return nil }

func (d *dedupe) Map(line string, emit emit[float64]) error {
	if !d.seen[line] {
		d.seen[line] = true
		emit(parseSale(line))
	}
	return nil
}

type skipsHeader struct{ started bool }

func (s *skipsHeader) Map(line string, emit emit[float64]) error {
	if s.started {
		emit(parseSale(line))
	}
	s.started = true
	return nil
}

// wordCounts counts in the mapper.
type wordCounts struct{ counts map[string]int }

func (w *wordCounts) Setup() error { w.counts = map[string]int{}; return nil }

func (w *wordCounts) Map(line string, _ emit[int]) error {
	for word := range mapreduce.Words(line) {
		w.counts[word]++
	}
	return nil
}

// prunesTop is right for one task, and for a task for each word.
type prunesTop struct{ wordCounts }

func (p *prunesTop) Flush(emit emit[int]) error {
	top := slices.MaxFunc(slices.Sorted(maps.Keys(p.counts)), func(a, b string) int { return cmp.Compare(p.counts[a], p.counts[b]) })
	emit(top, p.counts[top])
	return nil
}

type leader[N int | float64] struct{ best pair[N] }

func (l *leader[N]) Reduce(key string, values iter.Seq[N], _ emit[N]) error {
	if total := mapreduce.Sum(values); total > l.best.Value {
		l.best = pair[N]{Key: key, Value: total}
	}
	return nil
}

func (l *leader[N]) Flush(emit emit[N]) error {
	emit(l.best.Key, l.best.Value)
	return nil
}

type sharesCount struct {
	Lines *atomic.Int64 `inject:""`
}

func (s *sharesCount) Map(line string, emit emit[float64]) error {
	s.Lines.Add(1)
	emit(parseSale(line))
	return nil
}

func (s *sharesCount) Reduce(shop string, values iter.Seq[float64], emit emit[float64]) error {
	emit(shop, mapreduce.Sum(values)/float64(max(s.Lines.Load(), 1)))
	return nil
}

const batchSize = 500

type batch struct{ held []pair[float64] }

func (b *batch) Flush(emit emit[float64]) error {
	for _, p := range b.held {
		emit(p.Key, p.Value)
	}
	return nil
}

func (b *batch) add(key string, value float64, emit emit[float64]) error {
	if b.held = append(b.held, pair[float64]{Key: key, Value: value}); len(b.held) == batchSize {
		return b.Flush(emit)
	}
	return nil
}

type batcher struct{ batch }

func (b *batcher) Map(line string, emit emit[float64]) error {
	shop, price := parseSale(line)
	return b.add(shop, price, emit)
}

type keyBatcher struct{ batch }

func (b *keyBatcher) Reduce(shop string, values iter.Seq[float64], emit emit[float64]) error {
	return b.add(shop, mapreduce.Sum(values), emit)
}

type capped struct {
	Taken *mapreduce.Counter `inject:""`
}

func (c *capped) Map(line string, emit emit[float64]) error {
	if c.Taken.Value() < 1000 {
		c.Taken.Add(1)
		emit(parseSale(line))
	}
	return nil
}

type ledger interface {
	Add(account string, amount float64)
	Set(account string, amount float64)
}

type memoryLedger struct {
	mu       sync.Mutex
	balances map[string]float64
}

func newLedger() *memoryLedger { return &memoryLedger{balances: map[string]float64{}} }

func (l *memoryLedger) Add(account string, amount float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.balances[account] += amount
}

func (l *memoryLedger) Set(account string, amount float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.balances[account] = amount
}

func bindLedger(c *di.Container) { di.Bind[ledger](c, newLedger()) }

var fakeLedger = mrtest.Fake[ledger](newLedger, func(l *memoryLedger) map[string]float64 { return l.balances })

type charges struct {
	Ledger ledger `inject:""`
}

func (c *charges) Map(line string, _ emit[float64]) error {
	c.Ledger.Add(parseSale(line))
	return nil
}

func (c *charges) Reduce(shop string, values iter.Seq[float64], _ emit[float64]) error {
	c.Ledger.Add(shop, slices.Max(slices.Collect(values)))
	return nil
}

type stampsAttempt struct {
	Task mapreduce.Task `inject:""`
}

func (s *stampsAttempt) Map(line string, emit emit[int]) error {
	emit(line, s.Task.Attempt)
	return nil
}
