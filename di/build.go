package di

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// An instance is a value built for one container. What it needs is built before
// its own turn is taken, so builds that meet cannot deadlock, and no container is
// locked while a constructor runs.
type instance struct {
	made, filled sync.Once
	making       atomic.Bool
	value        reflect.Value
	borrowed     bool // the constructor only passed on what it was given
	err          error
}

type instanceKey struct {
	entry *entry
	name  string
}

func (c *Container) instance(k instanceKey) *instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.instances == nil {
		c.instances = map[instanceKey]*instance{}
	}
	if c.instances[k] == nil {
		c.instances[k] = new(instance)
	}
	return c.instances[k]
}

// An object is the state of a bound pointer to a struct with tagged fields.
type object struct {
	mu       sync.Mutex
	pristine reflect.Value // a copy from before the struct was filled, and so before it was in use
}

// take returns e's struct itself to the first who may have it, and else a copy.
func (e *entry) take(mayHave bool) reflect.Value {
	o, p := e.object, concrete(e.value)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.pristine.IsValid() {
		return e.fills.clone(o.pristine)
	} else if !mayHave {
		return e.fills.clone(p)
	}
	o.pristine = e.fills.clone(p)
	return p
}

// run builds what was resolved, unless a fault is known already.
func (r *resolver) run() error {
	if err := r.check(); err != nil {
		return err
	}
	r.build(r.roots)
	return r.faults.err()
}

// build makes all that edges lead to, and only then fills it, so that structs may
// need each other. It goes on past a failure, so that all failures are reported.
func (r *resolver) build(edges []edge) bool {
	nodes := r.reach(edges...)
	for _, n := range nodes {
		r.make(n)
	}
	if slices.ContainsFunc(nodes, func(n *node) bool { return n.failed }) {
		return false
	}
	for _, n := range nodes {
		if s := n.entry.fills; s != nil && !n.inst.borrowed && !n.inst.value.IsNil() {
			n.inst.filled.Do(func() { s.fill(n.inst.value.UnsafePointer(), sources(n.edges[n.params:])) })
		}
	}
	return true
}

func (r *resolver) make(n *node) {
	e := n.entry
	if n.inst != nil || n.failed || e.constructor == nil && e.each == nil && e.object == nil {
		return
	}
	if n.failed = !r.build(n.edges[:n.params]); n.failed {
		return
	}
	// The value belongs to the deepest container that it depends on.
	home := e.owner
	for _, m := range append(r.reach(n.edges...), n) {
		for _, need := range m.edges {
			if need.to != nil && need.via.owner.depth > home.depth {
				home = need.via.owner
			}
		}
	}
	n.inst = home.instance(instanceKey{e, n.name})
	err := errors.New("it asks the container for its own result")
	if !n.inst.making.Load() || e.constructor == nil || !inside(e.constructor.fn) {
		n.inst.made.Do(func() { r.construct(n, home) })
		err = n.inst.err
	}
	if n.failed = err != nil; n.failed {
		r.faults.add(fmt.Errorf("%s: the constructor of %v failed: %w", n.root.label, e, err))
	}
}

// inside reports whether fn is among the callers, so that waiting for it would never end.
func inside(fn reflect.Value) bool {
	name, pcs := strings.TrimSuffix(runtime.FuncForPC(fn.Pointer()).Name(), "-fm"), make([]uintptr, 512)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs)])
	for {
		if frame, more := frames.Next(); frame.Function == name || !more {
			return more
		}
	}
}

var errExited = errors.New("it ended its goroutine")

func (r *resolver) construct(n *node, home *Container) {
	e, inst := n.entry, n.inst
	if e.object != nil {
		inst.value = e.take(home == e.owner)
		return
	}
	var lent []any
	var given []reflect.Type
	for _, m := range append(r.reach(n.edges[:n.params]...), &node{edges: n.edges[:n.params]}) {
		for _, need := range m.edges {
			if given = append(given, need.field.typ); need.to != nil && !need.to.gathers {
				lent = lend(lent, need.to.value())
			}
		}
	}
	var cleanup any
	inst.making.Store(true)
	defer inst.making.Store(false)
	inst.err = errExited // stays if runtime.Goexit is called, as by a test's Fatal
	if inst.err = guard(func() (err error) { inst.value, cleanup, err = n.call(); return err }); inst.err != nil {
		return
	}
	inst.err = home.keep(e, inst.value, cleanup, lent)
	if inst.borrowed = slices.Contains(lent, pointerIn(inst.value)); !inst.borrowed && !e.asIs {
		for _, l := range findLoose(inst.value, e.fills != nil, lent) {
			inst.err = cmp.Or(inst.err, l.fault("its result", n.view, given))
		}
	}
}

func (n *node) call() (v reflect.Value, cleanup any, err error) {
	c := n.entry.constructor
	if c == nil {
		return n.entry.each(n.name), nil, nil
	}
	args, from := make([]reflect.Value, len(c.params)), sources(n.edges[:n.params])
	for i, s := range c.params {
		arg := reflect.New(s.typ)
		s.fill(arg.UnsafePointer(), from)
		args[i], from = arg.Elem(), from[len(s.fields):]
	}
	call := c.fn.Call
	if c.fn.Type().IsVariadic() {
		call = c.fn.CallSlice
	}
	out := call(args)
	if last := out[len(out)-1]; len(out) > 1 && last.Kind() == reflect.Interface && !last.IsNil() {
		return v, nil, last.Interface().(error)
	}
	if c.cleanup {
		cleanup = out[1].Convert(reflect.FuncOf(nil, slices.Collect(out[1].Type().Outs()), false)).Interface()
	}
	return out[0], cleanup, nil
}

// value returns what n yields, once built. It is invalid for a nil of no type.
func (n *node) value() reflect.Value {
	if n.inst != nil {
		return n.inst.value
	} else if !n.gathers {
		return n.entry.value
	}
	all := reflect.Zero(n.entry.typ)
	for _, e := range n.edges {
		if e.to.value().IsValid() {
			all = reflect.Append(all, e.value())
		}
	}
	return all.Slice3(0, all.Len(), all.Len())
}

// value returns a new variable of the field's own type.
func (e edge) value() reflect.Value { return variable(e.field.typ, e.to.value()) }
