package wiring

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/sluice/sluice/di"
	spec "github.com/sluice/sluice/internal/spec"
)

// BuiltIn is the origin of the bindings that Sluice makes itself.
const BuiltIn = "built in"

// adopt runs wire and puts its bindings in c, each passed through change.
func adopt(c *di.Container, wire func(*di.Container), change func(di.Binding) (di.Binding, bool)) {
	scratch := di.New()
	wire(scratch)
	for _, b := range scratch.Bindings() {
		if b, keep := change(b); keep {
			c.Adopt(b)
		}
	}
}

func bindingsOf(wires ...func(*di.Container)) []di.Binding {
	if len(wires) == 0 {
		return nil
	}
	c := di.New()
	for _, wire := range wires {
		wire(c)
	}
	return c.Bindings()
}

// captured picks, from the bindings that wires made, the structs with tagged
// fields that they did not make themselves, and so would bind again.
func captured(bindings []di.Binding, wires []func(*di.Container)) []di.Binding {
	bindings = slices.DeleteFunc(slices.Clone(bindings), func(b di.Binding) bool { return b.Target() == nil })
	if len(bindings) == 0 {
		return nil
	}
	again := bindingsOf(wires...)
	return slices.DeleteFunc(bindings, func(b di.Binding) bool {
		return !slices.ContainsFunc(again, func(other di.Binding) bool { return other.Target() == b.Target() })
	})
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
	adopt(l.Container, wire, func(b di.Binding) (di.Binding, bool) {
		if i := slices.IndexFunc(l.w.overrides, b.Shadows); i >= 0 {
			if l.checking {
				l.w.overridden[origin] = true
			}
			return l.w.overrides[i], true
		}
		if origin != "" {
			b = b.At(origin)
		}
		return b, true
	})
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
	for _, b := range w.additions {
		l.Adopt(b)
	}
	return l.Container
}

// task builds the container of one task.
func (w *Wiring) task(shared *di.Container, counters *spec.Counters, facts spec.Task, checking bool) *di.Container {
	l := layer{shared.Child(di.Isolated()), w, checking}
	l.bind(BuiltIn, func(c *di.Container) {
		bindCounters(c, counters)
		di.Bind(c, facts)
	})
	l.bindAll(w.job.Wire)
	own, blanks := w.job.WireMap, w.blankInMap
	if facts.Phase == spec.Reduce {
		own, blanks = w.job.WireReduce, w.blankInReduce
	}
	l.bindAll(own)
	for _, b := range blanks {
		l.Adopt(b)
	}
	return l.Container
}

// blanks stands in for the bindings of one phase in the other, which has visible.
func blanks(bindings, visible []di.Binding) (blanks []di.Binding) {
	for _, b := range bindings {
		if !slices.ContainsFunc(visible, b.Shadows) && !slices.ContainsFunc(blanks, b.Shadows) {
			blanks = append(blanks, b.Blank())
		}
	}
	return blanks
}

func bindCounters(c *di.Container, counters *spec.Counters) {
	di.Bind(c, counters)
	di.ProvideEach(c, counters.Get)
}

// absent stands for a side file that was not given, while the wiring is checked.
type absent struct{ spec.File }
