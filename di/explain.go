package di

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"sync"

	"github.com/sluice/sluice/internal/wiring/hook"
)

// A Binding describes one binding call.
type Binding struct {
	Name   string       // "" when bound by type
	Type   reflect.Type // nil if a mistake left it unknown
	Origin string       // file:line of the call, or "gathered" for a slice tagged "all"
	Wraps  bool         // it asks for its own name or type
	AsIs   bool         // it was bound with [AsIs]

	entry *entry
}

// String returns the name, type and origin, as in `"region" string (main.go:12)`.
func (b Binding) String() string {
	switch {
	case b == Binding{}:
		return "no binding"
	case b.Name == "" && b.Type == nil:
		return fmt.Sprintf("binding (%s)", b.Origin)
	case b.Name == "":
		return fmt.Sprintf("%v (%s)", b.Type, b.Origin)
	case b.Type == nil:
		return fmt.Sprintf("%q (%s)", b.Name, b.Origin)
	}
	return fmt.Sprintf("%q %v (%s)", b.Name, b.Type, b.Origin)
}

var origins sync.Map // from a caller to its file:line, which is slow to work out

func (e *entry) binding() Binding {
	origin, ok := origins.Load(e.caller)
	if !ok {
		frame, _ := runtime.CallersFrames([]uintptr{e.caller}).Next()
		origin, _ = origins.LoadOrStore(e.caller, fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line))
	}
	return Binding{e.name, e.typ, cmp.Or(e.origin, origin.(string)), e.wraps, e.asIs, e}
}

func (e *entry) String() string { return e.binding().String() }

// A Node says what fills one field.
type Node struct {
	Field   string // Type.Field, or "func(A, B) T, parameter 2"
	Name    string // that it asks by, as spelt; "" for a plain parameter
	Type    reflect.Type
	Binding Binding // zero if the field is unbound or faulty
	Needs   []Node  // the binding's parameters, then its own tagged fields; or a slice's elements
}

// Explain returns a Node for each tagged field of the targets, and the error of
// [Container.Check]. It constructs nothing. Where a cycle comes back to a binding,
// that Node has no Needs.
func (c *Container) Explain(targets ...any) ([]Node, error) {
	r, _ := c.resolve(targets)
	return explain(r.roots, map[*node][]Node{}, true), r.check()
}

func explain(edges []edge, seen map[*node][]Node, top bool) (nodes []Node) {
	for _, e := range edges {
		if top {
			clear(seen)
		}
		n := Node{Field: e.field.label, Name: e.field.name, Type: e.field.typ}
		if _, ok := seen[e.to]; !ok && e.to != nil {
			seen[e.to] = nil
			seen[e.to] = explain(e.to.edges, seen, false)
		}
		if e.via != nil {
			n.Binding, n.Needs = e.via.binding(), seen[e.to]
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func init() {
	hook.DI = hook.Calls[*Container, Binding]{
		Bindings: func(c *Container) (all []Binding) {
			for _, e := range c.own() {
				all = append(all, e.binding())
			}
			return all
		},
		Adopt: func(c *Container, b Binding, blank bool) {
			e := *b.entry
			e.origin, e.object = b.Origin, e.first.object
			if blank {
				e = entry{name: e.name, typ: e.typ, key: e.key, origin: b.Origin}
			}
			c.add(&e)
		},
		Closed: func(c *Container, visit func(Binding, any)) {
			for _, cl := range c.closers {
				if cl.self != nil {
					visit(cl.entry.binding(), cl.self)
				}
			}
		},
		Value: func(b Binding) reflect.Value { return b.entry.value },
		Target: func(b Binding) any {
			if b.entry.object == nil {
				return nil
			}
			return b.entry.pointer
		},
	}
}
