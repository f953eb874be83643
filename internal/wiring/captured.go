package wiring

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/di"
	spec "github.com/sluice/sluice/internal/spec"
)

// watch finds tasks that change a value which each takes for its own, but which was
// made outside the function that binds it. Reading such a value is harmless, so
// this cannot be told before the run.
type watch struct {
	values        []watched
	maps, reduces atomic.Int64 // tasks so far
}

type watched struct {
	binding di.Binding
	phase   string // the only one that has it, if any
	before  []any
}

func (w *watch) start(j *Declaration) {
	w.add("", j.Wire)
	w.add(spec.Map, j.WireMap)
	w.add(spec.Reduce, j.WireReduce)
}

func (w *watch) add(phase string, wires []func(*di.Container)) {
	bindings := slices.DeleteFunc(bindingsOf(wires...), func(b di.Binding) bool { return !referent(b).IsValid() })
	if len(bindings) == 0 {
		return
	}
	again := bindingsOf(wires...)
	for _, b := range bindings {
		v := referent(b)
		same := func(other di.Binding) bool {
			o := referent(other)
			return o.IsValid() && o.UnsafePointer() == v.UnsafePointer()
		}
		if slices.ContainsFunc(again, same) && !synchronized(reflect.Indirect(v).Type()) {
			w.values = append(w.values, watched{b, phase, surface(nil, reflect.Indirect(v))})
		}
	}
}

func (w *watch) count(phase string) {
	if phase == spec.Reduce {
		w.reduces.Add(1)
	} else {
		w.maps.Add(1)
	}
}

// changes reports the values that have changed, where several tasks of a phase had them.
func (w *watch) changes() error {
	var faults []error
	for _, v := range w.values {
		several := v.phase != spec.Reduce && w.maps.Load() > 1 || v.phase != spec.Map && w.reduces.Load() > 1
		if several && !slices.Equal(v.before, surface(nil, reflect.Indirect(referent(v.binding)))) {
			faults = append(faults, fmt.Errorf("%s is one value for all tasks, and they changed it: make it inside the function that binds it, or give it a lock and use Share", v.binding))
		}
	}
	return errors.Join(faults...)
}

// referent is the pointer or map that b binds, or else invalid.
func referent(b di.Binding) reflect.Value {
	v, _ := container.Value(b)
	if v.Kind() != reflect.Pointer && v.Kind() != reflect.Map || v.IsNil() {
		return reflect.Value{}
	}
	return v
}

// synchronized reports whether t looks made for concurrent use: it has a lock, an
// atomic or a channel, in itself or behind a pointer.
func synchronized(t reflect.Type) bool {
	seen := map[reflect.Type]bool{}
	var has func(reflect.Type) bool
	has = func(t reflect.Type) bool {
		if seen[t] {
			return false
		}
		seen[t] = true
		switch {
		case t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic" || t.Kind() == reflect.Chan:
			return true
		case t.Kind() == reflect.Pointer || t.Kind() == reflect.Array || t.Kind() == reflect.Slice:
			return has(t.Elem())
		case t.Kind() == reflect.Struct:
			return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return has(f.Type) })
		}
		return false
	}
	return t == reflect.TypeFor[time.Location]() || has(t) // time.Local loads itself on first use
}

// surface appends the numbers, lengths and addresses that lie in v itself. It follows
// none of them, so a large table costs nothing.
func surface(state []any, v reflect.Value) []any {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			state = surface(state, field)
		}
	case kind == reflect.Map || kind == reflect.Slice:
		return append(state, v.UnsafePointer(), v.Len())
	case kind == reflect.Pointer:
		return append(state, v.UnsafePointer())
	case kind == reflect.Bool:
		return append(state, v.Bool())
	case kind == reflect.String:
		return append(state, v.String())
	case v.CanInt():
		return append(state, v.Int())
	case v.CanUint():
		return append(state, v.Uint())
	case v.CanFloat():
		return append(state, math.Float64bits(v.Float())) // a NaN must equal itself
	}
	return state
}
