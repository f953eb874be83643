package di

import (
	"cmp"
	"fmt"
	"slices"
)

// An edge says what fills a field.
type edge struct {
	field *field
	via   *entry // nil if nothing does
	to    *node  // nil for a value that needs nothing
}

// A node is a binding with all that it needs. Nodes last for one call.
type node struct {
	nodeKey
	edges []edge // to the constructor's parameters, then to the value's own fields
	root  *field // the target's field that first led here

	gathers bool // it is a slice of what its edges lead to
	inst    *instance
	failed  bool
	mark    int
}

func (n *node) params() []edge { return n.edges[:len(n.entry.params)] }

type nodeKey struct {
	entry *entry
	view  *Container // where its needs are looked up
	name  string     // for ProvideEach
}

// A resolver works out what fills each field, and what is wrong. Until build is
// called, it runs no user code and changes no container.
type resolver struct {
	asked  *Container
	nodes  map[nodeKey]*node
	roots  []edge
	faults faults
	marks  int // counts walks, each of which marks the nodes that it has seen
}

// newResolver begins with what is wrong whatever is asked for.
func newResolver(c *Container) *resolver {
	r := &resolver{asked: c, nodes: map[nodeKey]*node{}}
	for at := c; at != nil; at = at.parent {
		at.mu.RLock()
		if at.closed {
			r.faults.add(errClosed)
		}
		at.mu.RUnlock()
	}
	for _, e := range c.all() {
		r.faults.add(e.fault())
	}
	return r
}

// resolve returns an edge for each field of s, which the caller asked for.
func (r *resolver) resolve(s *shape) []edge {
	edges := r.linkAll(nil, s.fields)
	r.roots = append(r.roots, edges...)
	return edges
}

func (r *resolver) linkAll(from *node, fields []*field) []edge {
	edges := make([]edge, len(fields))
	for i, f := range fields {
		edges[i] = r.link(from, f)
	}
	return edges
}

// match returns the bindings for f, a field of self: by its name, then by its
// exact type, then those that are assignable. If they will not do, it says why.
func match(view *Container, self *entry, f *field) (found []*entry, why string) {
	find := func(k key) *entry {
		if self != nil && self.wraps && k == self.key {
			return self.hidden()
		}
		return view.find(k)
	}
	if f.mistake != "" {
		return nil, f.mistake
	}
	if e := find(f.nameKey); f.name != "" && e != nil {
		if e.mistake == "" && !e.fits(f.typ) {
			return nil, wrongType(f, e)
		}
		return []*entry{e}, ""
	}
	// What overrides a ProvideEach stands in for it under every name.
	exact := find(key{typ: f.typ})
	for e := exact; e != nil; e = e.hidden() {
		if !f.tagNamed || e.each {
			return []*entry{exact}, ""
		}
	}
	if f.tagNamed {
		return nil, ""
	}
	for _, e := range view.all() {
		if !f.all && (e.name != "" || !e.fits(f.typ)) || f.all && self != nil && e.key == self.key {
			continue
		}
		if e = find(e.key); e == nil || f.all && (!e.fits(f.typ.Elem()) || e.untypedNil() || e.each) {
			continue
		}
		if !slices.ContainsFunc(found, func(o *entry) bool { return o == e || f.all && e.pointer != nil && o.pointer == e.pointer }) {
			found = append(found, e)
		}
	}
	if len(found) > 1 && !f.all {
		return nil, ambiguous(f, found)
	}
	return found, ""
}

// link resolves f, which belongs to from, or to a target if from is nil.
func (r *resolver) link(from *node, f *field) edge {
	// A value is as lenient as its own container, so that a child leaves nothing half filled in its parent.
	view, lenient, root, self := r.asked, r.asked.lenient, f, (*entry)(nil)
	if from != nil {
		view, lenient, root, self = from.view, from.entry.owner.lenient, from.root, from.entry
	}
	found, why := match(view, self, f)
	switch {
	case why != "":
	case len(found) == 0 && (f.optional || lenient && f.name != ""):
		return edge{field: f}
	case len(found) == 0:
		why = unbound(f, self, view, r.asked)
	case found[0].each && f.name == "":
		why = fmt.Sprintf("%v gives one value per name, and there is no name here; ask through a tagged struct", found[0].binding())
	case f.all && found[0].key != f.nameKey && found[0].typ != f.typ:
		n := &node{gathers: true, nodeKey: nodeKey{entry: &entry{typ: f.typ, origin: "gathered", owner: found[0].owner}}}
		for i, e := range found {
			n.edges = append(n.edges, r.visit(view, root, &field{label: fmt.Sprintf("%s[%d]", f.label, i), typ: f.typ.Elem()}, e))
		}
		return edge{f, n.entry, n}
	default:
		return r.visit(view, root, f, found[0])
	}
	if from != nil {
		why += fmt.Sprintf("\nneeded by %v, for %s", self.binding(), root.label)
	}
	r.faults.add(fmt.Errorf("%s: %s", f.label, why))
	return edge{field: f}
}

// visit returns the edge from f to e, having resolved all that e needs.
func (r *resolver) visit(view *Container, root, f *field, e *entry) edge {
	if e.mistake != "" {
		r.faults.add(e.fault()) // another goroutine may have bound it just now
		return edge{field: f}
	}
	if !e.built() && e.loose == nil {
		return edge{field: f, via: e}
	}
	k := nodeKey{entry: e.first, view: view.viewFor(e.first)}
	if e.each {
		k.name = f.name
	}
	if r.nodes[k] == nil {
		n := &node{nodeKey: k, root: root}
		r.nodes[k] = n
		if n.edges = r.linkAll(n, k.entry.params); k.entry.fills != nil {
			n.edges = append(n.edges, r.linkAll(n, k.entry.fills.fields)...)
		}
		n.edges = append(n.edges, r.tie(k.view, root, e, k.entry.loose)...)
	}
	return edge{f, e, r.nodes[k]}
}

// tie returns an edge to each loose struct that is itself bound, and so will be
// filled. It judges the others.
func (r *resolver) tie(view *Container, root *field, holder any, all []loose) (edges []edge) {
	for _, l := range all {
		if e := view.bindingOf(l.pointer); e != nil {
			f := &field{label: "held " + l.typ.Name(), typ: e.typ}
			edges = append(edges, r.visit(view, cmp.Or(root, f), f, e))
		} else {
			r.faults.add(l.fault(holder, view, nil))
		}
	}
	return edges
}

// reach returns the nodes that edges lead to at any depth, each after those it needs.
func (r *resolver) reach(edges ...edge) (nodes []*node) {
	r.marks++
	var walk func([]edge)
	walk = func(edges []edge) {
		for _, e := range edges {
			if e.to != nil && e.to.mark != r.marks {
				e.to.mark = r.marks
				walk(e.to.edges)
				nodes = append(nodes, e.to)
			}
		}
	}
	walk(edges)
	return nodes
}

// check returns the faults, a cycle through a constructor's parameter among them.
func (r *resolver) check() error {
	var cyclic []*node
	for _, n := range slices.Backward(r.reach(r.roots...)) {
		r.marks++
		if cycle := r.pathTo(n, n.params()); cycle != nil && !slices.Contains(cyclic, n) {
			cyclic = append(cyclic, cycle...)
			r.faults.add(cycleFault(n, cycle))
		}
	}
	return r.faults.err()
}

// pathTo returns the nodes on a way along edges to goal, goal included, or nil.
func (r *resolver) pathTo(goal *node, edges []edge) []*node {
	for _, e := range edges {
		if e.to == goal {
			return []*node{goal}
		} else if e.to != nil && e.to.mark != r.marks {
			e.to.mark = r.marks
			if rest := r.pathTo(goal, e.to.edges); rest != nil {
				return append([]*node{e.to}, rest...)
			}
		}
	}
	return nil
}
