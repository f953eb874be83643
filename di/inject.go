package di

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// A plan is all that it takes to fill one type again: where each value is.
type plan struct {
	target reflect.Type
	shape  *shape
	from   []unsafe.Pointer
	stamp  uint32
	next   *plan
}

// stamp returns a number that changes whenever what c resolves to may have.
func (c *Container) stamp() (n uint32) {
	for ; c != nil; c = c.parent {
		n += c.changes.Load()
	}
	return n
}

// plan returns the plan for target if it still holds, or nil.
func (c *Container) plan(stamp uint32, target reflect.Type) *plan {
	for p := c.plans.Load(); p != nil && p.stamp == stamp; p = p.next {
		if p.target == target {
			return p
		}
	}
	return nil
}

// remember keeps p. Of two that race one may be forgotten, which only costs time.
func (c *Container) remember(p *plan) {
	if last := c.plans.Load(); last != nil && last.stamp == p.stamp {
		p.next = last
	}
	if c.plan(p.stamp, p.target) == nil {
		c.plans.Store(p)
	}
}

// Inject fills the tagged fields of each target, a pointer to a struct, in place.
// The error lists every fault, and then no target has changed. No constructor is
// called unless [Container.Check] would pass.
func (c *Container) Inject(targets ...any) error {
	stamp, plans := c.stamp(), make([]*plan, 0, 8)
	for _, target := range targets {
		v, p := reflect.ValueOf(target), c.plan(stamp, reflect.TypeOf(target))
		// No plan can answer for the loose structs that a target may hold.
		if p != nil && !v.IsNil() && (p.shape.untagged == nil || findLoose(v, true, nil) == nil) {
			plans = append(plans, p)
		}
	}
	if len(plans) < len(targets) || len(targets) == 0 {
		r, edges := c.resolve(targets)
		if err := r.run(); err != nil {
			return err
		}
		plans = plans[:0]
		for i, target := range targets {
			t := reflect.TypeOf(target)
			plans = append(plans, &plan{target: t, shape: shapeOf(t.Elem()), from: sources(edges[i]), stamp: stamp})
			c.remember(plans[i])
		}
	}
	for i, p := range plans {
		p.shape.fill(reflect.ValueOf(targets[i]).UnsafePointer(), p.from)
	}
	return nil
}

// resolve returns the edges of each target's fields.
func (c *Container) resolve(targets []any) (r *resolver, edges [][]edge) {
	r = newResolver(c)
	for i, target := range targets {
		v := reflect.ValueOf(target)
		if target == nil || !isStructPointer(v.Type()) || v.IsNil() {
			r.faults.add(targetFault(i, v))
			continue
		}
		edges = append(edges, r.resolve(shapeOf(v.Type().Elem())))
		r.roots = append(r.roots, r.tie(c, nil, v.Type().Elem(), findLoose(v, true, slices.Clone(targets)))...)
	}
	return r, edges
}

// Check reports every fault that [Container.Inject] would find in the targets
// without calling a constructor. It changes nothing. With no targets, it reports
// only the mistakes of binding calls.
func (c *Container) Check(targets ...any) error {
	r, _ := c.resolve(targets)
	return r.check()
}

// Get returns the value bound to the type T, or else that of the one by-type
// binding assignable to it.
func Get[T any](c *Container) (v T, err error) {
	stamp, target := c.stamp(), reflect.TypeFor[getKey[T]]()
	p := c.plan(stamp, target)
	if p == nil {
		r, t := newResolver(c), reflect.TypeFor[T]()
		edges := r.resolve(wholeShape(t, fmt.Sprintf("Get[%v]", t), false))
		if err := r.run(); err != nil {
			return v, err
		}
		p = &plan{target: target, from: sources(edges), stamp: stamp}
		c.remember(p)
	}
	return *(*T)(p.from[0]), nil
}

// getKey keeps the plans of Get apart from those of Inject.
type getKey[T any] struct{}

// Factory wires a T, a struct or a pointer to one, and returns a function that
// hands out copies of it, for an inner loop. The copies share the injected values
// and nothing else. The function is safe for concurrent use.
func Factory[T any](c *Container) (func() T, error) {
	t := reflect.TypeFor[T]()
	byPointer := isStructPointer(t)
	if byPointer {
		t = t.Elem()
	} else if t.Kind() != reflect.Struct {
		return nil, faults{fmt.Errorf("a Factory makes a struct or a pointer to one, not %v; use Get", t)}.err()
	}
	model, s := reflect.New(t), shapeOf(t)
	switch err := c.Inject(model.Interface()); {
	case err != nil:
		return nil, err
	case byPointer:
		return func() T { return s.clone(model).Interface().(T) }, nil
	case len(s.embeds) > 0:
		return func() T { return *s.clone(model).Interface().(*T) }, nil
	}
	plain := model.Interface().(*T)
	return func() T { return *plain }, nil
}
