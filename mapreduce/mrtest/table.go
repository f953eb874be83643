package mrtest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/mapreduce"
)

// Case is one row of a [Table], for a job that reads I and writes K and V.
type Case[I, K, V any] struct {
	Name string
	// Input is a file of records, and Text one that is read through the job's format.
	Input []I
	Text  string
	// With adds to the table's options, and wins over them.
	With []Option

	// Want is the output, in order.
	Want []mapreduce.Pair[K, V]
	// Folders is, in place of Want, the output of a job with OutputBy.
	Folders map[string][]mapreduce.Pair[K, V]
	// Counters are checked as far as they are listed.
	Counters Counters
	// Err is a part of the error with which the job must fail.
	Err string
}

// Table runs each case as a subtest, in the ways that [Run] does.
func Table[I, K, V, K2, V2 any](t *testing.T, job *mapreduce.Job[I, K, V, K2, V2], cases []Case[I, K2, V2], options ...Option) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Helper()
			s := configure(withRecords(c.Input), options, c.With)
			if c.Text != "" {
				InputText(defaultFile, c.Text)(s)
			}
			if s.parallel {
				t.Parallel()
			}
			r, err := check(t, job, s)
			must(t, c.judge(r, err, jobdef.Of(job).End.(*output.Ending[K2, V2]).Folder, s.compare))
		})
	}
}

func (c Case[I, K, V]) judge(r result[K, V], err error, folder func(K, V) string, compare []cmp.Option) error {
	switch {
	case c.Err == "" && err != nil, errors.As(err, new(disagreement)):
		return err
	case c.Err != "" && err == nil:
		return fmt.Errorf("want an error with %q, but the job succeeded:%s", c.Err, listing(r.output))
	case err != nil && !strings.Contains(err.Error(), c.Err):
		return fmt.Errorf("want an error with %q, got: %w", c.Err, err)
	case c.Folders != nil && folder == nil:
		return errors.New("the case has Folders, but the job has no OutputBy")
	}
	var faults []error
	differ := func(what string, want, got any, options ...cmp.Option) {
		if diff := cmp.Diff(want, got, options...); diff != "" {
			faults = append(faults, fmt.Errorf("%s (-want +got):\n%s", what, diff))
		}
	}
	options := cmp.Options{everyField, cmp.Options(compare)}
	if len(compare) == 0 {
		options = append(options, cmpopts.EquateNaNs()) // it would clash with a comparer of the test's own
	}
	if err == nil && c.Folders != nil {
		got := map[string][]mapreduce.Pair[K, V]{}
		for _, p := range r.output {
			got[folder(p.Key, p.Value)] = append(got[folder(p.Key, p.Value)], p)
		}
		differ("folders", c.Folders, got, options)
	}
	if err == nil && (c.Folders == nil || c.Want != nil) && len(c.Want)+len(r.output) > 0 {
		differ("output", c.Want, r.output, options)
	}
	got := Counters{}
	for name := range c.Counters {
		if got[name] = r.counters[name]; got[name] == 0 && name != task.BadRecords && r.wiring != nil {
			faults = append(faults, r.wiring.CheckCounter(name))
		}
	}
	differ("counters", c.Counters, got, cmpopts.EquateEmpty())
	return errors.Join(faults...)
}
