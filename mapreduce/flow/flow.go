// Package flow runs many jobs as one command that can be rerun.
//
// A [Flow] is a graph of steps: jobs, Go functions and commands. Each step
// writes the folder of its name below the flow's output. Steps that do not need
// each other run at once, and a rerun does only what is out of date:
//
//	f := flow.New("report")
//	counts := flow.Job(f, countWords) // reads -input
//	flow.Job(f, topTen, counts)       // compiles only if it takes what counts writes
//	streaming.Main(f)
//
// Like a job's, these calls return no errors. Every fault of every step is
// reported before any step runs.
package flow

import (
	"context"
	"errors"
	"io"
	"reflect"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// Flow is a graph of steps. Give it to streaming.Main, or call [Flow.Run].
type Flow struct {
	handle
	asJob
	steps  []*step
	outs   []*step // the named outputs that steps read
	limits map[string]int
	// own declares the parameters and bindings of functions and commands.
	own *mapreduce.Job[string, none, none, none, none]
}

type (
	handle = graph.Handle
	asJob  = jobdef.Handle
	none   = mapreduce.None
)

// New makes an empty flow.
func New(name string) *Flow {
	f := &Flow{limits: map[string]int{}, own: mapreduce.MapOnly(name, &function[none]{})}
	// A flow is a mapreduce.AnyJob so that streaming.Main takes both in one list.
	refused := jobdef.Of(f.own).Clone()
	refused.Faults = []error{errors.New("it is a flow: give the engine to its Run method")}
	f.asJob = jobdef.Hold(refused)
	f.handle = graph.Hold(func(test graph.Test) graph.Graph { return f.compile(test).Graph })
	return f
}

// Name is the name that the flow was given.
func (f *Flow) Name() string { return f.own.Name() }

// Limit lets at most n steps of a [Step.Kind] run at once.
func (f *Flow) Limit(kind string, n int) *Flow {
	f.limits[kind] = n
	return f
}

// Wire adds bindings for the flow's functions. Each builds and closes its own.
func (f *Flow) Wire(wire func(*di.Container)) *Flow {
	f.own.Wire(wire)
	return f
}

// Param declares a parameter for the flow's functions and commands, as
// [mapreduce.Job.Param] does for a job. Steps that declare one name share its flag.
func (f *Flow) Param(name string, value any, doc string) *Flow {
	own := jobdef.Of(f.own)
	own.Params = append(own.Params, param.New(name, value, doc, param.Caller(1)))
	return f
}

// Secret declares a secret for the flow's functions, as [mapreduce.Job.Secret]
// does for a job.
func (f *Flow) Secret(name, doc string) *Flow {
	own := jobdef.Of(f.own)
	own.Params = append(own.Params, param.Param{Name: name, Default: "", Doc: doc, Origin: param.Caller(1), Secret: true})
	return f
}

func add[T, I any](f *Flow, s *step, from ...*Step[I]) *Step[T] {
	s.flow, s.origin = f, param.Caller(2)
	for _, producer := range from {
		s.from = append(s.from, producer.step)
	}
	f.steps = append(f.steps, s)
	return &Step[T]{s}
}

// Job adds a job as a step of the same name. It reads the output of the steps in
// from, or with none the flow's input. What one job hands to another arrives
// exactly as it was emitted.
func Job[I, K, V, K2, V2 any](f *Flow, job *mapreduce.Job[I, K, V, K2, V2], from ...*Step[I]) *Step[mapreduce.Pair[K2, V2]] {
	return add[mapreduce.Pair[K2, V2]](f, &step{name: job.Name(), job: jobdef.Of(job), record: reflect.TypeFor[mapreduce.Pair[K2, V2]]()}, from...)
}

// From makes the output of a step a source of a [mapreduce.Join].
func From[I, K, V any, M mapreduce.Mapper[I, K, V]](s *Step[I], m M) mapreduce.Source[K, V] {
	return mapreduce.From(s.step.name, nil, m)
}

// Repeat adds a step that runs job on the output of from, then on its own output,
// until done says that a round's counters are good enough. It fails if that
// takes more than most rounds; with a nil done it runs just that many. A rerun
// resumes after the last round that finished.
func Repeat[K, V, K2, V2 any](f *Flow, job *mapreduce.Job[mapreduce.Pair[K2, V2], K, V, K2, V2], from *Step[mapreduce.Pair[K2, V2]],
	most int, done func(Counters) bool,
) *Step[mapreduce.Pair[K2, V2]] {
	return add[mapreduce.Pair[K2, V2]](f, &step{
		name: job.Name(), job: jobdef.Of(job), record: reflect.TypeFor[mapreduce.Pair[K2, V2]](),
		loop: &loop{most: most, done: done, bare: new(output.Ending[K2, V2]), copier: jobdef.Of(mapreduce.MapOnly(job.Name(), jobdef.Identity[K2, V2]{}))},
	}, from)
}

// Func adds a step that calls run in this process. The `inject` fields of D are
// filled as a worker's are: from [Flow.Wire], [Flow.Param] and [Step.File], and
// with counters, the logger and the step's [Output].
func Func[D any](f *Flow, name string, run func(ctx context.Context, deps *D) error) *Step[string] {
	job := mapreduce.MapOnly(name, &function[D]{run: run}).Wire(func(c *di.Container) { di.Bind(c, new(D)) })
	return add[string, none](f, &step{name: name, job: jobdef.Of(job), function: true})
}

// Output is where a function writes. It is published only if the function succeeds.
type Output interface {
	// Create makes a file, given its path below the step's folder. What is
	// written to a name that ends in .gz or .zst is compressed.
	Create(name string) (io.WriteCloser, error)
}

// Command adds a step that runs a program, with no shell. What it prints is the
// step's output. Arguments may contain [Step.Path] and [Flow.Arg].
func Command(f *Flow, name, program string, args ...string) *Step[string] {
	return add[string, none](f, &step{name: name, args: append([]string{program}, args...)})
}

// Arg stands for the value of a parameter of [Flow.Param], or of the run's partition.
// Use it in an argument of a [Command], a path of [Step.Reads] or a value of [Step.Set].
func (f *Flow) Arg(name string) string { return mark + "$" + name + mark }

// As lets a job read the files of s as records of type T, with its own format.
func As[T, U any](s *Step[U]) *Step[T] { return (*Step[T])(s) }
