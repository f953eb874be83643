package mrtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/compare"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/mapreduce"
)

// Case is one row of a [Table], for a job that reads I and writes K and V.
type Case[I, K, V any] struct {
	// Name names the subtest.
	Name string
	// Input is a file of records, and Text one that is read through the job's format.
	Input []I
	Text  string
	// With adds to the table's options, and wins over them.
	With []Option

	// Want is the output, in order. Its floats may be off by the rounding of a sum.
	Want []mapreduce.Pair[K, V]
	// Folders is, in place of Want, the output of a job with OutputBy.
	Folders map[string][]mapreduce.Pair[K, V]
	// Invariant is, in place of Want, what the output of every scenario must meet,
	// for a job whose result may rightly vary. See the option [Invariant].
	Invariant func(output []mapreduce.Pair[K, V]) error
	// Counters are checked as far as they are listed.
	Counters Counters
	// Err is a part of the error with which the job must fail.
	Err string
}

// Table runs each case as a subtest, in the scenarios of [Run].
func Table[I, K, V, K2, V2 any](t *testing.T, job *mapreduce.Job[I, K, V, K2, V2], cases []Case[I, K2, V2], options ...Option) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Helper()
			s := configure(withRecords(c.Input), options, c.With, c.options())
			if s.parallel {
				t.Parallel()
			}
			must(t, c.run(t, jobdef.Of(job), s))
		})
	}
}

func (c Case[I, K, V]) options() (options []Option) {
	if c.Text != "" {
		options = append(options, InputText(defaultFile, c.Text))
	}
	if c.Invariant != nil {
		options = append(options, Invariant(c.Invariant))
	}
	if c.Err != "" {
		options = append(options, WantErr(c.Err))
	}
	return options
}

func (c Case[I, K, V]) run(t *testing.T, job *jobdef.Job, s *settings) error {
	var r result
	d, failure := newDriver(t, job, s, "")
	if failure == nil {
		r, failure = d.check()
	}
	if failure == nil {
		failure = s.readOutputs(s.readers, job, r)
	}
	if err := s.judge(failure, r.output()); err != nil {
		return err
	}
	folder := job.End.(*output.Ending[K, V]).Folder
	if c.Folders != nil && folder == nil {
		return errors.New("the case has Folders, but the job has no OutputBy")
	}
	var faults []error
	if failure == nil && c.Folders != nil {
		faults = append(faults, c.checkFolders(r.output(), folder, s.compare))
	}
	if failure == nil && (c.Want != nil || c.Folders == nil && len(s.invariants) == 0) && !matches(c.Want, r.output()) {
		faults = append(faults, diff("output", c.Want, valuesOf[mapreduce.Pair[K, V]](r.output()), s.compare))
	}
	all, got := r.jobCounters(job.Name), Counters{}
	for name := range c.Counters {
		if got[name] = all[name]; got[name] == 0 && name != task.BadRecords && d != nil {
			faults = append(faults, d.CheckCounter(name))
		}
	}
	return errors.Join(append(faults, diff("counters", c.Counters, got, cmp.Options{cmpopts.EquateEmpty()}))...)
}

func (c Case[I, K, V]) checkFolders(records []compare.Record, folder func(K, V) string, options cmp.Options) error {
	byFolder, got := map[string][]compare.Record{}, map[string][]mapreduce.Pair[K, V]{}
	for i, p := range valuesOf[mapreduce.Pair[K, V]](records) {
		name := folder(p.Key, p.Value)
		byFolder[name], got[name] = append(byFolder[name], records[i]), append(got[name], p)
	}
	if maps.EqualFunc(c.Folders, byFolder, matches) {
		return nil
	}
	return diff("folders", c.Folders, got, options)
}

// matches reports whether got is want, in order and but for the rounding of floats.
func matches[T any](want []T, got []compare.Record) bool {
	return slices.EqualFunc(want, got, func(w T, g compare.Record) bool { return compare.RoundedFloats(&w, g.Value, g.Terms) })
}

func diff(what string, want, got any, options cmp.Options) error {
	if len(options) == 0 {
		options = cmp.Options{cmpopts.EquateNaNs()} // it would clash with a comparer of the test's own
	}
	if diff := cmp.Diff(want, got, everyField, options); diff != "" {
		return fmt.Errorf("%s (-want +got):\n%s", what, diff)
	}
	return nil
}
