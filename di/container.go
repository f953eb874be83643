package di

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Container holds bindings, and the values built from them. Make one with
// [New] or [Container.Child].
type Container struct {
	parent  *Container
	depth   int
	wall    int // the depth of the nearest isolated container, from this one up
	lenient bool

	changes   atomic.Uint32 // counts bindings, and Close
	closed    atomic.Bool
	plans     atomic.Pointer[plan]
	instances sync.Map // of *instance, by nodeKey

	mu      sync.Mutex
	entries entries
	closers []*instance // in the order built
}

// An Option changes how a container behaves.
type Option struct{ lenient, isolated bool }

// Lenient makes every tagged field optional, in a container and its children.
// A constructor's plain parameters and the result of [Get] must still be bound.
func Lenient() Option { return Option{lenient: true} }

// Isolated makes a [Container.Child] whose bindings are hidden from the parent's
// values, so that these are never built again or copied for the child.
func Isolated() Option { return Option{isolated: true} }

// New returns an empty container.
func New(opts ...Option) *Container { return &Container{lenient: slices.Contains(opts, Lenient())} }

// Child returns a container that sees c's bindings and may override them. Whatever
// depends on an override, at any depth, is made again for the child: a provided
// value is built again, and a bound struct is copied as it was before it was first
// filled. All else is shared with c, which does not change or retain the child.
func (c *Container) Child(opts ...Option) *Container {
	child := &Container{parent: c, depth: c.depth + 1, wall: c.wall, lenient: c.lenient || slices.Contains(opts, Lenient())}
	if slices.Contains(opts, Isolated()) {
		child.wall = child.depth
	}
	return child
}

func (c *Container) add(e *entry) {
	e.owner, e.key = c, e.typ
	if e.name != "" {
		e.key = nameKey(e.name)
	}
	e.wraps = e.asksForItself()
	c.mu.Lock()
	defer c.mu.Unlock()
	if first := c.entries.find(e.key); first != nil && !e.wraps && e.mistake == "" {
		e.mistake = "bound twice, first as " + first.String() + "; remove one, or override it in a Child"
	}
	c.entries = append(slices.Grow(c.entries, 8), e)
	c.changes.Add(1)
}

// entries are bindings in the order made. There are few, so a search is faster than a map.
type entries []*entry

// all returns the bindings of c's ancestors and then its own, overridden or not.
func (c *Container) all() entries {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Concat(c.parent.all(), c.entries)
}

// find returns the binding in force for key, or nil.
func (es entries) find(key any) *entry {
	for i := len(es) - 1; i >= 0; i-- {
		if es[i].key == key {
			return es[i]
		}
	}
	return nil
}

// hiddenBy returns the binding that e overrides or wraps, or nil.
func (es entries) hiddenBy(e *entry) *entry { return es[:slices.Index(es, e)].find(e.key) }

// bindingOf returns the oldest binding of a pointer, or nil.
func (es entries) bindingOf(pointer reflect.Value) *entry {
	if i := slices.IndexFunc(es, func(e *entry) bool { return identifies(pointer) && same(e.value, pointer) }); i >= 0 {
		return es[i]
	}
	return nil
}

// seenBy returns the bindings that e may be given: none from an isolated container below its owner.
func (es entries) seenBy(e *entry) entries {
	if i := slices.IndexFunc(es, func(o *entry) bool { return o.owner.wall > e.owner.depth }); i >= 0 {
		return es[:i]
	}
	return es
}

// A plan is all that it takes to fill one type again: where each value is.
type plan struct {
	target reflect.Type
	shape  *shape
	from   []unsafe.Pointer
	stamp  uint32 // the changes of the container and its ancestors, when it was made
	next   *plan
}

// find returns the plan for target in the list that begins with p, if it still holds.
func (p *plan) find(stamp uint32, target reflect.Type) *plan {
	for ; p != nil && p.stamp == stamp; p = p.next {
		if p.target == target {
			return p
		}
	}
	return nil
}

// Inject fills the tagged fields of each target, a pointer to a struct, in place.
// The error lists every fault, and then no target has changed. No constructor is
// called unless [Container.Check] would pass.
func (c *Container) Inject(targets ...any) error {
	var stamp uint32
	for at := c; at != nil; at = at.parent {
		stamp += at.changes.Load()
	}
	plans := c.plans.Load()
	unplanned := func(target any) bool {
		v, p := reflect.ValueOf(target), plans.find(stamp, reflect.TypeOf(target))
		// No plan can answer for the loose structs that a target may hold.
		return p == nil || v.IsNil() || p.shape.untagged != nil && findLoose(v, true, nil) != nil
	}
	if len(targets) == 0 || slices.ContainsFunc(targets, unplanned) {
		r := c.resolve(targets)
		if r.faults != nil || !r.build(r.roots) {
			return r.faults.err()
		}
		if plans != nil && plans.stamp != stamp {
			plans = nil
		}
		for i, target := range targets {
			if t := reflect.TypeOf(target); plans.find(stamp, t) == nil {
				plans = &plan{t, shapeOf(t.Elem()), sources(r.roots[i].to.edges), stamp, plans}
			}
		}
		c.plans.Store(plans) // of two that race one is forgotten, which only costs time
	}
	for _, target := range targets {
		p := plans.find(stamp, reflect.TypeOf(target))
		p.shape.fill(reflect.ValueOf(target).UnsafePointer(), p.from)
	}
	return nil
}

// Check reports every fault that [Container.Inject] would find in the targets
// without calling a constructor. It changes nothing. With no targets, it reports
// only the mistakes of binding calls.
func (c *Container) Check(targets ...any) error { return c.resolve(targets).faults.err() }

// Get returns the value bound to the type T, or else that of the one by-type
// binding assignable to it.
func Get[T any](c *Container) (v T, err error) {
	var r result[T]
	err = c.Inject(&r)
	return r.value, err
}

// A result is the target of Get. Its field is filled by type, with no tag.
type result[T any] struct{ value T }

func (result[T]) isResult() {}

// Factory wires a T, a struct or a pointer to one, and returns a function that
// hands out copies of it, for an inner loop. The copies share the injected values
// and nothing else. The function is safe for concurrent use.
func Factory[T any](c *Container) (func() T, error) {
	t := reflect.TypeFor[T]()
	if pointee(t).Kind() != reflect.Struct {
		return nil, faults{fmt.Errorf("a Factory makes a struct or a pointer to one, not %v; use Get", t)}.err()
	}
	model, s := reflect.New(pointee(t)), shapeOf(pointee(t))
	switch err := c.Inject(model.Interface()); {
	case err != nil:
		return nil, err
	case t.Kind() == reflect.Pointer:
		return func() T { return s.clone(model).Interface().(T) }, nil
	case slices.ContainsFunc(s.fields, func(f *field) bool { return f.behind != nil }):
		return func() T { return *s.clone(model).Interface().(*T) }, nil
	}
	plain := model.Interface().(*T)
	return func() T { return *plain }, nil
}
