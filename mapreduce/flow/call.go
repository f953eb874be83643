package flow

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// call is how one step is run.
type call struct {
	mapreduce.Options
	args []string
	// outside holds the paths that no step writes, by what they are to the step.
	outside map[string][]string
}

// sideFileKey starts the keys of outside that are side files.
const sideFileKey = "side file "

func (r *run) expandAll(texts []string) (expanded []string) {
	for _, text := range texts {
		expanded = append(expanded, r.expand(text, func(s *step) string { return r.dir(s.name) }, func(name string) string {
			if r.test.Partition.Fills(name) {
				return r.test.Partition.Value()
			}
			if value, given := r.Options.Params[name]; given {
				return value
			}
			p, _ := find(jobdef.Of(r.flow.own).Params, name)
			return param.Text(p.Default)
		}))
	}
	return expanded
}

func (r *run) readsOf(n *node) []string {
	paths := r.expandAll(n.reads)
	for i, path := range paths {
		if r.test.Paths != "" && !storage.Within(path, r.Output) {
			paths[i] = storage.Join(r.test.Paths, path)
		}
	}
	return paths
}

// checkReads refuses a parameter that names a folder to read but was given empty, as
// by -day "$UNSET". The step would read the folder above: every day in place of one.
func (r *run) checkReads(n *node) error {
	for _, path := range n.reads {
		for name, value := range r.Options.Params {
			if value == "" && slices.Contains(strings.Split(path, "/"), r.flow.Arg(name)) {
				return usage.Errorf("-%s is empty, so the step would read all of %q: give it a value", param.Flag(name), r.expandAll([]string{path})[0])
			}
		}
	}
	return nil
}

// callOf says how to run n, all but the parameters that come from counters.
func (r *run) callOf(n *node) call {
	c := call{args: r.expandAll(n.args), outside: map[string][]string{}, Options: mapreduce.Options{
		Output: storage.Join(r.Output, n.name), Partition: r.Partition, Overwrite: true, Storage: r.Storage, Logger: r.Logger.With("step", n.name),
		Params: map[string]string{}, Files: map[string]string{},
		Progress: func(p mapreduce.Progress) { r.update(n, func(s *Status) { s.Progress = p }) },
	}}
	for i, path := range r.readsOf(n) {
		if !hasPath(n.reads[i]) || !storage.Within(path, r.Output) { // else its step answers for it
			c.outside["input"] = append(c.outside["input"], path)
		}
	}
	if n.job == nil {
		return c
	}
	r.addParams(&c, n)
	r.addFiles(&c, n)
	if n.function {
		c.Input = []string{"(none)"}
		return c
	}
	if r.addInputs(&c, n); len(n.job.Named) > 0 {
		c.Output = r.Output // the job adds the name of each table
	}
	// What steps wrote is a sample already, and may rightly be empty.
	if c.AllowEmpty = true; len(slices.Concat(n.sources...)) == 0 && len(c.outside["input"]) >= len(n.reads) {
		c.Sample, c.AllowEmpty = r.Sample, r.AllowEmpty
	}
	if c.MaxBad, c.MaxBadShare = r.MaxBad, r.MaxBadShare; n.job.Reducer != nil && n.job.Reducers == 0 {
		c.Reducers = cmp.Or(r.Reducers, 1)
	}
	if !n.exact && n.asText == "" && n.named.asText == "" {
		c.Compress = r.Compress
	}
	return c
}

func (r *run) addParams(c *call, n *node) {
	for _, p := range n.job.Params {
		if value, given := r.Options.Params[p.Name]; given {
			c.Params[p.Name] = value
		}
	}
	for _, s := range n.params {
		if delete(c.Params, s.name); s.from == nil {
			c.Params[s.name] = r.expandAll([]string{s.value(Counters{})})[0]
		}
	}
}

// derive sets the parameters that come from the counters that of gives.
func (n *node) derive(params map[string]string, of func(*step) (Counters, bool)) error {
	return guard.Protect(func() error {
		for _, s := range n.params {
			if s.from == nil {
				continue
			}
			if counters, ok := of(s.from); ok {
				params[s.name] = s.value(counters)
			}
		}
		return nil
	})
}

func (r *run) addFiles(c *call, n *node) {
	for _, f := range n.job.Files {
		if path, given := r.Options.Files[f.Name]; given {
			c.Files[f.Name], c.outside[sideFileKey+f.Name] = path, []string{path}
		}
	}
	for _, f := range n.files {
		c.Files[f.name] = r.dir(f.from.name)
		delete(c.outside, sideFileKey+f.name)
	}
}

func (r *run) addInputs(c *call, n *node) {
	c.Sources = map[string][]string{}
	for i, source := range n.job.Sources {
		paths := r.readsOf(n)
		for _, s := range n.sources[i] {
			paths = append(paths, r.dir(s.name))
		}
		if paths == nil && n.job.IsJoin() {
			paths = r.Options.Sources[source.Name]
			c.outside["source "+source.Name] = paths
		} else if paths == nil {
			paths = r.Options.Input
			c.outside["input"] = paths
		}
		if n.job.IsJoin() {
			c.Sources[source.Name] = paths
		} else {
			c.Input = paths
		}
	}
}

// attempt runs n once.
func (r *run) attempt(ctx context.Context, n *node, c call, fp fingerprint) (mapreduce.Result, error) {
	switch {
	case n.job == nil:
		return mapreduce.Result{}, r.runCommand(ctx, n, c)
	case n.function:
		return r.callFunction(ctx, n, c.Options)
	case n.loop != nil:
		return r.repeat(ctx, n, c.Options, fp)
	}
	return r.engine.Run(ctx, jobdef.Hold(n.job), c.Options)
}
