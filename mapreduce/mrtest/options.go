package mrtest

import (
	"math"
	"slices"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/wiring"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Option changes one thing about a test. An override that no field uses fails
// the test, and a constructor that is overridden is never called.
type Option func(*settings)

type settings struct {
	jobdef.Config
	override        []func(*di.Container)
	commands, files map[string]string
	inputs          []input
	compare         []cmp.Option
	seed            uint64
	once, parallel  bool
}

func configure(first Option, options ...[]Option) *settings {
	s := &settings{seed: 1, commands: map[string]string{}, Config: jobdef.Config{Params: map[string]string{}}, files: map[string]string{}}
	for _, o := range append([]Option{first}, slices.Concat(options...)...) {
		if o != nil {
			o(s)
		}
	}
	return s
}

// Wire replaces, or adds to, the job's bindings with those that wire makes. Each
// takes the place of the one that it replaces: in a task, or shared by all.
func Wire(wire func(*di.Container)) Option {
	return func(s *settings) { s.override = append(s.override, wire) }
}

// Bind replaces the binding of type T. Bind(mapreduce.Task{...}) replaces the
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
	return Wire(wiring.At(param.Caller(2), bind))
}

// Param sets a parameter or a secret.
func Param[T any](name string, value T) Option {
	return func(s *settings) { s.Params[name] = param.Text(value) }
}

// File gives a side file its content.
func File(name, text string) Option {
	return func(s *settings) { s.files[name] = text }
}

func sideFiles(texts map[string]string) map[string]*jobdef.File {
	files := map[string]*jobdef.File{}
	for name, text := range texts {
		open := func() jobdef.OpenSplit { return textSplit{textInput{name, text}, 0, math.MaxInt} }
		files[name] = &jobdef.File{Parts: []jobdef.Part{{Name: name, Open: open}}}
	}
	return files
}

// Input adds a file of records. In a join, name is that of their source.
func Input[T any](name string, records ...T) Option {
	return func(s *settings) { s.inputs = append(s.inputs, typedInput[T]{name, records}) }
}

// InputText is [Input] for the text of a file, read through the job's format.
func InputText(name, text string) Option {
	return func(s *settings) { s.inputs = append(s.inputs, textInput{name, text}) }
}

func withRecords[T any](records []T) Option {
	if len(records) == 0 {
		return nil
	}
	return Input(defaultFile, records...)
}

// MaxBad lets n bad records through, as -max-bad does. They are counted as
// "bad records".
func MaxBad(n int64) Option { return func(s *settings) { s.MaxBad = n } }

// Once runs the job in the plainest way only: for a fake that counts its calls,
// or a job whose result is meant to vary.
func Once() Option { return func(s *settings) { s.once = true } }

// Seed chooses other random splits and orders.
func Seed(seed uint64) Option { return func(s *settings) { s.seed = seed } }

// Compare adds options to every comparison of output records.
func Compare(options ...cmp.Option) Option {
	return func(s *settings) { s.compare = append(s.compare, options...) }
}

// Parallel has a [Table] call t.Parallel in each case.
func Parallel() Option { return func(s *settings) { s.parallel = true } }
