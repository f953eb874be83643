// Package jobdef is a job as the engines see it, with its types hidden. An engine
// gets the typed ends of a task from the job's [Middle] and its End, and passes
// them to the task loop unopened.
package jobdef

import (
	"maps"
	"reflect"
	"slices"

	"github.com/sluice/sluice/internal/jobdef/output"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/wiring"
)

// Job is everything that a job's author declared.
type Job struct {
	wiring.Declaration
	ID      string // what names it on a worker's command line
	Step    string // its name in a flow, whose other steps share its output
	Sources []Source
	Reducer task.Reducer // nil in a map-only job
	Middle  Middle       // nil in a map-only job
	End     output.End

	Named []Named
	// Regroup and Filter, unless nil, stand before and after the reducer.
	Regroup func(task.Groups) task.Groups
	Filter  Filter

	Settings map[string]string
	Reducers int // 0 leaves the number to the run

	Folds       bool // the reducer is the combiner
	SortValues  bool
	TotalOrder  bool
	ExactOutput bool // without a format, write files that read back exactly

	// Trial, unless 0, is about how many records of each source are read, from a few places.
	Trial int64

	// Faults are the mistakes made while declaring the job.
	Faults []error
}

// Source is one input of a job and the mapper that reads it.
type Source struct {
	Name      string // empty unless the job is a join
	Splitting spec.Splitting
	Format    any // the mapreduce.Input that was declared, or nil
	Record    reflect.Type
	Mapper    task.Mapper
	Filter    Filter // after the mapper, or nil
	// Reading gives s with another format, which is nil for the default, if that
	// is a mapreduce.Input of its records.
	Reading func(s Source, format any) (_ Source, ok bool)
}

// Grain is how many bytes of s it takes to hold the start of a record. It is 1 only for text.
func (s Source) Grain() int64 {
	if f, ok := s.Format.(interface{ Grain() int64 }); ok {
		return f.Grain()
	}
	if s.Splitting == spec.ByLine {
		return 1
	}
	return 32 << 20
}

// Handle lets engines reach the Job inside a public type that embeds it.
type Handle struct{ j *Job }

// Holder is a type that embeds a [Handle].
type Holder interface{ job() *Job }

// Hold wraps j.
func Hold(j *Job) Handle { return Handle{j} }

// Of unwraps h.
func Of(h Holder) *Job { return h.job() }

func (h Handle) job() *Job { return h.j }

// Name is the name that the job was given.
func (h Handle) Name() string { return h.j.Name }

// Clone returns a copy whose fields can be set and appended to freely.
func (j *Job) Clone() *Job {
	c := *j
	c.Sources, c.Settings = slices.Clone(j.Sources), maps.Clone(j.Settings)
	c.Declaration, c.Faults = j.Declaration.Clone(), slices.Clip(j.Faults)
	c.Named = slices.Clip(j.Named)
	return &c
}

// Batches reports whether any mapper looks its records up in batches.
func (j *Job) Batches() bool {
	return slices.ContainsFunc(j.Sources, func(s Source) bool { return s.Mapper.Batches() })
}

// IsJoin reports whether the job's sources are named.
func (j *Job) IsJoin() bool { return len(j.Sources) > 0 && j.Sources[0].Name != "" }

// SourceNames gives the names of a join's sources.
func (j *Job) SourceNames() (names []string) {
	for _, s := range j.Sources {
		if j.IsJoin() {
			names = append(names, s.Name)
		}
	}
	return names
}

// MaxSources is the most sources that a join may have: one letter each on the wire.
const MaxSources = 26

// MaxReducers is the most reducers that a run may have: parts have five digits.
const MaxReducers = 100_000

// HasFolders reports whether the job's output has folders, and so cannot be a stream.
func (j *Job) HasFolders() bool { return j.End.HasFolders() || len(j.Named) > 0 }

// PlainText reports whether the job's output is one file of default text a task.
func (j *Job) PlainText() bool { return !j.End.HasFormat() && !j.HasFolders() && !j.ExactOutput }

// NewSource pairs a mapper with a format, which is nil for the default.
func NewSource[I, K, V any](name string, m *task.Mapping[I, K, V], format spec.Input[I]) Source {
	in := InputOf(format)
	s := Source{Name: name, Splitting: in.Splitting(), Format: format, Record: reflect.TypeFor[I](), Mapper: m.With(in)}
	s.Reading = func(s Source, other any) (Source, bool) {
		format, ok := other.(spec.Input[I])
		changed := NewSource(s.Name, m, format)
		changed.Filter = s.Filter
		return changed, ok || other == nil
	}
	return s
}
