package corpus

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

// varyingJobs have many valid results, so their tests say what all of those have in common.
func varyingJobs() []Entry {
	sampled := flow.Job(flow.New("sampling-flow"), mapreduce.MapOnly("sample", &seededSample{}))
	const times = "a 1700000001\na 1700000012\na 1700000047\na 1700000020\n"
	return []Entry{
		job(mapreduce.MapOnly("sample-with-a-seed-for-each-task", &seededSample{}), sales, mrtest.Invariant(fromSales)),
		job(mapreduce.New("misra-gries", &sketch{}, total[int]{}), "a b a\nc a d\na e a\nb a\n", mrtest.Invariant(func(counts []pair[int]) error {
			// Of 11 words, 6 are a, and two counters are off by at most a third of all.
			if !slices.ContainsFunc(counts, func(c pair[int]) bool { return c.Key == "a" && 3 <= c.Value && c.Value <= 6 }) {
				return fmt.Errorf("a is not counted 3 to 6 times")
			}
			return nil
		})),
		job(mapreduce.MapOnly("ids-from-the-partition", &numbersLines{}), sales, mrtest.Invariant(func(lines []pair[int64]) error {
			ids := map[int64]bool{}
			for _, line := range lines {
				ids[line.Value] = true
			}
			if want := strings.Count(sales, "\n"); len(ids) != want {
				return fmt.Errorf("%d different ids, not %d", len(ids), want)
			}
			return nil
		})),
		job(mapreduce.New("deviation-of-unix-times", salesAs[int64](func(t float64) int64 { return int64(t) }), deviation{}), times,
			mrtest.Invariant(func(got []pair[float64]) error {
				if want := math.Sqrt((19*19 + 8*8 + 27*27) / 4.0); len(got) != 1 || math.Abs(got[0].Value-want) > 1e-5 {
					return fmt.Errorf("want %v", want)
				}
				return nil
			})),
		steps(flow.Job(sampled.Flow(), mapreduce.ReduceOnly("totals", total[float64]{}), sampled), sales, mrtest.ForStep("sample", mrtest.Invariant(fromSales))),
	}
}

func fromSales(sample []pair[float64]) error {
	for _, s := range sample {
		if line := fmt.Sprintln(s.Key, s.Value); !strings.Contains(sales, line) {
			return fmt.Errorf("%q is not in the input", line)
		}
	}
	return nil
}

type seededSample struct {
	Task   mapreduce.Task `inject:""`
	random *rand.Rand
}

func (s *seededSample) Setup() error {
	s.random = rand.New(rand.NewPCG(7, uint64(s.Task.Partition)))
	return nil
}

func (s *seededSample) Map(line string, emit emit[float64]) error {
	if s.random.IntN(2) == 0 {
		emit(parseSale(line))
	}
	return nil
}

// sketch keeps the frequent words in two counters, after Misra and Gries.
type sketch struct{ flushesCounts }

func (s *sketch) Map(line string, _ emit[int]) error {
	for word := range mapreduce.Words(line) {
		if s.counts[word]++; len(s.counts) <= 2 {
			continue
		}
		for word := range s.counts {
			if s.counts[word]--; s.counts[word] == 0 {
				delete(s.counts, word)
			}
		}
	}
	return nil
}

type numbersLines struct {
	Task mapreduce.Task `inject:""`
	next int64
}

func (n *numbersLines) Map(line string, emit emit[int64]) error {
	n.next++
	emit(line, int64(n.Task.Partition)<<32|n.next)
	return nil
}

// deviation uses Welford's method.
type deviation struct{}

func (deviation) Reduce(key string, times iter.Seq[int64], emit emit[float64]) error {
	var n, mean, squares float64
	for t := range times {
		n++
		delta := float64(t) - mean
		mean += delta / n
		squares += delta * (float64(t) - mean)
	}
	emit(key, math.Sqrt(squares/n))
	return nil
}
