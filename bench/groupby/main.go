// Groupby has the ten group-by questions of the public db-benchmark. The jobs q1 to q10
// read CSV, and q1-parquet to q10-parquet read Parquet. For a table with nulls they are
// q1-nulls and q1-nulls-parquet, and so on. copy and copy-parquet write the table as Parquet.
package main

import (
	"slices"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/streaming"
)

func main() { streaming.Main(slices.Concat(questions(), questionsWithNulls(), copies())...) }

func inBothFormats[I, K, V, K2, V2 any](name string, job func(name string) *mapreduce.Job[I, K, V, K2, V2]) []mapreduce.AnyJob {
	return []mapreduce.AnyJob{job(name).Input(format.CSV[I]()), job(name + "-parquet").Input(format.Parquet[I]())}
}

// aggregate is a question whose answer is the folded value.
func aggregate[I, K, V any, M mapreduce.Mapper[I, K, V]](name string, m M, fold func(a, b V) V) []mapreduce.AnyJob {
	return inBothFormats(name, func(name string) *mapreduce.Job[I, K, V, K, V] { return mapreduce.Aggregate(name, m, fold) })
}

// combined is a question whose reducer works out the answer from the folded value.
func combined[I, K, V, V2 any, M mapreduce.Mapper[I, K, V], R mapreduce.Reducer[K, V, K, V2]](name string, m M, fold func(a, b V) V, r R) []mapreduce.AnyJob {
	return inBothFormats(name, func(name string) *mapreduce.Job[I, K, V, K, V2] { return mapreduce.New(name, m, r).Combine(fold) })
}

// sorted is a question whose reducer needs every value, in order.
func sorted[I, K, V, V2 any, M mapreduce.Mapper[I, K, V], R mapreduce.Reducer[K, V, K, V2]](name string, m M, r R) []mapreduce.AnyJob {
	return inBothFormats(name, func(name string) *mapreduce.Job[I, K, V, K, V2] { return mapreduce.New(name, m, r).SortValues() })
}
