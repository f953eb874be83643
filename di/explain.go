package di

import "reflect"

// A Node says what fills one field.
type Node struct {
	Field   string // Type.Field, or "func(A, B) T, parameter 2"
	Name    string // that it asks by, as spelt; "" for a plain parameter
	Type    reflect.Type
	Binding Binding // zero if the field is unbound or faulty
	Blank   bool    // the binding comes from [Binding.Blank]
	Needs   []Node  // the binding's parameters, then its own tagged fields
}

// Explain returns a Node for each tagged field of the targets. It constructs
// nothing. Where a cycle comes back to a binding, that Node has no Needs; Nodes of
// one binding may share theirs. The error is that of [Container.Check], and the
// Nodes are returned even then.
func (c *Container) Explain(targets ...any) ([]Node, error) {
	r := resolver{asked: c, whole: true}
	_, edges := r.targets(targets, nil, nil)
	var nodes []Node
	for _, e := range edges {
		nodes = append(nodes, e.explain(map[*node][]Node{}))
	}
	return nodes, c.Check(targets...)
}

func (e edge) explain(seen map[*node][]Node) Node {
	n := Node{Field: e.field.label, Name: e.field.name, Type: e.field.typ}
	if e.via != nil {
		n.Binding, n.Blank = e.via.binding(), e.via.blank()
	}
	if e.to == nil {
		return n
	}
	var ok bool
	if n.Needs, ok = seen[e.to]; !ok {
		seen[e.to] = nil
		for _, need := range e.to.edges {
			n.Needs = append(n.Needs, need.explain(seen))
		}
		seen[e.to] = n.Needs
	}
	return n
}
