package di

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// An edge says what fills a field.
type edge struct {
	field *field
	via   *entry // nil if nothing does
	to    *node  // nil for a value that needs nothing
}

// A node is a binding, or a target, with all that it needs. Nodes last for one call.
type node struct {
	nodeKey
	edges  []edge  // to the constructor's parameters, the value's own fields, and the bound structs that it holds
	sees   entries // where its needs are looked up
	root   *field  // the target's field that first led here
	inst   *instance
	failed bool
	mark   int   // the last walk that came here
	from   *node // and where it came from
}

func (n *node) params() []edge { return n.edges[:len(n.entry.params)] }

type nodeKey struct {
	entry *entry
	name  string // for ProvideEach
}

// A resolver works out what fills each field, and what is wrong. Until build is
// called, it runs no user code and changes no container.
type resolver struct {
	all    entries // as they were when the call began
	nodes  map[nodeKey]*node
	roots  []edge // to each target
	faults faults
	walks  int
}

func (c *Container) resolve(targets []any) *resolver {
	r := &resolver{all: c.all(), nodes: map[nodeKey]*node{}}
	for at := c; at != nil; at = at.parent {
		if at.closed.Load() {
			r.faults.add(errClosed)
		}
	}
	for _, e := range r.all {
		if e.mistake != "" {
			r.faults.add(fmt.Errorf("%v: %s", e, e.mistake))
		}
	}
	values := make([]reflect.Value, len(targets))
	for i, target := range targets {
		values[i] = reflect.ValueOf(target)
	}
	for i, v := range values {
		if v.Kind() != reflect.Pointer || v.Elem().Kind() != reflect.Struct {
			r.faults.add(targetFault(i, v))
			continue
		}
		n := &node{sees: r.all, nodeKey: nodeKey{entry: &entry{owner: c, fills: shapeOf(v.Type().Elem()), loose: findLoose(v, true, values)}}}
		n.edges, r.roots = r.expand(n, v.Type().Elem()), append(r.roots, edge{to: n})
	}
	r.findCycles()
	return r
}

// expand returns the edges of n. A loose struct in it gets one if it is itself
// bound, and so will be filled; otherwise it is judged as a part of holder.
func (r *resolver) expand(n *node, holder any) []edge {
	fields := n.entry.params
	if n.entry.fills != nil {
		fields = slices.Concat(fields, n.entry.fills.fields)
	}
	edges := make([]edge, len(fields))
	for i, f := range fields {
		edges[i] = r.link(n, f)
	}
	for _, l := range n.entry.loose {
		if e := n.sees.bindingOf(l.pointer); e != nil {
			edges = append(edges, r.visit(n.root, &field{label: "held " + l.typ.Name(), typ: e.typ}, e))
		} else {
			r.faults.add(l.fault(holder, n, nil))
		}
	}
	return edges
}

// match returns the bindings for f, a field of self: by its name, then by its
// exact type, then those that are assignable. If they will not do, it says why.
func (es entries) match(self *entry, f *field) (one *entry, all []*entry, why string) {
	find := func(k any) *entry {
		if self.wraps && k == self.key {
			return es.hiddenBy(self)
		}
		return es.find(k)
	}
	if f.mistake != "" {
		return nil, nil, f.mistake
	}
	if e := find(f.nameKey); f.name != "" && e != nil {
		if e.mistake == "" && !e.fits(f.typ) {
			return nil, nil, wrongType(f, e)
		}
		return e, nil, ""
	}
	// What overrides a ProvideEach stands in for it under every name.
	exact := find(f.typ)
	for e := exact; e != nil; e = es.hiddenBy(e) {
		if !f.tagNamed || e.each {
			return exact, nil, ""
		}
	}
	for _, e := range es {
		if f.tagNamed || !f.all && (e.name != "" || !e.fits(f.typ)) || f.all && e.key == self.key {
			continue
		}
		if e = find(e.key); e == nil || f.all && (!e.fits(f.typ.Elem()) || e.untypedNil() || e.each) {
			continue
		}
		if !slices.ContainsFunc(all, func(o *entry) bool { return o == e || f.all && identifies(concrete(e.value)) && same(o.value, e.value) }) {
			all = append(all, e)
		}
	}
	switch {
	case f.all || all == nil:
		return nil, all, ""
	case len(all) > 1:
		return nil, nil, ambiguous(f, all)
	}
	return all[0], nil, ""
}

// link resolves f, a field of from.
func (r *resolver) link(from *node, f *field) edge {
	one, all, why := from.sees.match(from.entry, f)
	switch {
	case why != "":
	case one != nil && one.each && f.name == "":
		why = fmt.Sprintf("%v gives one value per name, and there is no name here; ask through a tagged struct", one)
	case one != nil:
		return r.visit(from.root, f, one)
	case all != nil:
		n := &node{nodeKey: nodeKey{entry: &entry{typ: f.typ, origin: gathered, owner: all[0].owner}}}
		for i, e := range all {
			n.edges = append(n.edges, r.visit(cmp.Or(from.root, f), &field{label: fmt.Sprintf("%s[%d]", f.label, i), typ: f.typ.Elem()}, e))
		}
		return edge{f, n.entry, n}
	// A value is as lenient as its own container, so that a child leaves nothing half filled in its parent.
	case f.optional || from.entry.owner.lenient && f.name != "":
		return edge{field: f}
	default:
		why = unbound(f, from, r.all)
	}
	if from.root != nil {
		why += fmt.Sprintf("\nneeded by %v, for %s", from.entry, from.root.label)
	}
	r.faults.add(fmt.Errorf("%s: %s", f.label, why))
	return edge{field: f}
}

// gathered is the origin of the binding that is made up for a slice tagged "all".
const gathered = "gathered"

// visit returns the edge from f to e, having resolved all that e needs.
func (r *resolver) visit(root, f *field, e *entry) edge {
	if e.mistake != "" {
		return edge{field: f} // it has been reported
	}
	if !e.built && e.loose == nil {
		return edge{field: f, via: e}
	}
	k := nodeKey{entry: e}
	if e.each {
		k.name = f.name
	} else if first := r.all.bindingOf(concrete(e.value)); first != nil && e.take != nil && first.take != nil {
		k.entry = first // however often a pointer is bound, it is one value
	}
	if r.nodes[k] == nil {
		n := &node{nodeKey: k, sees: r.all.seenBy(k.entry), root: cmp.Or(root, f)}
		r.nodes[k] = n
		n.edges = r.expand(n, e)
	}
	return edge{f, e, r.nodes[k]}
}

// reach returns the nodes that edges lead to at any depth, each after those it
// needs, and the edges of them all together with those given.
func (r *resolver) reach(edges []edge) (nodes []*node, all []edge) {
	r.walks++
	var walk func(*node, []edge)
	walk = func(from *node, edges []edge) {
		for _, e := range edges {
			if e.to != nil && e.to.mark != r.walks {
				e.to.mark, e.to.from = r.walks, from
				walk(e.to, e.to.edges)
				nodes, all = append(nodes, e.to), append(all, e.to.edges...)
			}
		}
	}
	all = slices.Clip(edges)
	walk(nil, edges)
	return nodes, all
}

// findCycles reports each cycle through a constructor's parameter.
func (r *resolver) findCycles() {
	var cyclic []*node
	nodes, _ := r.reach(r.roots)
	for _, n := range slices.Backward(nodes) {
		if needs, _ := r.reach(n.params()); slices.Contains(needs, n) && !slices.Contains(cyclic, n) {
			path := ""
			for m := n; m != nil; m = m.from {
				cyclic, path = append(cyclic, m), " -> "+m.entry.String()+path
			}
			r.faults.add(fmt.Errorf("%s: a cycle through a constructor: %v%s; take the parameters in it as tagged fields instead", n.root.label, n.entry, path))
		}
	}
}
