// Package corpus holds jobs of the kinds that people write: wrong ones, each with the
// check that catches it, and right ones, which every check must pass. The command
// prog below it is a binary with all of them.
package corpus

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

// Net is a check that catches wrong jobs.
type Net string

// A right job has no Net.
const (
	Wiring    Net = "wiring" // refused before any record is read
	Mrtest    Net = "mrtest"
	Race      Net = "mrtest -race"
	Sluicevet Net = "sluicevet"
	Check     Net = "check"
)

// Entry is one job or flow.
type Entry struct {
	Job mapreduce.AnyJob
	// Input is the text of a file on which a wrong job goes wrong.
	Input string
	// Sources are those of a join. Each reads Input.
	Sources []string
	// Net catches the job, with a message that contains Cause.
	Net   Net
	Cause string
	// Test runs the job on Input, as its author's unit test would.
	Test func(testing.TB, ...mrtest.Option)
}

// All lists the wrong jobs, then the right ones.
func All() []Entry {
	return slices.Concat(orderFaults(), stateFaults(), raceFaults(), flowFaults(), wiringFaults(), staticFaults(), checkFaults(), shapeFaults(),
		rightJobs(), rightShapes(), varyingJobs())
}

func job[I, K, V, K2, V2 any](j *mapreduce.Job[I, K, V, K2, V2], input string, options ...mrtest.Option) Entry {
	return Entry{Job: j, Input: input, Test: func(t testing.TB, more ...mrtest.Option) {
		mrtest.RunText(t, j, input, slices.Concat(options, more)...)
	}}
}

func join[K, V, K2, V2 any](j *mapreduce.Job[mapreduce.None, K, V, K2, V2], input string) Entry {
	return Entry{Job: j, Input: input, Sources: []string{"left", "right"}, Test: func(t testing.TB, more ...mrtest.Option) {
		mrtest.Run(t, j, nil, append(more, mrtest.InputText("left", input), mrtest.InputText("right", input))...)
	}}
}

func steps[T any](last *flow.Step[T], input string, options ...mrtest.Option) Entry {
	return Entry{Job: last.Flow(), Input: input, Test: func(t testing.TB, more ...mrtest.Option) {
		mrtest.Flow(t, last, slices.Concat(options, more, []mrtest.Option{mrtest.InputText("input", input)})...)
	}}
}

func (e Entry) caughtBy(net Net, cause string) Entry {
	e.Net, e.Cause = net, cause
	return e
}

// The inputs are as small as those of a unit test.
const (
	// sales has a shop and a price.
	sales = "north 3\nsouth 0.1\nnorth 1\nsouth 0.2\nnorth 8\nsouth -0.3\neast 5\nnorth 1\neast 7\nwest 2\n"
	prose = "a a b\nc b\nc c b\nd b\nd d\n"
)

type (
	pair[V any] = mapreduce.Pair[string, V]
	emit[V any] = mapreduce.Emit[string, V]
)

func parseSale(line string) (shop string, price float64) {
	shop, text, _ := strings.Cut(line, " ")
	price, _ = strconv.ParseFloat(text, 64)
	return shop, price
}

// salesAs emits what it makes of each price, by shop.
type salesAs[V any] func(price float64) V

func (f salesAs[V]) Map(line string, emit emit[V]) error {
	shop, price := parseSale(line)
	emit(shop, f(price))
	return nil
}

// each emits what it makes of all the values of a key.
type each[V, V2 any] func([]V) V2

func (f each[V, V2]) Reduce(key string, values iter.Seq[V], emit emit[V2]) error {
	emit(key, f(slices.Collect(values)))
	return nil
}

var prices = salesAs[float64](func(price float64) float64 { return price })

type words struct{}

func (words) Map(line string, emit emit[int]) error {
	for word := range mapreduce.Words(line) {
		emit(word, 1)
	}
	return nil
}

type total[N int | float64] struct{}

func (total[N]) Reduce(key string, values iter.Seq[N], emit emit[N]) error {
	emit(key, mapreduce.Sum(values))
	return nil
}

func sum(values []float64) float64  { return mapreduce.Sum(slices.Values(values)) }
func mean(values []float64) float64 { return sum(values) / float64(len(values)) }
