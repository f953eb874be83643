// Package mrtest tests jobs with no Hadoop, files, processes or network.
//
// What is tested is the job as it is declared for production, with any binding,
// parameter or side file replaced by one [Option]:
//
//	got, counters := mrtest.Run(t, job, []string{"a b", "b"}, mrtest.Bind[Clock](fake))
//
// A cluster is free to split the input anywhere, to deliver values in any order
// and to apply a combiner any number of times. So [Run], [RunText] and [Table]
// run the job in each of those ways, from a fixed seed and with every record
// through the wire codec, and fail if the results differ by more than the
// rounding of floats. They return the result of the plainest run: one map task
// for each input, one reducer, no combiner.
package mrtest

import (
	"testing"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/mapreduce"
)

// Counters holds a job's counters by name.
type Counters = map[string]int64

// Run tests a whole job on inputs, and returns its output and counters.
func Run[I, K, V, K2, V2 any](t testing.TB, job *mapreduce.Job[I, K, V, K2, V2], inputs []I, options ...Option) ([]mapreduce.Pair[K2, V2], Counters) {
	t.Helper()
	r, err := check(t, job, configure(withRecords(inputs), options))
	must(t, err)
	return r.output, r.counters
}

// RunText is [Run] on the text of a file, read through the job's format.
func RunText[I, K, V, K2, V2 any](t testing.TB, job *mapreduce.Job[I, K, V, K2, V2], text string, options ...Option) ([]mapreduce.Pair[K2, V2], Counters) {
	t.Helper()
	return Run(t, job, nil, append([]Option{InputText(defaultFile, text)}, options...)...)
}

// Map tests a job's mapper alone, once, and returns its emits in order.
func Map[I, K, V, K2, V2 any](t testing.TB, job *mapreduce.Job[I, K, V, K2, V2], inputs []I, options ...Option) ([]mapreduce.Pair[K, V], Counters) {
	t.Helper()
	d, err := prepare(t, job, configure(withRecords(inputs), options), spec.Map)
	must(t, err)
	r, err := d.mapAlone()
	must(t, err)
	return r.output, r.counters
}

// Reduce tests a job's reducer alone, once, on one key's values. They arrive as
// given, or sorted if the job has SortValues.
func Reduce[I, K, V, K2, V2 any](t testing.TB, job *mapreduce.Job[I, K, V, K2, V2], key K, values []V, options ...Option) ([]mapreduce.Pair[K2, V2], Counters) {
	t.Helper()
	d, err := prepare(t, job, configure(nil, options), spec.Reduce)
	must(t, err)
	r, err := d.reduceAlone(key, values)
	must(t, err)
	return r.output, r.counters
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
