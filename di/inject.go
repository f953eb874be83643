package di

import (
	"fmt"
	"reflect"
)

// A wiring is all that it takes to fill one shape again: where each value is.
type wiring struct {
	target reflect.Type // what Inject was given; nil for Get
	shape  *shape
	from   []addr
	stamp  uint32
	next   *wiring
}

// wirings returns the list of those that still hold.
func (c *Container) wirings(stamp uint32) *wiring {
	if w := c.warm.Load(); w != nil && w.stamp == stamp {
		return w
	}
	return nil
}

// remember makes the wiring for edges that have been built. Of two that race
// one may be forgotten, which only costs time.
func (c *Container) remember(stamp uint32, target reflect.Type, s *shape, edges []edge) *wiring {
	w := &wiring{target: target, shape: s, from: sources(edges), stamp: stamp, next: c.wirings(stamp)}
	if w.next.find(target, s) == nil {
		c.warm.Store(w)
	}
	return w
}

// find returns the wiring for a target of Inject, or for Get's shape if target is nil.
func (w *wiring) find(target reflect.Type, s *shape) *wiring {
	for w != nil && (w.target != target || target == nil && w.shape != s) {
		w = w.next
	}
	return w
}

// Inject fills the tagged fields of each target, a pointer to a struct, in place.
// The error lists every fault, and then no target has changed. No constructor is
// called unless [Container.Check] would pass.
func (c *Container) Inject(targets ...any) error {
	stamp := c.stamp()
	warm := c.wirings(stamp)
	found := make([]*wiring, 0, 8)
	for _, target := range targets {
		v := reflect.ValueOf(target)
		if v.Kind() != reflect.Pointer || v.IsNil() {
			break
		}
		w := warm.find(reflect.TypeOf(target), nil)
		if w == nil {
			break
		}
		found = append(found, w)
	}
	if len(found) < len(targets) || len(targets) == 0 {
		return c.injectCold(stamp, targets)
	}
	for i, w := range found {
		w.shape.fill(reflect.ValueOf(targets[i]).UnsafePointer(), w.from)
	}
	return nil
}

func (c *Container) injectCold(stamp uint32, targets []any) error {
	r := resolver{asked: c}
	shapes, edges := r.targets(targets, make([]*shape, 0, 4), make([]edge, 0, 16))
	if err := r.finish(); err != nil {
		return err
	}
	for i, s := range shapes {
		w := c.remember(stamp, reflect.TypeOf(targets[i]), s, edges[:len(s.fields)])
		s.fill(reflect.ValueOf(targets[i]).UnsafePointer(), w.from)
		edges = edges[len(s.fields):]
	}
	return nil
}

// targets resolves the targets, appending their shapes and their fields' edges.
func (r *resolver) targets(targets []any, shapes []*shape, edges []edge) ([]*shape, []edge) {
	r.checkContainers(r.asked)
	for i, target := range targets {
		if s := r.shapeOfTarget(i, target); s != nil {
			shapes = append(shapes, s)
			for _, f := range s.fields {
				edges = append(edges, r.link(nil, f))
			}
		}
	}
	return shapes, edges
}

// finish builds what was resolved, unless a fault is known already.
func (r *resolver) finish() error {
	if len(r.faults) == 0 {
		r.build()
	}
	return r.faults.err()
}

// Check reports every fault that [Container.Inject] would find in the targets
// without calling a constructor. It changes nothing. With no targets, it reports
// only the mistakes of binding calls.
func (c *Container) Check(targets ...any) error {
	r := resolver{asked: c}
	r.targets(targets, make([]*shape, 0, 4), make([]edge, 0, 16))
	return r.faults.err()
}

// Get returns the value bound to the type T, or else that of the one by-type
// binding assignable to it.
func Get[T any](c *Container) (T, error) {
	w, err := c.get(reflect.TypeFor[T]())
	if err != nil {
		var zero T
		return zero, err
	}
	return *(*T)(w.from[0]), nil
}

func (c *Container) get(t reflect.Type) (*wiring, error) {
	s := resultShapes.get(t, func(t reflect.Type) *shape { return wholeShape(t, fmt.Sprintf("Get[%v]", t)) })
	stamp := c.stamp()
	if w := c.wirings(stamp).find(nil, s); w != nil {
		return w, nil
	}
	r := resolver{asked: c}
	r.checkContainers(c)
	e := r.link(nil, s.fields[0])
	if err := r.finish(); err != nil {
		return nil, err
	}
	return c.remember(stamp, nil, s, []edge{e}), nil
}

// Factory wires a T, which is a struct or a pointer to one, and returns a function
// that hands out copies of it. The copies share the injected values and nothing
// else: each has its own structs behind embedded pointers. The function is safe
// for concurrent use, and does not see later bindings.
func Factory[T any](c *Container) (func() T, error) {
	switch t := reflect.TypeFor[T](); {
	case t.Kind() == reflect.Struct:
		model := new(T)
		if err := c.Inject(model); err != nil {
			return nil, err
		}
		if s := shapeOf(t); len(s.embeds) > 0 {
			return func() T { return *(*T)(s.clone(addr(model))) }, nil
		}
		return func() T { return *model }, nil
	case isStructPointer(t):
		model := reflect.New(t.Elem())
		if err := c.Inject(model.Interface()); err != nil {
			return nil, err
		}
		s := shapeOf(t.Elem())
		return func() (v T) {
			*pointerAt(addr(&v)) = s.clone(model.UnsafePointer())
			return v
		}, nil
	default:
		return nil, faults{fmt.Errorf("a Factory makes a struct or a pointer to one, not %v; use Get", t)}.err()
	}
}
