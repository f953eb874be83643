package flow

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/internal/wiring"
	"github.com/sluice/sluice/internal/wiring/param"
)

// declare checks the wiring of n, and adds it and its flags to the description.
func (c *compiled) declare(n *node) {
	if n.job != nil {
		c.checkWiring(n)
		c.declareParams(n)
		c.declareFiles(n)
	}
	s := graph.Step{
		Name: n.name, What: "job", Needs: n.edges, Wiring: n.wiring,
		Kind: n.kind, Limit: c.flow.limits[n.kind], Retries: n.retries, Backoff: n.backoff, Timeout: n.timeout,
	}
	if n.job != nil {
		s.Format = n.step.job.End.Declaration()
	}
	for i, from := range n.sources {
		if len(from)+len(n.reads) == 0 {
			s.Outside = append(s.Outside, n.job.Sources[i])
		}
	}
	switch {
	case n.job == nil:
		s.What = "command"
	case n.function:
		s.What = "function"
	case n.loop != nil:
		s.What = fmt.Sprintf("job, repeated up to %d times", n.loop.most)
	}
	note := func(applies bool, format string, args ...any) {
		if applies {
			s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
		}
	}
	note(n.kind != "", "kind %s, %d at once", n.kind, c.flow.limits[n.kind])
	note(n.retries > 0, "up to %d attempts", n.retries+1)
	note(n.timeout > 0, "timeout %s", n.timeout)
	note(len(n.tables()) > 1, "also writes %s", strings.Join(n.tables()[1:], ", "))
	note(n.version != "", "version %s", n.version)
	note(n.always, "always runs")
	c.Steps, c.Reads = append(c.Steps, s), append(c.Reads, n.reads...)
}

func (c *compiled) checkWiring(n *node) {
	config := jobdef.Config{Partition: c.test.Partition}
	var err error
	if n.wiring, err = n.withOutput(nil).Explain(config); err != nil {
		c.fault(n.step, "%w", err)
	} else if c.checkAsked(n); n.again != nil {
		if _, err := n.again.Explain(config); err != nil {
			c.fault(n.step, "%w", err)
		}
	}
	if n.function {
		// The flow's parameters and bindings are offered to every function.
		n.job.Params = slices.DeleteFunc(slices.Clone(n.job.Params), func(p param.Param) bool {
			return !n.wiring.Asks(p.Name)
		})
		n.wiring.Job.Params, n.wiring.Unused = n.job.Params, nil
		// Show what the function asks for, not the mapper that calls it.
		for i, tree := range n.wiring.Trees {
			if len(tree.Nodes) > 0 {
				n.wiring.Trees[i] = wiring.Tree{Phase: "function", Nodes: tree.Nodes[len(tree.Nodes)-1].Needs}
			}
		}
	}
}

// checkAsked refuses what the flow gives to n in vain.
func (c *compiled) checkAsked(n *node) {
	check := func(kind, name string) {
		if !n.wiring.Asks(name) {
			c.fault(n.step, "it is given the %s %s, which nothing asks for: tag a field `inject:%[2]q`, or leave it out", kind, name)
		}
	}
	for _, s := range n.params {
		check("parameter", s.name)
	}
	for _, f := range n.files {
		check("side file", f.name)
	}
	if err := n.wiring.Unclaimed(); err != nil && !n.function { // a function is offered all of the flow's
		c.fault(n.step, "%w", err)
	}
}

func (c *compiled) declareParams(n *node) {
	for _, s := range n.params {
		switch p, ok := find(n.job.Params, s.name); {
		case !ok:
			c.fault(n.step, "it has no parameter %q: declare it with Param, on its job or, for a function, on the flow", s.name)
		case s.from == nil:
			// A value with a placeholder is checked once the run has filled it in.
			if _, err := p.Parse(s.value(Counters{})); err != nil && !placeholders.MatchString(s.value(Counters{})) {
				c.fault(n.step, "parameter %s: %w", s.name, err)
			}
		case s.from.job == nil:
			c.fault(n.step, "parameter %s is derived from %s, but a command has no counters, nor has an output", s.name, s.from.name)
		case s.typ != reflect.TypeOf(p.Default):
			c.fault(n.step, "parameter %s has type %T, but Derive gives %s", s.name, p.Default, s.typ)
		}
	}
	for _, p := range n.job.Params {
		if !slices.ContainsFunc(n.params, func(s setting) bool { return s.name == p.Name }) {
			c.addParam(n, p)
			c.asked[p.Name] = c.asked[p.Name] || n.wiring.Asks(p.Name)
		}
	}
}

func (c *compiled) addParam(n *node, p param.Param) {
	if first, ok := find(c.Params, p.Name); !ok {
		c.Params = append(c.Params, p)
	} else if reflect.TypeOf(first.Default) != reflect.TypeOf(p.Default) || first.Secret != p.Secret {
		c.fault(n.step, "its parameter %s (%s) shares a flag with one of another type (%s)", p.Name, p.Origin, first.Origin)
	}
}

func (c *compiled) declareFiles(n *node) {
	for _, fed := range n.files {
		if !slices.ContainsFunc(n.job.Files, func(f param.SideFile) bool { return f.Name == fed.name }) {
			c.fault(n.step, "it has no side file %q", fed.name)
		}
	}
	for _, f := range n.job.Files {
		fed := slices.ContainsFunc(n.files, func(fed sideFile) bool { return fed.name == f.Name })
		c.asked[f.Name] = c.asked[f.Name] || !fed && n.wiring.Asks(f.Name)
		if !fed && !slices.ContainsFunc(c.Files, func(o param.SideFile) bool { return o.Name == f.Name }) {
			c.Files = append(c.Files, f)
		}
	}
}

// width bounds how many jobs can run at once: a job, and those that neither
// need it nor are needed by it.
func (c *compiled) width() int {
	jobs := slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return !n.isJob() })
	widest := 1
	for _, a := range jobs {
		beside := slices.DeleteFunc(slices.Clone(jobs), func(b *node) bool { return a.before[b] || b.before[a] })
		widest = max(widest, len(beside))
	}
	return widest
}
