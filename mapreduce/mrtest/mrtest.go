// Package mrtest tests jobs with no Hadoop, files, processes or network.
//
// What is tested is the job as it is declared for production, with any binding,
// parameter or side file replaced by one [Option]:
//
//	got, counters := mrtest.Run(t, job, []string{"a b", "b"}, mrtest.Bind[Clock](fake))
//
// A cluster is free to split the input anywhere, to deliver values in any order, to
// apply a combiner any number of times, and to run tasks at once or twice. Each such
// choice is a scenario. [Run], [RunText], [Table] and [Flow] run a job in many, from
// a fixed seed and with every key and value encoded as on a cluster. They fail the
// test, with the likely cause, if the results differ by more than the rounding of
// floats. They return the result of the plainest scenario: one map task for each
// input, one reducer, no combiner.
//
// Run the tests with -race, which shows what tasks share without a lock. What one
// process cannot show, such as a use of the clock or of the environment, is left to
// the command sluicevet.
package mrtest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/compare"
	"github.com/sluice/sluice/internal/jobdef/output"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/mapreduce"
)

// Counters holds a job's counters by name. Records that [MaxBad] let through are
// counted as "bad records".
type Counters = map[string]int64

// Run tests a whole job on inputs, in every scenario, and returns its output and counters.
func Run[I, K, V, K2, V2 any](t testing.TB, job *mapreduce.Job[I, K, V, K2, V2], inputs []I, options ...Option) ([]mapreduce.Pair[K2, V2], Counters) {
	t.Helper()
	return drive[K2, V2](t, job, configure(withRecords(inputs), options), "", (*driver).check)
}

// RunText is [Run] on the text of a file, read through the job's format.
func RunText[I, K, V, K2, V2 any](t testing.TB, job *mapreduce.Job[I, K, V, K2, V2], text string, options ...Option) ([]mapreduce.Pair[K2, V2], Counters) {
	t.Helper()
	return Run(t, job, nil, append([]Option{InputText(defaultFile, text)}, options...)...)
}

// Map tests a job's mapper alone, once, and returns its emits in order.
func Map[I, K, V, K2, V2 any](t testing.TB, job *mapreduce.Job[I, K, V, K2, V2], inputs []I, options ...Option) ([]mapreduce.Pair[K, V], Counters) {
	t.Helper()
	return drive[K, V](t, job, configure(withRecords(inputs), options), spec.Map, func(d *driver) (result, error) {
		d.end, d.wire = new(output.Ending[K, V]), nil
		return d.onCluster(scenario{first: true}, (*cluster).mapOnly)
	})
}

// Reduce tests a job's reducer alone, once, on one key's values. They arrive as
// given, or sorted if the job has SortValues.
func Reduce[I, K, V, K2, V2 any](t testing.TB, job *mapreduce.Job[I, K, V, K2, V2], key K, values []V, options ...Option) ([]mapreduce.Pair[K2, V2], Counters) {
	t.Helper()
	return drive[K2, V2](t, job, configure(nil, options), spec.Reduce, func(d *driver) (result, error) {
		return d.onCluster(scenario{first: true}, func(c *cluster) error { return reduceAlone(c, key, values) })
	})
}

func drive[K, V any](t testing.TB, job mapreduce.AnyJob, s *settings, phase string, run func(*driver) (result, error)) ([]mapreduce.Pair[K, V], Counters) {
	t.Helper()
	var r result
	d, err := newDriver(t, jobdef.Of(job), s, phase)
	if err == nil {
		r, err = run(d)
	}
	if err == nil {
		err = s.readOutputs(s.readers, d.Job, r)
	}
	must(t, s.judge(err, r.output()))
	return valuesOf[mapreduce.Pair[K, V]](r.output()), r.jobCounters(job.Name())
}

// mistake is a fault that mrtest found, as opposed to an error of the job. No
// expected error excuses it.
type mistake string

func (m mistake) Error() string { return string(m) }

// judge holds the outcome of a run against [WantErr].
func (s *settings) judge(err error, output []compare.Record) error {
	switch {
	case s.wantErr == "", errors.As(err, new(mistake)):
		return err
	case err == nil:
		return fmt.Errorf("want an error with %q, but the job succeeded:%s", s.wantErr, compare.Listing(output))
	case !strings.Contains(err.Error(), s.wantErr):
		return fmt.Errorf("want an error with %q, got: %w", s.wantErr, err)
	}
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
