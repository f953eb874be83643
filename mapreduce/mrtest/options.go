package mrtest

import (
	"math"
	"reflect"
	"slices"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/compare"
	"github.com/sluice/sluice/internal/wiring"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// Option changes one thing about a test. An override that no field uses fails
// the test, and a constructor that is overridden is never called.
type Option interface{ apply(*settings) }

type option func(*settings)

func (o option) apply(s *settings) { o(s) }

type settings struct {
	jobdef.Config
	expectations
	override        []func(*di.Container)
	bound           []func(*di.Container) // the overrides that are one value for all tasks
	commands, files map[string]string
	inputs          []input
	fakes           []fake
	steps           map[string][]Option
	readers         []outputReader
	wantErr         string
	parallel        bool
	faults          []error // of the options themselves
}

// expectations say how a job's runs are held against each other.
type expectations struct {
	compare    []cmp.Option
	invariants []invariant
	seed       uint64
	once       bool
}

func configure(first Option, options ...[]Option) *settings {
	s := &settings{commands: map[string]string{}, files: map[string]string{}, steps: map[string][]Option{}}
	s.seed, s.Params = 1, map[string]string{}
	for _, o := range append([]Option{first}, slices.Concat(options...)...) {
		if o != nil {
			o.apply(s)
		}
	}
	s.inputs = slices.DeleteFunc(s.inputs, func(in input) bool { return storage.Select(s.Partition).Skips(in.name()) })
	return s
}

// onlyExpectations gives s without its other options.
func (s *settings) onlyExpectations() *settings {
	bare := configure(nil)
	bare.expectations = s.expectations
	return bare
}

// Wire replaces, or adds to, the job's bindings with those that wire makes. Each
// takes the place of the one that it replaces: in a task, or shared by all.
func Wire(wire func(*di.Container)) Option {
	return option(func(s *settings) { s.override = append(s.override, wire) })
}

// Bind replaces the binding of type T with one value, for all tasks and scenarios.
// For a value that keeps state, see [Fake]. Bind(mapreduce.Task{...}) replaces the
// task's facts. With [di.AsIs], the value's tagged fields are left alone.
func Bind[T any](value T, opts ...di.BindOption) Option {
	return override(func(c *di.Container) { di.Bind(c, value, opts...) })
}

// BindName replaces the binding of a name.
func BindName[T any](name string, value T, opts ...di.BindOption) Option {
	return override(func(c *di.Container) { di.BindName(c, name, value, opts...) })
}

// override makes a binding whose origin is the line of the test, not this file.
func override(bind func(*di.Container)) Option {
	wire := wiring.At(param.Caller(2), bind)
	return option(func(s *settings) { s.override, s.bound = append(s.override, wire), append(s.bound, wire) })
}

// Param sets a parameter or a secret.
func Param[T any](name string, value T) Option {
	return option(func(s *settings) { s.Params[name] = param.Text(value) })
}

// Partition runs as -partition does, given one such as "dt=2027-01-03". Its value is
// injected, and inputs whose names lie in another's folder are not read.
func Partition(partition string) Option {
	return option(func(s *settings) {
		var err error
		if s.Partition, err = param.OnePartition(partition); err != nil {
			s.faults = append(s.faults, mistake(err.Error()))
		}
	})
}

// File gives a side file its content.
func File(name, text string) Option {
	return option(func(s *settings) { s.files[name] = text })
}

func sideFiles(texts map[string]string) map[string]mapreduce.File {
	files := map[string]mapreduce.File{}
	for name, text := range texts {
		open := func() jobdef.OpenSplit { return textSplit{textInput{file: name, text: text}, 0, math.MaxInt} }
		files[name] = &jobdef.File{Parts: []jobdef.Part{{Name: name, Open: open}}}
	}
	return files
}

// Input adds a file of records, which no format reads. In a join, name is that of
// their source.
func Input[T any](name string, records ...T) Option {
	return option(func(s *settings) { s.inputs = append(s.inputs, typedInput[T]{name, records}) })
}

// InputText is [Input] for the text of a file, read through the job's format.
func InputText(name, text string) Option {
	return option(func(s *settings) { s.inputs = append(s.inputs, textInput{file: name, text: text}) })
}

func withRecords[T any](records []T) Option {
	if len(records) == 0 {
		return nil
	}
	return Input(defaultFile, records...)
}

// MaxBad lets n bad records through, as -max-bad does. They are counted as
// "bad records".
func MaxBad(n int64) Option { return option(func(s *settings) { s.MaxBad = n }) }

// WantErr makes the test fail unless the job does, with an error that contains text.
func WantErr(text string) Option { return option(func(s *settings) { s.wantErr = text }) }

// Once runs the plainest scenario only, and so checks nothing. It is for a fake that
// counts its calls. For a job whose result may vary, give an [Invariant].
func Once() Option { return option(func(s *settings) { s.once = true }) }

// Invariant is for a job whose result may rightly vary, such as a sample or a sketch.
// The scenarios' outputs are not compared with each other; holds must accept each.
// T is the job's mapreduce.Pair. In a [Flow] it applies to the step that is returned.
func Invariant[T any](holds func(output []T) error) Option {
	return option(func(s *settings) {
		s.invariants = append(s.invariants, invariant{reflect.TypeFor[T](), func(records []compare.Record) error {
			return holds(valuesOf[T](records))
		}})
	})
}

type invariant struct {
	record reflect.Type
	holds  func([]compare.Record) error
}

// Seed chooses other random splits and orders. The default is 1.
func Seed(seed uint64) Option { return option(func(s *settings) { s.seed = seed }) }

// Compare adds go-cmp options to every comparison of output records.
func Compare(options ...cmp.Option) Option {
	return option(func(s *settings) { s.compare = append(s.compare, options...) })
}

// Parallel has a [Table] call t.Parallel in each case.
func Parallel() Option { return option(func(s *settings) { s.parallel = true }) }
