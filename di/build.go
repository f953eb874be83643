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
			n.inst.filled.Do(func() { s.fill(n.inst.value.UnsafePointer(), sources(n.edges[len(n.entry.params):])) })
		}
	}
	return true
}

func (r *resolver) make(n *node) {
	e := n.entry
	if n.inst != nil || n.failed || !e.built() {
		return
	}
	if n.failed = !r.build(n.params()); n.failed {
		return
	}
	// The value belongs to the deepest container that it depends on.
	home := e.owner
	for _, m := range append(r.reach(n.edges...), n) {
		for _, need := range m.edges {
			if need.via != nil && need.via.owner.depth > home.depth {
				home = need.via.owner
			}
		}
	}
	n.inst = home.instance(instanceKey{e, n.name})
	err := errors.New("it asks the container for its own result")
	if !n.inst.making.Load() || e.each || !inside(e.constructor) {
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
	for _, m := range append(r.reach(n.params()...), &node{edges: n.params()}) {
		for _, need := range m.edges {
			if given = append(given, need.field.typ); need.to == nil || !need.to.gathers {
				lent = lend(lent, need.yield())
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
	fn := n.entry.constructor
	if n.entry.each {
		return fn.Call([]reflect.Value{reflect.ValueOf(n.name)})[0], nil, nil
	}
	var args []reflect.Value
	from := sources(n.params())
	for _, s := range shapeOf(fn.Type()).params {
		arg := reflect.New(s.typ)
		s.fill(arg.UnsafePointer(), from)
		args, from = append(args, arg.Elem()), from[len(s.fields):]
	}
	call := fn.Call
	if fn.Type().IsVariadic() {
		call = fn.CallSlice
	}
	out := call(args)
	for _, extra := range out[1:] {
		if extra.Kind() == reflect.Func {
			cleanup = extra.Convert(reflect.FuncOf(nil, slices.Collect(extra.Type().Outs()), false)).Interface()
		} else if !extra.IsNil() {
			return v, nil, extra.Interface().(error)
		}
	}
	return out[0], cleanup, nil
}

// yield returns what e leads to, once built. It is invalid for nothing, and for a nil of no type.
func (e edge) yield() reflect.Value {
	switch {
	case e.via == nil:
		return reflect.Value{}
	case e.via.built():
		return e.to.inst.value
	case e.to == nil || !e.to.gathers:
		return e.via.value
	}
	all := reflect.Zero(e.via.typ)
	for _, element := range e.to.edges {
		if v := element.yield(); v.IsValid() {
			all = reflect.Append(all, v)
		}
	}
	return all.Slice3(0, all.Len(), all.Len())
}
