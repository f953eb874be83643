package mapreduce

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Job reads records of type I, shuffles keys K and values V, and writes records
// of type [Pair][K2, V2].
//
// Its methods change the job and return it, so that they chain. They return no
// errors: every mistake is reported, with all the others, before any input is
// read. Once declared, a job may be run any number of times, also at once.
type Job[I, K, V, K2, V2 any] struct {
	handle
	middle *jobdef.Keyed[K, V]
	end    *output.Ending[K2, V2]
}

type (
	handle = jobdef.Handle
	holder = jobdef.Holder
)

// AnyJob is a [Job] of any types. A flow of jobs is one too, for streaming.Main.
type AnyJob interface {
	// Name is the name that the job was given.
	Name() string
	holder
}

// The functions that take a worker have a type parameter for it. With a plain interface,
// Go could not infer types from methods that are declared further on in the package.

// New makes a job of a mapper and a reducer. Each task works on its own copy of
// them, with the fields tagged `inject` filled.
func New[I, K, V, K2, V2 any, M Mapper[I, K, V], R Reducer[K, V, K2, V2]](name string, m M, r R) *Job[I, K, V, K2, V2] {
	return newJob[I](name, r, From("", nil, m))
}

// MapOnly makes a job whose mapper's emits are its output, in the order of the
// input, with one part file for each split.
func MapOnly[I, K, V any, M Mapper[I, K, V]](name string, m M) *Job[I, K, V, K, V] {
	j := newJob[I, K, V, K, V](name, nil, From("", nil, m))
	j.def().Reducer, j.def().Middle = nil, nil
	return j
}

// ReduceOnly makes a job that groups pairs, such as another job's output, by key.
func ReduceOnly[K, V, K2, V2 any, R Reducer[K, V, K2, V2]](name string, r R) *Job[Pair[K, V], K, V, K2, V2] {
	return New(name, Identity[K, V](), r)
}

// Source is one input of a [Join].
type Source[K, V any] struct{ source jobdef.Source }

// From names an input of a [Join], and says how to read and map it. The name
// becomes the flag that gives its paths. With a nil format, m takes lines.
func From[I, K, V any, M Mapper[I, K, V]](name string, format Input[I], m M) Source[K, V] {
	return Source[K, V]{jobdef.NewSource(name, task.NewMapping(m, nil), format)}
}

// Join makes a job in which up to 26 inputs, each with its own format and
// mapper, feed one reducer. A key's values arrive source by source, in the
// order given here.
func Join[K, V, K2, V2 any, R Reducer[K, V, K2, V2]](name string, r R, sources ...Source[K, V]) *Job[None, K, V, K2, V2] {
	j := newJob[None](name, r, sources...)
	if len(sources) == 0 || len(sources) > jobdef.MaxSources {
		j.fault("Join takes 1 to %d sources, not %d", jobdef.MaxSources, len(sources))
	} else if !j.def().IsJoin() {
		j.fault("the first source of the join has no name")
	}
	return j
}

func newJob[I, K, V, K2, V2 any](name string, r Reducer[K, V, K2, V2], sources ...Source[K, V]) *Job[I, K, V, K2, V2] {
	middle, end := new(jobdef.Keyed[K, V]), new(output.Ending[K2, V2])
	def := &jobdef.Job{ID: name, Reducer: task.NewReducer(r), Middle: middle, End: end}
	def.Name = name
	for _, s := range sources {
		def.Sources = append(def.Sources, s.source)
	}
	return &Job[I, K, V, K2, V2]{jobdef.Hold(def), middle, end}
}

func (j *Job[I, K, V, K2, V2]) def() *jobdef.Job { return jobdef.Of(j) }

// fault records a mistake in a call to the exported function that calls it.
func (j *Job[I, K, V, K2, V2]) fault(format string, args ...any) {
	j.def().Faults = append(j.def().Faults, errors.New(param.Caller(2)+": "+fmt.Sprintf(format, args...)))
}

// Input sets the format of the input. Without one, a mapper takes each line as
// a string, or another job's default output as a [Pair].
func (j *Job[I, K, V, K2, V2]) Input(format Input[I]) *Job[I, K, V, K2, V2] {
	if s := j.def(); len(s.Sources) != 1 || s.IsJoin() {
		j.fault("a join has no Input: give each format to From")
	} else {
		s.Sources[0], _ = s.Sources[0].Reading(s.Sources[0], format)
	}
	return j
}

// Output sets the format of the output. Without one, it is tab-separated text.
func (j *Job[I, K, V, K2, V2]) Output(format Output[Pair[K2, V2]]) *Job[I, K, V, K2, V2] {
	j.end.Format = format
	return j
}

// OutputBy puts each record in the folder below the output that folder names,
// such as "dt=2027-01-01". A name that would leave the output, or that readers
// would skip as hidden, fails the job. Tasks call folder at the same time.
func (j *Job[I, K, V, K2, V2]) OutputBy(folder func(K2, V2) string) *Job[I, K, V, K2, V2] {
	j.end.Folder = folder
	return j
}

// Setting carries a property of the cluster's job, such as
// "mapreduce.map.speculative". An engine with no such thing ignores it.
func (j *Job[I, K, V, K2, V2]) Setting(key, value string) *Job[I, K, V, K2, V2] {
	if j.def().Settings == nil {
		j.def().Settings = map[string]string{}
	}
	j.def().Settings[key] = value
	return j
}
