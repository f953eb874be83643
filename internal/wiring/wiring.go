// Package wiring checks a job's bindings, and builds the containers of its runs
// and tasks.
package wiring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice/sluice/di"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/internal/wiring/secret"
)

// Declaration is what a job's author bound.
type Declaration struct {
	Name string // the job's, and the group of its counters

	Wire, WireMap, WireReduce, Share []func(*di.Container)
	// Override binds what replaces, or adds to, those bindings. A later one wins.
	Override []func(*di.Container)
	Statics  []any
	Params   []param.Param
	Files    []param.SideFile
	Outputs  []Output
}

// Output is a named output, which each task binds for itself.
type Output struct {
	Name, Origin string
	// Placeholder makes the binding while the wiring is checked.
	Placeholder func(*di.Container)
}

// Clone returns a copy that can be appended to freely.
func (d Declaration) Clone() Declaration {
	d.Wire, d.WireMap, d.WireReduce = slices.Clip(d.Wire), slices.Clip(d.WireMap), slices.Clip(d.WireReduce)
	d.Share, d.Override, d.Statics = slices.Clip(d.Share), slices.Clip(d.Override), slices.Clip(d.Statics)
	d.Params, d.Files = slices.Clip(d.Params), slices.Clip(d.Files)
	return d
}

// Worker is a mapper or a reducer.
type Worker struct {
	Phase, Source, Name string
	// Targets gives a fresh copy to inject into, if there is anything to fill.
	Targets func() []any
}

// Config is what one run adds to a [Declaration].
type Config struct {
	Params map[string]string
	Files  map[string]spec.File
	Logger *slog.Logger
	// Partition is bound by its name, and gives its value to a parameter of that name.
	Partition param.Partition
	// MaxBad is how many bad records the process lets through, and MaxBadShare the
	// share that it was worked out from, if any.
	MaxBad      int64
	MaxBadShare float64
	// Only is the one phase that this process runs, if it runs only one: what
	// the other needs is then not asked for.
	Only string
}

// Wiring is a job whose bindings have been checked.
type Wiring struct {
	// Hider hides the secrets of the run.
	*secret.Hider
	// Logger is the one that is injected.
	Logger *slog.Logger
	// Trees shows which binding fills which field.
	Trees []Tree
	// Unused are the job's bindings, and UnusedOverrides those of
	// Job.Override, that no field uses.
	Unused, UnusedOverrides []di.Binding

	config                    Config
	job                       *Declaration
	workers                   []Worker
	values                    []any
	statics                   []any // what a run fills, and so cannot share with another
	paramOrigins, fileOrigins []string
	overrides, additions      []di.Binding
	wrappable                 []di.Binding          // those that wrap nothing themselves
	overridden                map[string]bool       // the origins among whose bindings is one that an override replaces
	usedTypes                 map[reflect.Type]bool // of the bindings that fill a field
	blankInMap, blankInReduce []di.Binding
}

// Tree is the injected fields of one worker, or of the statics.
type Tree struct {
	Phase  string // Map, Reduce or Statics
	Source string // in a join
	Worker string
	Nodes  []di.Node
}

// Statics stands for a phase in the [Tree] of the statics.
const Statics = "statics"

// New checks a job and constructs nothing. The error lists every fault, after those
// given; the Wiring is returned all the same, but must not then be started.
func New(j *Declaration, workers []Worker, config Config, faults ...error) (*Wiring, error) {
	w := &Wiring{job: j, workers: workers, config: config, overridden: map[string]bool{}}
	for _, wire := range j.Override {
		for _, b := range bindingsOf(wire) {
			replaced := func(o di.Binding) bool { return !b.Wraps && sameKey(o, b) }
			w.overrides = append(slices.DeleteFunc(w.overrides, replaced), b)
		}
	}
	w.Hider = secret.New(j.Params, config.Params)
	w.Logger = w.Hider.Logger(cmp.Or(config.Logger, slog.Default()))
	for _, p := range j.Params {
		w.paramOrigins = append(w.paramOrigins, fmt.Sprintf("parameter -%s, %s", p.Flag(), p.Origin))
	}
	for _, f := range j.Files {
		w.fileOrigins = append(w.fileOrigins, fmt.Sprintf("side file -%s, %s", param.Flag(f.Name), f.Origin))
	}
	var misused error
	given := map[string]string{}
	maps.Copy(given, config.Params)
	for _, p := range j.Params {
		if config.Partition.Fills(p.Name) {
			given[p.Name] = config.Partition.Value()
		}
	}
	w.values, misused = param.Values(j.Name, j.Params, given)
	faults = append(faults, guard.Protect(func() error { return w.explain() }))
	if err := errors.Join(faults...); err != nil {
		return w, Miswired("job "+j.Name, err)
	}
	return w, misused
}

// Miswired heads a list of faults, unless it is nil, with what they are the faults of.
func Miswired(what string, faults error) error {
	if faults == nil {
		return nil
	}
	return fmt.Errorf("%s is wired wrongly:\n  %w", what, indented{faults})
}

// indented prints an error's later lines under its first.
type indented struct{ error }

func (e indented) Error() string { return strings.ReplaceAll(e.error.Error(), "\n", "\n  ") }
func (e indented) Unwrap() error { return e.error }

func (w *Wiring) explain() error {
	j := w.job
	shared, inTask := bindingsOf(j.Share...), bindingsOf(j.Wire...)
	common, inMap, inReduce := slices.Concat(shared, inTask), bindingsOf(j.WireMap...), bindingsOf(j.WireReduce...)
	var faults []error
	for _, b := range captured(slices.Concat(inTask, inMap, inReduce), slices.Concat(j.Wire, j.WireMap, j.WireReduce)) {
		faults = append(faults, fmt.Errorf("%s is one struct that every task would fill at once: make it inside the function that binds it, or use Share", b))
	}
	w.statics = slices.Clip(j.Statics)
	for _, b := range captured(shared, j.Share) {
		w.statics = append(w.statics, target(b))
	}

	var flags []di.Binding
	for i, p := range j.Params {
		flags = append(flags, di.Binding{Name: p.Name, Origin: w.paramOrigins[i]})
	}
	for i, f := range j.Files {
		flags = append(flags, di.Binding{Name: f.Name, Origin: w.fileOrigins[i]})
	}
	for _, o := range j.Outputs {
		flags = append(flags, di.Binding{Name: o.Name, Origin: o.Origin})
	}
	given := slices.Clip(builtIns)
	if w.config.Partition != "" {
		given = append(given, di.Binding{Name: w.config.Partition.Name()})
	}
	// A phase may wrap a parameter or a built-in binding, which the other still has.
	wrapsGiven := func(b di.Binding) bool { return b.Wraps && (Includes(flags, b) || Includes(given, b)) }
	w.blankInMap = slices.DeleteFunc(blanks(inReduce, slices.Concat(common, inMap)), wrapsGiven)
	w.blankInReduce = slices.DeleteFunc(blanks(inMap, slices.Concat(common, inReduce)), wrapsGiven)

	declared := slices.Concat(common, inMap, inReduce, flags)
	w.wrappable = slices.DeleteFunc(slices.Concat(declared, given), func(b di.Binding) bool { return b.Wraps })
	for _, o := range w.overrides {
		if !Includes(declared, o) && !Includes(given, o) {
			w.additions = append(w.additions, o)
		}
	}

	var err error
	w.Trees, err = w.trees(true, "")
	w.usedTypes = map[reflect.Type]bool{}
	w.walk("", func(_ string, n di.Node) { w.usedTypes[n.Binding.Type] = true })
	w.Unused, w.UnusedOverrides = w.unused(declared), w.unused(w.overrides)
	for _, o := range j.Outputs {
		if !w.Asks(o.Name) && !Includes(w.overrides, di.Binding{Name: o.Name}) {
			faults = append(faults, fmt.Errorf("%s: nothing injects the output %q: add a field of type mapreduce.Out with that name", o.Origin, o.Name))
		}
	}
	return errors.Join(append(faults, err, w.partitionHint(err), w.neverFilled())...)
}

// trees explains the workers of one phase, or of both.
func (w *Wiring) trees(placeholders bool, only string) ([]Tree, error) {
	var trees []Tree
	var faults []error
	add := func(c *di.Container, tree Tree, targets []any) {
		var err error
		tree.Nodes, err = c.Explain(targets...)
		trees = append(trees, tree)
		// A faulty binding shows in every phase, and is worth saying once.
		for _, fault := range split(err) {
			if !slices.ContainsFunc(faults, func(e error) bool { return e.Error() == fault.Error() }) {
				faults = append(faults, fault)
			}
		}
	}
	shared := w.shared(context.Background(), new(spec.Counters), true, placeholders)
	if len(w.job.Statics) > 0 {
		add(shared, Tree{Phase: Statics}, w.job.Statics)
	}
	for _, worker := range w.workers {
		if only == "" || only == worker.Phase {
			c := w.task(shared, new(spec.Counters), spec.Task{Phase: worker.Phase}, w.placeholder, true)
			add(c, Tree{Phase: worker.Phase, Source: worker.Source, Worker: worker.Name}, worker.Targets())
		}
	}
	return trees, errors.Join(faults...)
}

func (w *Wiring) placeholder(c *di.Container, n int) { w.job.Outputs[n].Placeholder(c) }

func split(err error) []error {
	if list, ok := err.(interface{ Unwrap() []error }); ok {
		return list.Unwrap()
	}
	if err == nil {
		return nil
	}
	return []error{err}
}

// walk visits every node of the trees of one phase, or of all.
func (w *Wiring) walk(only string, visit func(phase string, n di.Node)) {
	var each func(string, []di.Node)
	each = func(phase string, nodes []di.Node) {
		for _, n := range nodes {
			visit(phase, n)
			each(phase, n.Needs)
		}
	}
	for _, t := range w.Trees {
		if only == "" || t.Phase == only || t.Phase == Statics {
			each(t.Phase, t.Nodes)
		}
	}
}

// Fields lists the injected fields of one phase, or of all, at every depth.
func (w *Wiring) Fields(only string) (nodes []di.Node) {
	w.walk(only, func(_ string, n di.Node) { nodes = append(nodes, n) })
	return nodes
}

// CheckCounter refuses a name that the job cannot count, which would read as zero.
func (w *Wiring) CheckCounter(name string) error {
	one, many := reflect.TypeFor[*spec.Counter](), reflect.TypeFor[*spec.Counters]()
	var names []string
	for _, n := range w.Fields("") {
		if n.Type == many || n.Type == one && n.Name == name {
			return nil
		}
		if n.Type == one && !slices.Contains(names, n.Name) {
			names = append(names, n.Name)
		}
	}
	return fmt.Errorf("%s has no counter %q, only %q", w.job.Name, name, names)
}

func (w *Wiring) unused(bindings []di.Binding) []di.Binding {
	unused := slices.Clone(bindings)
	w.walk("", func(_ string, n di.Node) {
		unused = slices.DeleteFunc(unused, func(b di.Binding) bool {
			return b.Origin == n.Binding.Origin && sameKey(b, n.Binding)
		})
	})
	return unused
}

// isElement reports whether n is part of a gathered slice, which leaves a blank out.
func isElement(n di.Node) bool { return strings.HasSuffix(n.Field, "]") }

// neverFilled reports fields that are left zero in every phase that has them.
func (w *Wiring) neverFilled() error {
	if len(w.blankInMap)+len(w.blankInReduce) == 0 {
		return nil
	}
	filled := map[string]bool{}
	w.walk("", func(_ string, n di.Node) { filled[n.Field] = filled[n.Field] || !IsBlank(n.Binding) || isElement(n) })
	var faults []error
	w.walk("", func(phase string, n di.Node) {
		if !filled[n.Field] {
			filled[n.Field] = true
			faults = append(faults, fmt.Errorf("%s: no phase can fill it: only the %s phase has this field, and %s is bound (%s) for the other phase only; bind it with Wire",
				n.Field, phase, n.Type, strings.TrimPrefix(n.Binding.Origin, leftZero)))
		}
	})
	return errors.Join(faults...)
}
