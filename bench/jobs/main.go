// Jobs holds the benchmark's jobs beyond the examples, written as plainly.
package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/streaming"
)

type none = mapreduce.None

type total[K any] struct{}

func (total[K]) Reduce(key K, values iter.Seq[int], emit mapreduce.Emit[K, int]) error {
	emit(key, mapreduce.Sum(values))
	return nil
}

func summing[I, K any](name string, input mapreduce.Input[I], m mapreduce.Mapper[I, K, int]) mapreduce.AnyJob {
	return mapreduce.New(name, m, total[K]{}).Input(input).Combine(mapreduce.Add)
}

func main() {
	streaming.Main(
		mapreduce.New("sort", byTime{}, atTime{}).Input(format.CSV[rating]()).TotalOrder(),
		mapreduce.New("by-date", byDay{}, &onDay{}).Input(format.CSV[rating]()).OutputBy(dateFolder),
		summing("kinds", format.CSV[payment](), byKind{}),
		summing("kinds-json", format.JSONLines[payment](), byKind{}),
		summing("kinds-avro", format.Avro[payment](), byKind{}),
		summing("reviews", format.CSV[review](), byProduct{}),
		summing("struct-keys", format.CSV[purchase](), byHabit{}),
		summing("long-keys", format.CSV[visit](), byURL{}),
		summing("distinct-keys", format.CSV[identified](), byID{}),
		mapreduce.New("huge-key", byAccount{}, longestGap{}).Input(format.CSV[activity]()).SortValues(),
		mapreduce.New("rich-values", byVisitor{}, digest{}).Input(format.CSV[annotated]()),
		mapreduce.MapOnly("filter", cheap{}).Input(format.CSV[priced]()),
		namedOutputs, batches,
		mapreduce.MapOnly("to-json", copier{}).Input(format.CSV[event]()).Output(format.JSONLines[mapreduce.Pair[none, event]]()),
		mapreduce.MapOnly("to-avro", copier{}).Input(format.CSV[event]()).Output(format.Avro[mapreduce.Pair[none, event]]()),
	)
}
