package wiring

import (
	"cmp"
	"context"
	"log/slog"
	"reflect"

	"github.com/sluice/sluice/di"
	spec "github.com/sluice/sluice/internal/spec"
)

// BuiltIn is the origin of the bindings that Sluice makes itself.
const BuiltIn = "built in"

// builtIns lists the types of those bindings.
var builtIns = []di.Binding{
	{Type: reflect.TypeFor[context.Context]()}, {Type: reflect.TypeFor[*slog.Logger]()}, {Type: reflect.TypeFor[spec.Task]()},
	{Type: reflect.TypeFor[*spec.Counters]()}, {Type: reflect.TypeFor[*spec.Counter]()},
}

// layer fills one container. An override replaces a binding in the container
// where that binding lives, so that it is built as often and sees as much.
type layer struct {
	*di.Container
	w        *Wiring
	checking bool // origins matter only then, and that is when overrides are found
}

// bind adds the bindings of wire, giving them origin unless it is empty.
func (l layer) bind(origin string, wire func(*di.Container)) {
	if !l.checking && !l.w.overridden[origin] || len(l.w.overrides) == 0 && origin == "" {
		wire(l.Container)
		return
	}
	for _, b := range bindingsOf(wire) {
		b.Origin = cmp.Or(origin, b.Origin)
		overrides := l.w.overridesOf(b)
		if len(overrides) == 0 || overrides[0].Wraps {
			adopt(l.Container, b)
		}
		adopt(l.Container, overrides...)
		if l.checking && len(overrides) > 0 {
			l.w.overridden[origin] = true
		}
	}
}

// overridesOf gives what replaces or wraps b. A job's own wrapper stays in place,
// round the override of what it wraps.
func (w *Wiring) overridesOf(b di.Binding) (overrides []di.Binding) {
	if b.Wraps && Includes(w.wrappable, b) {
		return nil
	}
	for _, o := range w.overrides {
		if sameKey(o, b) {
			overrides = append(overrides, o)
		}
	}
	return overrides
}

func (l layer) bindAll(wires []func(*di.Container)) {
	for _, wire := range wires {
		l.bind("", wire)
	}
}

// shared builds the container of a run. With placeholders, the side files and
// secrets that were not given are bound all the same.
func (w *Wiring) shared(ctx context.Context, counters *spec.Counters, checking, placeholders bool) *di.Container {
	// These are one level up, so that a job may bind its own in their place.
	root := layer{di.New(), w, checking}
	root.bind(BuiltIn, func(c *di.Container) {
		di.Bind(c, ctx)
		di.Bind[*slog.Logger](c, w.Logger)
		bindCounters(c, counters)
	})
	if p := w.config.Partition; p != "" {
		root.bind("-partition", func(c *di.Container) { di.BindName(c, p.Name(), p.Value()) })
	}
	l := layer{root.Child(), w, checking}
	for i, p := range w.job.Params {
		if _, given := w.config.Params[p.Name]; given || !p.Secret || placeholders {
			l.bind(w.paramOrigins[i], func(c *di.Container) { di.BindName(c, p.Name, w.values[i]) })
		}
	}
	for i, f := range w.job.Files {
		if file := w.config.Files[f.Name]; file != nil || placeholders {
			l.bind(w.fileOrigins[i], func(c *di.Container) { di.BindName(c, f.Name, cmp.Or[spec.File](file, absent{})) })
		}
	}
	l.bindAll(w.job.Share)
	adopt(l.Container, w.additions...)
	return l.Container
}

// task builds the container of one task.
func (w *Wiring) task(shared *di.Container, counters *spec.Counters, facts spec.Task, output func(*di.Container, int), checking bool) *di.Container {
	l := layer{shared.Child(di.Isolated()), w, checking}
	own, blanks := w.job.WireMap, w.blankInMap
	if facts.Phase == spec.Reduce {
		own, blanks = w.job.WireReduce, w.blankInReduce
	}
	// A job may have a task for each of many small files, so a task binds only what its
	// fields ask for, unless the job's own code gets the container and could ask for more.
	asks := func(t reflect.Type) bool {
		return checking || len(w.job.Wire)+len(own) > 0 || w.usedTypes[t]
	}
	l.bind(BuiltIn, func(c *di.Container) {
		if asks(reflect.TypeFor[*spec.Counters]()) || asks(reflect.TypeFor[*spec.Counter]()) {
			bindCounters(c, counters)
		}
		if asks(reflect.TypeFor[spec.Task]()) {
			di.Bind(c, facts)
		}
	})
	for n, o := range w.job.Outputs {
		l.bind(o.Origin, func(c *di.Container) { output(c, n) })
	}
	l.bindAll(w.job.Wire)
	l.bindAll(own)
	for _, b := range blanks {
		container.Adopt(l.Container, b, true)
	}
	return l.Container
}

func bindCounters(c *di.Container, counters *spec.Counters) {
	di.Bind(c, counters)
	di.ProvideEach(c, counters.Get)
}

// absent stands for a side file that was not given, while the wiring is checked.
type absent struct{ spec.File }
