package mrtest

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/compare"
	"github.com/sluice/sluice/internal/jobdef/output"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/mapreduce"
)

// namedOutput is the key in result.outputs of an output that Also declares.
func namedOutput(name string) string { return "the output " + name }

// also opens the named outputs of an attempt.
func (c *cluster) also(a *attempt, terms func() *compare.Terms) task.Opener {
	return func(n int) (task.Sink, error) {
		named := c.Job.Named[n]
		return named.End.(output.Recorder).Capture(func(captured output.Captured) {
			a.emitting()
			if a.named == nil {
				a.named = map[string][]compare.Record{}
			}
			r, key := recordOf(captured), namedOutput(named.Name)
			r.Terms = terms()
			a.named[key] = append(a.named[key], r)
		}), nil
	}
}

// writeNamed passes the named outputs through their formats, which may refuse them.
func (d *driver) writeNamed(p *jobdef.Process, dest output.Dest, r result) error {
	return p.Also(spec.Reduce, dest, func(open task.Opener) error {
		for n, named := range d.Job.Named {
			sink, err := open(n)
			if err == nil {
				err = replay(named.End.(output.Recorder), sink, r.outputs[namedOutput(named.Name)])
			}
			if err != nil {
				return guard.Prefix(named.Name, err)
			}
		}
		return nil
	})
}

// Output stores in *records what the plainest scenario wrote to the named output that
// the job declares with Also. Every scenario must write the same, with or without it.
func Output[T any](name string, records *[]T) Option {
	return readOutput[T](name, func(got []compare.Record, _ *settings) error {
		*records = keysOf[T](got)
		return nil
	})
}

// WantOutput makes the test fail unless the named output has these records, in order.
// Their floats may be off by the rounding of a sum.
func WantOutput[T any](name string, want ...T) Option {
	return readOutput[T](name, func(got []compare.Record, s *settings) error {
		pairs := make([]mapreduce.Pair[T, mapreduce.None], len(want))
		for i := range want {
			pairs[i].Key = want[i]
		}
		if matches(pairs, got) {
			return nil
		}
		return diff(namedOutput(name), want, keysOf[T](got), s.compare)
	})
}

// outputReader is an option that reads a named output.
type outputReader struct {
	name   string
	record reflect.Type
	read   func([]compare.Record, *settings) error
}

func readOutput[T any](name string, read func([]compare.Record, *settings) error) Option {
	return option(func(s *settings) { s.readers = append(s.readers, outputReader{name, reflect.TypeFor[T](), read}) })
}

func (o outputReader) indexIn(job *jobdef.Job) int {
	return slices.IndexFunc(job.Named, func(n jobdef.Named) bool { return n.Name == o.name })
}

// readOutputs hands the named outputs of a job to the options that read them.
func (s *settings) readOutputs(readers []outputReader, job *jobdef.Job, r result) error {
	for _, o := range readers {
		n := o.indexIn(job)
		if n < 0 {
			return mistake(fmt.Sprintf("job %s has no output %q", job.Name, o.name))
		}
		if record := job.Named[n].Record; record != o.record {
			return mistake(fmt.Sprintf("%s has records of type %s, not %s", namedOutput(o.name), record, o.record))
		}
		if err := o.read(r.outputs[namedOutput(o.name)], s); err != nil {
			return mistake(err.Error())
		}
	}
	return nil
}

// keysOf unwraps the records of a named output, which travel as pairs with no value.
func keysOf[T any](records []compare.Record) (keys []T) {
	for _, p := range valuesOf[mapreduce.Pair[T, mapreduce.None]](records) {
		keys = append(keys, p.Key)
	}
	return keys
}
