// Package task is the one task loop: wire, inject, set up, feed, flush, close.
// The test drivers, the embedded engine and the streaming worker differ only in
// where its records come from and go to.
//
// An engine does not know a job's types. It gets the typed ends of a task from
// the job's [Middle] and [End], and passes them to [Process.Map] and
// [Process.Reduce] unopened.
package task

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"

	"github.com/sluice/sluice/di"
)

// Job is everything that a job's author declared.
type Job struct {
	Name    string // the group of its counters
	ID      string // what names it on a worker's command line
	Sources []Source
	Reducer Reducer // nil in a map-only job
	Middle  Middle  // nil in a map-only job
	End     End

	Wire, WireMap, WireReduce, Share []func(*di.Container)

	// Override binds what replaces, or adds to, those bindings. A later one wins.
	Override []func(*di.Container)

	Statics  []any
	Params   []Param
	Files    []SideFile
	Settings map[string]string
	Reducers int // 0 leaves the number to the run

	SortValues  bool
	TotalOrder  bool
	ExactOutput bool // without a format, write files that read back exactly

	// Builtins binds what needs no binding. Its types belong to package mapreduce.
	Builtins Builtins
	// Faults are the mistakes made while declaring the job.
	Faults []error
}

// Builtins binds the values that are injected with no binding.
type Builtins interface {
	Counters(c *di.Container, counters *Counters)
	CounterTypes() (one, many reflect.Type)
	Facts(c *di.Container, facts Facts)
	File(c *di.Container, name string, file *File)
}

// Source is one input of a job and the mapper that reads it.
type Source struct {
	Name      string // empty unless the job is a join
	Splitting int    // a mapreduce.Splitting
	Format    any    // the mapreduce.Input that was declared, or nil
	Record    reflect.Type
	Mapper    Mapper
	// Reading gives s with another format, which is nil for the default, if that
	// is a mapreduce.Input of its records.
	Reading func(s Source, format any) (_ Source, ok bool)
}

// SideFile is a file that is shipped to every task.
type SideFile struct{ Name, Doc, Origin string }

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
	c.Wire, c.WireMap = slices.Clip(j.Wire), slices.Clip(j.WireMap)
	c.WireReduce, c.Share = slices.Clip(j.WireReduce), slices.Clip(j.Share)
	c.Statics, c.Params = slices.Clip(j.Statics), slices.Clip(j.Params)
	c.Files, c.Faults = slices.Clip(j.Files), slices.Clip(j.Faults)
	return &c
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

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,62}$`)

// CheckName refuses a name that could not be a word of a command line.
func CheckName(kind, name string) error {
	if plainName.MatchString(name) {
		return nil
	}
	return fmt.Errorf("%s name %q: use a letter, then up to 62 letters, digits, '_', '.' or '-'", kind, name)
}

// faults lists what is wrong with the job apart from its bindings.
func (j *Job) faults() []error {
	faults := append(slices.Clone(j.Faults), CheckName("job", j.Name), CheckFlags(j.Params, j.Files, j.SourceNames()), j.End.check(j))
	for _, s := range j.Sources {
		faults = append(faults, s.Mapper.check())
	}
	if j.Reducer != nil {
		faults = append(faults, j.Reducer.check(), j.Middle.check(j))
	}
	return faults
}

// Caller gives the file and line that is so many calls above its own caller.
func Caller(above int) string {
	_, file, line, _ := runtime.Caller(above + 1)
	return fmt.Sprintf("%s:%d", filepath.Base(file), line)
}

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef returns an error that is the fault of how a job was called.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// IsUsage reports whether err, or an error that it wraps, came from [Usagef].
func IsUsage(err error) bool { return errors.As(err, new(usageError)) }
