package di

import (
	"reflect"
	"slices"
)

// An edge says what fills a field.
type edge struct {
	field *field
	via   *entry // nil if nothing does
	to    *node  // nil if via's value takes no work
}

// A node is a value that takes work: a constructor's result, or a bound struct
// with tagged fields. Nodes last for one call; what they yield is an instance.
type node struct {
	nodeKey
	edges  []edge
	params int        // how many of edges lead to the constructor's parameters
	root   *field     // the target's field that first led here
	home   *Container // the deepest container that the value depends on, which keeps it
	inst   *instance
	failed bool

	// The state of Tarjan's algorithm, which finds the groups.
	index, low int
	open       bool
}

type nodeKey struct {
	entry *entry
	view  *Container // where its needs are looked up
	name  string     // for ProvideEach
}

// A resolver works out what fills each field, and what is wrong. It runs no
// user code and changes no container.
type resolver struct {
	asked  *Container
	whole  bool // look behind values that are built already
	faults faults

	nodes map[nodeKey]*node
	stack []*node
	// A group is a node, or several that need each other. It comes after those it needs.
	groups [][]*node
}

// checkContainers reports what is wrong whatever is asked for.
func (r *resolver) checkContainers(c *Container) {
	if c == nil {
		return
	}
	r.checkContainers(c.parent)
	if c.closed.Load() {
		r.faults = append(r.faults, errClosed)
	}
	if c.faulty.Load() {
		for _, e := range c.own() {
			if e.faulty() {
				r.faults = append(r.faults, mistakeFault(e))
			}
		}
	}
}

// shapeOfTarget returns the shape of a target of Inject, or nil after a fault.
func (r *resolver) shapeOfTarget(i int, target any) *shape {
	v := reflect.ValueOf(target)
	if target == nil || !isStructPointer(v.Type()) || v.IsNil() {
		r.faults = append(r.faults, targetFault(i, v))
		return nil
	}
	return shapeOf(v.Type().Elem())
}

// link resolves f, which belongs to from, or to a target if from is nil.
func (r *resolver) link(from *node, f *field) edge {
	view := r.asked
	if from != nil {
		view = from.view
	}
	e := r.match(view, from, f)
	if e == nil {
		return edge{field: f}
	}
	if e.faulty() {
		// Reported already, unless it was bound a moment ago by another goroutine.
		r.faults = append(r.faults, mistakeFault(e))
		return edge{field: f}
	}
	if e.recipe == nil || e.blank() {
		return edge{field: f, via: e}
	}
	key := nodeKey{entry: e}
	if e.recipe.same != nil {
		key.entry = e.recipe.same
	}
	if e.perName() {
		key.name = f.name
	}
	key.view = view.viewFor(key.entry)
	root := f
	if from != nil {
		root = from.root
	}
	n := r.visit(key, root)
	if from != nil && n.open {
		from.low = min(from.low, n.low)
	}
	return edge{field: f, via: e, to: n}
}

// match returns the binding for f: by its name, then by its exact type, then
// the one that is assignable. It returns nil after a fault, or if f may stay unbound.
func (r *resolver) match(view *Container, from *node, f *field) *entry {
	if f.mistake != "" {
		return r.refuse(from, f, f.mistake)
	}
	if f.name != "" {
		if e := view.byName(f.nameKey, f.name); e != nil {
			if !e.faulty() && !e.fits(f.typ) {
				return r.refuse(from, f, wrongType(f, e))
			}
			return e
		}
	}
	var e *entry
	if !f.tagNamed || view.answersAnyName(f.typeKey) {
		e = view.byType(f.typeKey)
	}
	if e == nil && !f.tagNamed {
		switch found := view.assignable(f.typ); len(found) {
		case 0:
		case 1:
			e = found[0]
		default:
			return r.refuse(from, f, ambiguous(f, found))
		}
	}
	switch {
	case e == nil && !r.excuses(from, f):
		return r.refuse(from, f, unbound(f, view, r.asked))
	case e != nil && f.name == "" && e.perName():
		return r.refuse(from, f, nameless(e))
	}
	return e
}

// excuses reports whether f may stay unbound. A value follows the container
// that binds it, so that a lenient child leaves nothing half filled in its parent.
func (r *resolver) excuses(from *node, f *field) bool {
	c := r.asked
	if from != nil {
		c = from.entry.owner
	}
	return f.optional || c.lenient && f.name != ""
}

func (r *resolver) refuse(from *node, f *field, why string) *entry {
	r.faults = append(r.faults, fieldFault(from, f, why))
	return nil
}

// visit returns the node for key, having resolved all that it needs.
func (r *resolver) visit(key nodeKey, root *field) *node {
	if n := r.nodes[key]; n != nil {
		return n
	}
	n := &node{nodeKey: key, root: root, home: key.entry.owner}
	rec := key.entry.recipe
	if key.view == n.home && !r.whole && rec.inst.ready.Load() {
		n.inst = &rec.inst
		return n
	}
	if r.nodes == nil {
		r.nodes = map[nodeKey]*node{}
	}
	n.index, n.low, n.open = len(r.nodes), len(r.nodes), true
	r.nodes[key] = n
	base := len(r.stack)
	r.stack = append(r.stack, n)

	if rec.sig != nil {
		for _, s := range rec.sig.params {
			r.linkAll(n, s)
		}
		n.params = len(n.edges)
	}
	if rec.fills != nil {
		r.linkAll(n, rec.fills)
	}
	if n.low == n.index {
		r.closeGroup(slices.Clone(r.stack[base:]))
		r.stack = r.stack[:base]
	}
	return n
}

func (r *resolver) linkAll(n *node, s *shape) {
	n.edges = slices.Grow(n.edges, len(s.fields))
	for _, f := range s.fields {
		n.edges = append(n.edges, r.link(n, f))
	}
}

// closeGroup gives a group its home, and refuses it if a constructor would
// have to be handed a value that waits for that constructor's own result.
func (r *resolver) closeGroup(group []*node) {
	home, cyclic := group[0].home, false
	for _, n := range group {
		for i, e := range n.edges {
			if e.via != nil {
				home = deeper(home, e.via.owner)
			}
			if e.to != nil {
				home = deeper(home, e.to.home)
				if i < n.params && e.to.open && !cyclic {
					r.faults = append(r.faults, cycleFault(n, e))
					cyclic = true
				}
			}
		}
	}
	for _, n := range group {
		n.home, n.open = home, false
	}
	r.groups = append(r.groups, group)
}

func deeper(a, b *Container) *Container {
	if b.depth > a.depth {
		return b
	}
	return a
}
