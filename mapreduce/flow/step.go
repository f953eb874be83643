package flow

import (
	"reflect"
	"time"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Step is a step whose output holds records of type T. Its methods change it and
// return it, so that they chain.
type Step[T any] struct{ step *step }

// AnyStep is a [Step] of any type.
type AnyStep interface{ declared() *step }

func (s *Step[T]) declared() *step { return s.step }

// step is what was declared of a step.
type step struct {
	flow         *Flow
	name, origin string
	job          *jobdef.Job  // nil for a command
	record       reflect.Type // what a job writes
	writer       *step        // if this is no step, but a named output of that one
	function     bool
	loop         *loop
	args         []string

	from, after []*step
	files       []sideFile
	reads       []string
	params      []setting

	kind             string
	retries          int
	backoff, timeout time.Duration
	always           bool
	version          string
}

type sideFile struct {
	name string
	from *step
}

// setting is a parameter that the flow sets itself.
type setting struct {
	name  string
	typ   reflect.Type // of a computed one
	from  *step        // nil for a constant
	value func(Counters) string
}

// Name is the name of the step, and of its folder.
func (s *Step[T]) Name() string { return s.step.name }

// Flow is the flow that the step belongs to.
func (s *Step[T]) Flow() *Flow { return s.step.flow }

// Named renames the step, so that one job can be several steps.
func (s *Step[T]) Named(name string) *Step[T] {
	s.step.name = name
	return s
}

// Path stands for the folder that s writes, in an argument of a [Command], a path
// of [Step.Reads] or a value of [Step.Set]. That step then waits for s.
func (s *Step[T]) Path() string { return s.step.placeholder() }

// After has the step wait for others, and run again whenever they do.
func (s *Step[T]) After(others ...AnyStep) *Step[T] {
	for _, other := range others {
		s.step.after = append(s.step.after, other.declared())
	}
	return s
}

// File gives the step the output of another as its side file name. Read a job's
// with [mapreduce.Records].
func (s *Step[T]) File(name string, from AnyStep) *Step[T] {
	s.step.files = append(s.step.files, sideFile{name, from.declared()})
	return s
}

// Reads names files, folders or globs. A job reads them in place of the flow's
// input; a function or command runs again when they change.
func (s *Step[T]) Reads(paths ...string) *Step[T] {
	s.step.reads = append(s.step.reads, paths...)
	return s
}

// Set fixes a parameter for this step.
func (s *Step[T]) Set(name string, value any) *Step[T] {
	s.step.params = append(s.step.params, setting{name: name, value: func(Counters) string { return param.Text(value) }})
	return s
}

// Derive computes a parameter of s from the counters of another step. If s is a
// [Repeat] and from is s itself, they are those of the previous round, and the
// first round has the default.
func Derive[V any](s AnyStep, name string, from AnyStep, value func(Counters) V) {
	s.declared().params = append(s.declared().params, setting{
		name: name, typ: reflect.TypeFor[V](), from: from.declared(),
		value: func(c Counters) string { return param.Text(value(c)) },
	})
}

// Retry tries a failed step up to n more times. It waits for backoff before the
// first, and twice as long before each next one.
func (s *Step[T]) Retry(n int, backoff time.Duration) *Step[T] {
	s.step.retries, s.step.backoff = n, backoff
	return s
}

// Timeout fails an attempt that takes longer than limit.
func (s *Step[T]) Timeout(limit time.Duration) *Step[T] {
	s.step.timeout = limit
	return s
}

// Kind puts the step under the [Flow.Limit] of that name.
func (s *Step[T]) Kind(kind string) *Step[T] {
	s.step.kind = kind
	return s
}

// Always runs the step every time, for one that reads what Sluice cannot see,
// such as a database.
func (s *Step[T]) Always() *Step[T] {
	s.step.always = true
	return s
}

// Version stands for the step's code, in place of the binary. The step is then not
// rerun for a new binary, or for an earlier job that reran and wrote the same bytes.
// Change it whenever the step's code does.
func (s *Step[T]) Version(version string) *Step[T] {
	s.step.version = version
	return s
}
