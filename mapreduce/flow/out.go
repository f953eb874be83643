package flow

import (
	"reflect"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// Out is a named output of the job that s runs, for later steps to read as they
// would a step's own: as an input, a source of a join, a side file or a path.
func Out[T any](s AnyStep, output mapreduce.Destination[T]) *Step[T] {
	writer, named := s.declared(), jobdef.Of(mapreduce.MapOnly("", &function[none]{}).Also(output)).Named[0]
	f := writer.flow
	i := slices.IndexFunc(f.outs, func(o *step) bool { return o.writer == writer && o.name == named.Name && o.record == named.Record })
	if i < 0 {
		i, f.outs = len(f.outs), append(f.outs, &step{flow: f, name: named.Name, origin: param.Caller(1), record: named.Record, writer: writer})
	}
	return &Step[T]{f.outs[i]}
}

// readable gives all that a step can read: the steps, and what [Out] has given.
func (f *Flow) readable() []*step { return slices.Concat(f.steps, f.outs) }

// tables gives the names of the folders that s writes, its own first.
func (s *step) tables() []string {
	if s.job == nil || len(s.job.Named) == 0 {
		return []string{s.name}
	}
	return append([]string{s.name}, s.job.Tables()[1:]...)
}

// format is the mapreduce.Output in which a job or an [Out] is written, or nil.
func (s *step) format() any {
	if s.writer == nil {
		return s.job.End.Declaration()
	}
	if i := slices.Index(s.writer.tables()[1:], s.name); i >= 0 && s.writer.job.Named[i].Record == s.record {
		return s.writer.job.Named[i].End.Declaration()
	}
	return nil
}

// checkTables refuses named outputs that cannot each have a folder.
func (c *compiled) checkTables(s *step) {
	for _, name := range s.tables()[1:] {
		if s.loop != nil {
			c.fault(s, "each round would replace its output %q: write that in a later step", name)
		}
		for _, other := range c.flow.steps {
			names := other.tables()
			if other == s {
				names = names[:1]
			}
			if slices.ContainsFunc(names, func(taken string) bool { return strings.EqualFold(taken, name) }) {
				c.fault(s, "its output %q needs a folder that step %s (%s) writes too: rename one", name, other.name, other.origin)
			}
		}
	}
}

func (c *compiled) checkOut(o *step) {
	if o.format() == nil {
		c.fault(o, "step %s has no output of that name and type: give it to the job's Also", o.writer.name)
	}
	if !reflect.DeepEqual(*o, step{flow: o.flow, name: o.name, origin: o.origin, record: o.record, writer: o.writer}) {
		c.fault(o, "it is an output, which has no settings: put them on step %s", o.writer.name)
	}
}
