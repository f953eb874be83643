package wiring

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/wiring/hook"
)

// container holds the calls that package di does not export.
var container = hook.DI.(hook.Calls[*di.Container, di.Binding])

// bindingsOf runs wires, and lists what they bind.
func bindingsOf(wires ...func(*di.Container)) []di.Binding {
	if len(wires) == 0 {
		return nil
	}
	c := di.New()
	for _, wire := range wires {
		wire(c)
	}
	return container.Bindings(c)
}

func adopt(c *di.Container, bindings ...di.Binding) {
	for _, b := range bindings {
		container.Adopt(c, b, false)
	}
}

// At runs wire once, and returns a function that makes the same bindings with
// another origin.
func At(origin string, wire func(*di.Container)) func(*di.Container) {
	bindings := bindingsOf(wire)
	for i := range bindings {
		bindings[i].Origin = origin
	}
	return func(c *di.Container) { adopt(c, bindings...) }
}

// sameKey reports whether two bindings are of one name, or by type of one type.
func sameKey(a, b di.Binding) bool {
	if a.Name != "" || b.Name != "" {
		return strings.EqualFold(a.Name, b.Name)
	}
	return a.Type != nil && a.Type == b.Type
}

// Includes reports whether one of bindings has the name or the type that b has.
func Includes(bindings []di.Binding, b di.Binding) bool {
	return slices.ContainsFunc(bindings, func(other di.Binding) bool { return sameKey(b, other) })
}

// target gives the pointer that b binds if injection writes through it, or else nil.
func target(b di.Binding) any {
	if v, filled := container.Value(b); filled {
		return v.Interface()
	}
	return nil
}

// captured picks, from the bindings that wires made, the structs with tagged
// fields that they did not make themselves, and so would bind again.
func captured(bindings []di.Binding, wires []func(*di.Container)) []di.Binding {
	bindings = slices.DeleteFunc(slices.Clone(bindings), func(b di.Binding) bool { return target(b) == nil })
	if len(bindings) == 0 {
		return nil
	}
	again := bindingsOf(wires...)
	return slices.DeleteFunc(bindings, func(b di.Binding) bool {
		return !slices.ContainsFunc(again, func(other di.Binding) bool { return target(other) == target(b) })
	})
}

// leftZero begins the origin of a blank: a binding that sets its fields to zero.
const leftZero = "left zero: bound for the other phase, "

// IsBlank reports whether b only stands in for a binding of the other phase.
func IsBlank(b di.Binding) bool { return strings.HasPrefix(b.Origin, leftZero) }

// blanks stands in for the bindings of one phase in the other, which has visible.
// A wrapper needs none: the other phase gets what it wraps.
func blanks(bindings, visible []di.Binding) (blanks []di.Binding) {
	for _, b := range bindings {
		wrapped := func(v di.Binding) bool {
			return b.Wraps && v.Name == "" && v.Type != nil && v.Type.AssignableTo(b.Type)
		}
		if !Includes(visible, b) && !Includes(blanks, b) && !slices.ContainsFunc(visible, wrapped) {
			b.Origin = leftZero + b.Origin
			blanks = append(blanks, b)
		}
	}
	return blanks
}

// ReplacesTaskBinding reports whether overrides replace something that each task of
// job would have to itself.
func ReplacesTaskBinding(job *Declaration, overrides []func(*di.Container)) bool {
	replacing := bindingsOf(overrides...)
	return len(replacing) > 0 && slices.ContainsFunc(bindingsOf(slices.Concat(job.Wire, job.WireMap, job.WireReduce)...),
		func(b di.Binding) bool { return Includes(replacing, b) })
}
