package flow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/wiring"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// compiled is a flow with its edges found and its jobs fitted to each other.
type compiled struct {
	graph.Graph
	flow   *Flow
	test   graph.Test
	nodes  []*node // each after those it needs
	byStep map[*step]*node
	asked  map[string]bool // the parameters and side files whose flags some step uses
	args   []param.Param   // those that Flow.Arg names
	faults []error
}

// node is a step of a compiled flow.
type node struct {
	*step
	needs   []*node
	before  map[*node]bool // those, what they need, and so on
	edges   []graph.Edge
	sources [][]*step // for each source of the job, the steps that feed it
	// job is what runs. A loop runs it once, then again, then finish.
	job, again, finish *jobdef.Job
	exact              bool   // whether the output is for Sluice to read back
	asText             string // a step that needs the output as text
	parsed             bool   // whether a job is among those that do
	named              *node  // how its named outputs are read
	wiring             *jobdef.Checked
}

// isJob reports whether an engine runs s.
func (s *step) isJob() bool { return s.job != nil && !s.function }

func (c *compiled) fault(s *step, format string, args ...any) {
	c.faults = append(c.faults, fmt.Errorf("step %s (%s): %w", s.name, s.origin, fmt.Errorf(format, args...)))
}

func (f *Flow) compile(test graph.Test) *compiled {
	c := &compiled{flow: f, test: test, byStep: map[*step]*node{}, asked: map[string]bool{}}
	c.Name = f.Name()
	c.faults = append(c.faults, param.CheckName("flow", c.Name))
	if len(f.steps) == 0 {
		c.faults = append(c.faults, errors.New("it has no steps"))
	}
	for _, s := range f.steps {
		c.byStep[s] = &node{step: s, named: new(node)}
		c.checkStep(s)
		c.checkTables(s)
	}
	for _, o := range f.outs {
		c.checkOut(o)
	}
	for _, s := range f.steps {
		c.link(c.byStep[s])
	}
	for _, s := range f.steps {
		c.order(c.byStep[s], nil)
	}
	for _, n := range c.nodes {
		c.fit(n)
		c.declare(n)
	}
	c.faults = append(c.faults, param.CheckFlags(c.Params, c.Files, c.Sources))
	if test.JobsOnly {
		c.keepJobs()
	}
	if err := errors.Join(c.faults...); err != nil {
		c.Fault = wiring.Miswired("flow "+c.Name, err)
	}
	return c
}

// keepJobs drops the other steps, and a job that does more than wait for one that is dropped.
func (c *compiled) keepJobs() {
	dropped := map[string]bool{}
	c.nodes = slices.DeleteFunc(c.nodes, func(n *node) bool {
		n.needs = slices.DeleteFunc(n.needs, func(needed *node) bool { return dropped[needed.name] })
		dropped[n.name] = !n.isJob() || slices.ContainsFunc(n.edges, func(e graph.Edge) bool { return dropped[e.From] && e.Why != "after" })
		return dropped[n.name]
	})
}

func (c *compiled) checkStep(s *step) {
	if err := param.CheckName("step", s.name); err != nil {
		c.fault(s, "%w", err)
	}
	// Some disks take names in two cases for one folder.
	if first := c.flow.steps[slices.IndexFunc(c.flow.steps, func(o *step) bool { return strings.EqualFold(o.name, s.name) })]; first != s {
		c.fault(s, "the step at %s has the same name: tell them apart with Named", first.origin)
	}
	if s.kind != "" && c.flow.limits[s.kind] < 1 {
		c.fault(s, "its kind %q needs a Limit of 1 or more", s.kind)
	}
	if s.loop != nil && s.loop.most < 1 {
		c.fault(s, "Repeat needs a maximum of 1 round or more")
	}
}

// need adds an edge, and returns the producer if it is a step of this flow.
func (c *compiled) need(n *node, s *step, why string) *node {
	producer := c.byStep[cmp.Or(s.writer, s)]
	if producer == nil {
		c.fault(n.step, "it needs %s, a step of another flow", s.name)
		return new(node)
	}
	if !slices.Contains(n.needs, producer) {
		n.needs = append(n.needs, producer)
	}
	if s.writer != nil {
		n.edges = append(n.edges, graph.Edge{From: producer.name, Why: why + " (its output " + s.name + ")"})
		return producer.named
	}
	n.edges = append(n.edges, graph.Edge{From: s.name, Why: why})
	return producer
}

func (c *compiled) link(n *node) {
	if n.isJob() {
		c.linkSources(n)
	}
	for _, f := range n.files {
		c.need(n, f.from, "side file "+f.name).exact = true
	}
	texts := slices.Concat(n.args, n.reads)
	for _, p := range n.params {
		if p.from == nil {
			texts = append(texts, p.value(Counters{}))
		} else if p.from != n.step || n.loop == nil {
			c.need(n, p.from, "parameter "+p.name)
		}
	}
	for _, s := range n.after {
		c.need(n, s, "after")
	}
	for _, text := range texts {
		c.expand(text, func(s *step) string {
			if s == nil {
				c.fault(n.step, "it has the Path of a step of another flow")
			} else {
				c.need(n, s, "path").asText = n.name
			}
			return ""
		}, func(name string) string {
			if c.test.Partition.Fills(name) {
				return ""
			}
			if p, ok := find(jobdef.Of(c.flow.own).Params, name); !ok || p.Secret {
				c.fault(n.step, "Arg(%q) names no parameter of Flow.Param", name)
			} else {
				c.addParam(n, p)
				c.asked[name], c.args = true, append(c.args, p)
			}
			return ""
		})
	}
}

func find(params []param.Param, name string) (param.Param, bool) {
	if i := slices.IndexFunc(params, func(p param.Param) bool { return p.Name == name }); i >= 0 {
		return params[i], true
	}
	return param.Param{}, false
}

func (c *compiled) linkSources(n *node) {
	j := n.step.job
	if j.IsJoin() && len(n.from)+len(n.reads) > 0 {
		c.fault(n.step, "a join reads only its sources: make one of a step with flow.From")
	} else if len(n.from) > 0 && len(n.reads) > 0 {
		c.fault(n.step, "it reads both steps and paths, which may not have one format: use a Join")
	}
	for _, source := range j.Sources {
		from := n.from
		if j.IsJoin() {
			from = slices.DeleteFunc(c.flow.readable(), func(s *step) bool { return s.name != source.Name || s == n.step })
		}
		for _, s := range from {
			if producer := c.need(n, s, strings.TrimSpace("input "+source.Name)); s.record == source.Record {
				producer.exact = true
			} else {
				producer.asText, producer.parsed = n.name, true
			}
		}
		switch n.sources = append(n.sources, from); {
		case len(from) > 0 || len(n.reads) > 0:
		case !j.IsJoin():
			c.Input = true
		case !slices.Contains(c.Sources, source.Name):
			c.Sources = append(c.Sources, source.Name)
		}
	}
}

// order appends n to c.nodes after all that it needs. path is how n was reached.
func (c *compiled) order(n *node, path []string) {
	if slices.Contains(c.nodes, n) {
		return
	}
	if i := slices.Index(path, n.name); i >= 0 {
		c.fault(n.step, "it is part of a cycle: %s needs %s", strings.Join(path[i:], " needs "), n.name)
		return
	}
	n.before = map[*node]bool{}
	for _, needed := range n.needs {
		c.order(needed, append(slices.Clip(path), n.name))
		maps.Copy(n.before, needed.before)
		n.before[needed] = true
	}
	if !slices.Contains(c.nodes, n) {
		c.nodes = append(c.nodes, n)
	}
}

// fit makes the jobs that n runs.
func (c *compiled) fit(n *node) {
	if n.step.job == nil {
		if len(n.files)+len(n.params) > 0 {
			c.fault(n.step, "a command has no side files or parameters: pass Path or Arg in an argument")
		}
		return
	}
	j := n.step.job.Clone()
	j.ID, j.Step, j.Override, n.job = c.Name+"."+n.name, n.name, c.test.Override, j
	if n.function {
		c.fitFunction(n)
	}
	j.Params = slices.Clone(j.Params)
	for i, p := range j.Params { // what another step's counters will give is not missing
		derived := func(s setting) bool { return s.name == p.Name && s.from != nil && s.from != n.step }
		j.Params[i].Required = p.Required && !slices.ContainsFunc(n.params, derived)
	}
	if n.function {
		return
	}
	if !j.End.HasFormat() {
		// A test reads its result back exactly, unless that would change what a job reads.
		j.ExactOutput = n.exact || n.name == c.test.Result && !n.parsed
		if n.exact && n.asText != "" {
			c.fault(n.step, "%s reads its files as text, and other steps need them exact: give the job an Output format", n.asText)
		}
	}
	for i, from := range n.sources {
		c.fitSource(n, &j.Sources[i], from)
	}
	if n.loop != nil {
		n.again, n.finish = n.loop.fit(j)
		c.Jobs = append(c.Jobs, n.again, n.finish)
	}
	c.Jobs = append(c.Jobs, j)
}

// fitSource has a source read the files of each producer in the format that it wrote.
func (c *compiled) fitSource(n *node, source *jobdef.Source, from []*step) {
	declared, byStep := *source, task.ByFolder{Mapper: source.Mapper, Folders: map[string]task.Mapper{}}
	splitting, oneFormat := mapreduce.ByLine, true
	for i, s := range from {
		fitted := declared
		if s.record == declared.Record {
			var ok bool
			if fitted, ok = declared.Reading(declared, s.format()); !ok {
				if fitted = declared; declared.Format == nil {
					c.fault(n.step, "it needs an Input format for what the Output of %s writes", s.name)
				}
			}
		}
		oneFormat = oneFormat && (i == 0 || reflect.DeepEqual(fitted.Format, source.Format))
		*source, byStep.Folders[s.name], splitting = fitted, fitted.Mapper, min(splitting, fitted.Splitting)
	}
	if !oneFormat {
		source.Mapper, source.Splitting = byStep, splitting
	}
}
