package di

import (
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
)

// An instance is a value built for one container. What it needs is built before
// its own turn is taken, so builds that meet cannot deadlock, and no container is
// locked while a constructor runs.
type instance struct {
	made, filled sync.Once
	ready        atomic.Bool // it is filled, and so is all that it reaches
	borrowed     bool        // the constructor only passed on what it was given
	typ          reflect.Type
	value        addr
	err          error
}

type instanceKey struct {
	entry *entry
	name  string
}

func (c *Container) instance(e *entry, name string) *instance {
	if e.owner == c && !e.perName() {
		return &e.recipe.inst
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key := instanceKey{e, name}
	inst := c.instances[key]
	if inst == nil {
		if c.instances == nil {
			c.instances = map[instanceKey]*instance{}
		}
		inst = new(instance)
		c.instances[key] = inst
	}
	return inst
}

// An object is a bound pointer to a struct with tagged fields.
type object struct {
	ptr      reflect.Value
	mu       sync.Mutex
	pristine addr // a copy from before the struct was filled, and so before it was in use
}

// take returns the struct itself to the first who may have it, and else a copy.
func (o *object) take(s *shape, mayHave bool) addr {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.ptr.UnsafePointer()
	switch {
	case o.pristine != nil:
		return s.clone(o.pristine)
	case mayHave:
		o.pristine = s.clone(p)
		return p
	}
	return s.clone(p)
}

// build makes every value that was resolved. It goes on past a failure, to
// whatever does not depend on it, so that all failures are reported.
func (r *resolver) build() {
	for _, group := range r.groups {
		if slices.ContainsFunc(group, (*node).blocked) || !r.construct(group) {
			for _, n := range group {
				n.failed = true
			}
			continue
		}
		for _, n := range group {
			n.inst.filled.Do(n.fill)
		}
		for _, n := range group {
			n.inst.ready.Store(true)
		}
	}
}

func (n *node) blocked() bool {
	return slices.ContainsFunc(n.edges, func(e edge) bool { return e.to != nil && e.to.failed })
}

func (r *resolver) construct(group []*node) bool {
	ok := true
	for _, n := range group {
		n.inst = n.home.instance(n.entry, n.name)
		n.inst.made.Do(n.construct)
		if n.inst.err != nil {
			r.faults = append(r.faults, constructorFault(n))
			ok = false
		}
	}
	return ok
}

var errExited = errors.New("it ended its goroutine")

func (n *node) construct() {
	inst, rec := n.inst, n.entry.recipe
	if o := rec.object; o != nil {
		inst.typ, inst.value = o.ptr.Type(), addr(new(o.take(rec.fills, n.home == n.entry.owner)))
		return
	}
	inst.typ = n.entry.typ
	inst.err = errExited // stays if runtime.Goexit is called, as by a test's Fatal
	inst.err = guard(n.call)
	if inst.err != nil {
		return
	}
	v := variable(inst.typ, inst.value)
	if p := pointerIn(v); p.IsValid() {
		inst.borrowed = slices.ContainsFunc(n.edges[:n.params], func(e edge) bool {
			t, value := e.value()
			return value != nil && identical(p, pointerIn(variable(t, value)))
		})
	}
	if !inst.borrowed {
		inst.err = n.home.keep(n.entry, v)
	}
}

func (n *node) call() error {
	rec := n.entry.recipe
	if rec.each != nil {
		n.inst.value = rec.each(n.name)
		return nil
	}
	args := make([]reflect.Value, len(rec.sig.params))
	from := sources(n.edges[:n.params])
	for i, s := range rec.sig.params {
		arg := reflect.New(s.typ)
		s.fill(arg.UnsafePointer(), from)
		args[i], from = arg.Elem(), from[len(s.fields):]
	}
	var out []reflect.Value
	if rec.fn.Type().IsVariadic() {
		out = rec.fn.CallSlice(args)
	} else {
		out = rec.fn.Call(args)
	}
	if len(out) == 2 && !out[1].IsNil() {
		return out[1].Interface().(error)
	}
	n.inst.value = newVariable(n.inst.typ, out[0])
	return nil
}

func (n *node) fill() {
	s := n.entry.recipe.fills
	if s == nil || n.inst.borrowed {
		return
	}
	if p := *pointerAt(n.inst.value); p != nil {
		s.fill(p, sources(n.edges[n.params:]))
	}
}

// value returns the variable that e leads to. Its address is nil if there is none.
func (e edge) value() (reflect.Type, addr) {
	switch {
	case e.to != nil:
		return e.to.inst.typ, e.to.inst.value
	case e.via == nil || e.via.blank():
		return nil, nil
	}
	return e.via.typ, e.via.value
}

// source returns the address of a value of the field's own type, or nil to
// leave the field alone.
func (e edge) source() addr {
	t, value := e.value()
	switch {
	case e.via == nil:
		return nil
	case value == nil:
		return reflect.New(e.field.typ).UnsafePointer()
	case t == e.field.typ:
		return value
	}
	return newVariable(e.field.typ, variable(t, value))
}

func sources(edges []edge) []addr {
	from := make([]addr, len(edges))
	for i, e := range edges {
		from[i] = e.source()
	}
	return from
}

// newVariable returns the address of a new variable of type t that holds v.
func newVariable(t reflect.Type, v reflect.Value) addr {
	p := reflect.New(t)
	p.Elem().Set(v)
	return p.UnsafePointer()
}
