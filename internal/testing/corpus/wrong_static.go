package corpus

import (
	"hash/maphash"
	"iter"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/mapreduce"
)

// wiringFaults are refused before they read a record.
func wiringFaults() []Entry {
	return []Entry{
		job(mapreduce.New("map-made-once-for-all-tasks", &wordCounts{counts: map[string]int{}}, total[int]{}), prose).caughtBy(Wiring, "every task would share"),
		job(mapreduce.MapOnly("service-not-bound", &charges{}), sales).caughtBy(Wiring, "charges.Ledger"),
		job(mapreduce.MapOnly("flush-without-emit", &wrongFlush{}), sales).caughtBy(Wiring, "wrong signature"),
	}
}

// staticFaults can pass any test that runs on one machine, in one process, on one day.
func staticFaults() []Entry {
	mapper := func(name string, m mapreduce.Mapper[string, string, float64], cause string) Entry {
		return job(mapreduce.New(name, m, total[float64]{}), sales).caughtBy(Sluicevet, cause)
	}
	return []Entry{
		job(mapreduce.New("package-variable-to-the-reducer", notesTop{}, notesTop{}), sales).
			caughtBy(Sluicevet, "notesTop.Map writes the package variable corpus.topPrice, which notesTop.Reduce reads"),
		job(mapreduce.New("counter-read-in-the-reducer", &countsLines{}, &countsLines{}), sales).caughtBy(Sluicevet, "countsLines.Reduce reads a counter"),
		job(mapreduce.New("tie-won-by-map-order", prices, commonest{}), sales).caughtBy(Sluicevet, "commonest.Reduce depends on the order of a Go map"),
		mapper("package-level-hash-seed", buckets{}, "buckets.Map uses a hash seed"),
		mapper("local-time-zone", byDay{}, "byDay.Map uses local time"),
		mapper("todays-date", stampsToday{}, "stampsToday.Map reads the clock"),
		mapper("environment-variable", byRegion{}, "byRegion.Map reads the environment"),
		mapper("file-on-the-laptop", &stopList{}, "stopList.Map reads a local file"),
		mapper("very-rare-randomness", audits{}, "audits.Map draws unseeded random numbers"),
		mapper("value-receiver", highest{}, "highest.Map has a value receiver"),
		mapper("emit-in-a-goroutine", fansOut{}, "fansOut.Map calls emit on another goroutine"),
		mapper("misspelt-tag", &atLeast{}, "of Minimum is misspelt"),
		mapper("tag-out-of-reach", &within{}, "inside bounds are out of reach"),
		mapper("counter-without-a-tag", &countsRefunds{}, "Refunds has no inject tag"),
	}
}

type wrongFlush struct{ words }

func (*wrongFlush) Flush() error { return nil }

var topPrice atomic.Int64

type notesTop struct{}

func (notesTop) Map(line string, emit emit[float64]) error {
	shop, price := parseSale(line)
	topPrice.Store(max(topPrice.Load(), int64(price)))
	emit(shop, price)
	return nil
}

func (notesTop) Reduce(shop string, values iter.Seq[float64], emit emit[float64]) error {
	emit(shop, mapreduce.Sum(values)/float64(topPrice.Load()))
	return nil
}

type countsLines struct {
	Lines *mapreduce.Counter `inject:""`
}

func (c *countsLines) Map(line string, emit emit[float64]) error {
	c.Lines.Add(1)
	emit(parseSale(line))
	return nil
}

func (c *countsLines) Reduce(shop string, values iter.Seq[float64], emit emit[float64]) error {
	emit(shop, mapreduce.Sum(values)/float64(max(c.Lines.Value(), 1)))
	return nil
}

type commonest struct{}

func (commonest) Reduce(shop string, values iter.Seq[float64], emit emit[float64]) error {
	counts := map[float64]int{}
	for v := range values {
		counts[v]++
	}
	best, most := 0.0, 0
	for v, n := range counts {
		if n > most {
			best, most = v, n
		}
	}
	emit(shop, best)
	return nil
}

var bucketSeed = maphash.MakeSeed()

type buckets struct{}

func (buckets) Map(line string, emit emit[float64]) error {
	shop, price := parseSale(line)
	emit(strconv.FormatUint(maphash.String(bucketSeed, shop)%16, 10), price)
	return nil
}

type byDay struct{}

func (byDay) Map(line string, emit emit[float64]) error {
	_, hours := parseSale(line)
	emit(time.Unix(int64(hours*3600), 0).Format(time.DateOnly), 1)
	return nil
}

type stampsToday struct{}

func (stampsToday) Map(line string, emit emit[float64]) error {
	shop, price := parseSale(line)
	emit(shop+" "+time.Now().UTC().Format(time.DateOnly), price)
	return nil
}

type byRegion struct{}

func (byRegion) Map(line string, emit emit[float64]) error {
	if shop, price := parseSale(line); shop != os.Getenv("CLOSED_SHOP") {
		emit(shop, price)
	}
	return nil
}

type stopList struct{ closed string }

func (s *stopList) Setup() error {
	text, _ := os.ReadFile("closed.txt")
	s.closed = string(text)
	return nil
}

func (s *stopList) Map(line string, emit emit[float64]) error {
	if shop, price := parseSale(line); !strings.Contains(s.closed, shop) {
		emit(shop, price)
	}
	return nil
}

type audits struct{}

func (audits) Map(line string, emit emit[float64]) error {
	if rand.IntN(1_000_000) == 0 {
		emit(parseSale(line))
	}
	return nil
}

type highest struct{ price float64 }

func (h highest) Map(line string, _ emit[float64]) error {
	_, price := parseSale(line)
	h.price = max(h.price, price) //nolint:staticcheck // the mistake
	return nil
}

func (h highest) Flush(emit emit[float64]) error {
	emit("highest", h.price)
	return nil
}

type fansOut struct{}

func (fansOut) Map(line string, emit emit[float64]) error {
	var wg sync.WaitGroup
	for word := range mapreduce.Words(line) {
		wg.Go(func() { emit(word, 1) })
	}
	wg.Wait()
	return nil
}

type atLeast struct {
	Minimum float64 `injec:""`
}

func (a *atLeast) Map(line string, emit emit[float64]) error {
	if shop, price := parseSale(line); price >= a.Minimum {
		emit(shop, price)
	}
	return nil
}

type within struct {
	bounds struct {
		Low float64 `inject:""`
	}
}

func (w *within) Map(line string, emit emit[float64]) error {
	if shop, price := parseSale(line); price >= w.bounds.Low {
		emit(shop, price)
	}
	return nil
}

type countsRefunds struct{ Refunds *mapreduce.Counter }

func (c *countsRefunds) Map(line string, emit emit[float64]) error {
	shop, price := parseSale(line)
	if emit(shop, price); price < -100 {
		c.Refunds.Add(1)
	}
	return nil
}
