package jobdef

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/jobdef/output"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Named is an output that workers write through an injected Out.
type Named struct {
	task.Named
	End    output.End // an output.Ending of Record and None
	Record reflect.Type
}

// NewNamed declares a named output. folder may be nil.
func NewNamed[T any](name, origin string, format spec.Output[T], folder func(T) string) Named {
	return Named{task.NewNamed[T](name, origin), output.Records(format, folder), reflect.TypeFor[T]()}
}

// Table is the folder of the emits of a job that has named outputs.
func (j *Job) Table() string { return cmp.Or(j.Step, j.Name) }

// Tables gives the folders of such a job, that of its emits first.
func (j *Job) Tables() (names []string) {
	for i, n := range j.Named {
		if i == 0 {
			names = append(names, j.Table())
		}
		names = append(names, n.Name)
	}
	return names
}

func (j *Job) checkNamed() error {
	var faults []error
	taken := []string{j.Table()}
	for _, n := range j.Named {
		// Some disks ignore letter case, and so does injection.
		if slices.ContainsFunc(taken, func(name string) bool { return strings.EqualFold(name, n.Name) }) {
			faults = append(faults, fmt.Errorf("%s: two outputs are named %q, where the job's emits go by the job's name", n.Origin, n.Name))
		}
		taken, faults = append(taken, n.Name), append(faults, param.CheckName("output", n.Name))
		if n.End.HasFormat() {
			faults = append(faults, guard.Prefix(n.Name, n.End.Check(false)))
		} else {
			faults = append(faults, fmt.Errorf("%s: the output %q has no format", n.Origin, n.Name))
		}
	}
	return errors.Join(faults...)
}

// NamedMemory is how many bytes a task needs to write the named outputs.
func (j *Job) NamedMemory() (bytes int64) {
	for _, n := range j.Named {
		bytes += n.End.WriterMemory()
	}
	return bytes
}

// Also runs body, which runs tasks of one phase in turn, with one part of each
// named output. d is the whole output.
func (p *Process) Also(phase string, d output.Dest, body func(task.Opener) error) error {
	named, last := p.job.Named, phase == spec.Reduce || p.job.Reducer == nil
	if len(named) == 0 {
		return body(nil)
	}
	d.Memory /= int64(len(named))
	sinks := make([]output.Sink, len(named))
	open := func(n int) (task.Sink, error) {
		if sinks[n] != nil {
			return sinks[n], nil
		}
		sink, err := output.Open(named[n].End, false, d.Rename(func(name string) string {
			dir, base := path.Split(name)
			if !last { // a reducer may have the same number
				base = strings.Replace(base, "-", "-m-", 1)
			}
			return named[n].Name + "/" + dir + base
		}))
		if err == nil {
			sinks[n] = sink
		}
		return sink, err
	}
	err := body(open)
	for n := range named {
		// With one file at least, an empty table has a folder and a schema.
		if sinks[n] == nil && last && d.Part == 0 && err == nil {
			_, err = open(n)
		}
		if sinks[n] != nil {
			err = p.finish(sinks[n], task.OutputRecords+": "+named[n].Name, err)
		}
	}
	return err
}
