package di

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Container holds bindings, and the values built from them. Make one with
// [New] or [Container.Child].
type Container struct {
	parent            *Container
	depth             int
	lenient, isolated bool

	changes atomic.Uint32 // counts bindings, and Close
	plans   atomic.Pointer[plan]

	mu        sync.RWMutex
	entries   []*entry // in the order bound
	byKey     map[key]*entry
	instances map[instanceKey]*instance
	closers   []closer // in the order built
	closed    bool
}

// A key is what a binding is found by: a name, or else a type.
type key struct {
	name string
	typ  reflect.Type
}

func nameKey(name string) key { return key{name: strings.ToLower(strings.ToUpper(name))} }

// An Option changes how a container behaves.
type Option struct{ lenient, isolated bool }

// Lenient makes every tagged field optional, in a container and its children.
// A constructor's plain parameters and the result of [Get] must still be bound.
func Lenient() Option { return Option{lenient: true} }

// Isolated makes a [Container.Child] whose bindings are hidden from the parent's
// values, so that these are never built again or copied for the child.
func Isolated() Option { return Option{isolated: true} }

// New returns an empty container.
func New(opts ...Option) *Container { return new(Container).with(opts) }

// Child returns a container that sees c's bindings and may override them. Whatever
// depends on an override, at any depth, is made again for the child: a provided
// value is built again, and a bound struct is copied as it was before it was first
// filled. All else is shared with c, which does not change or retain the child.
func (c *Container) Child(opts ...Option) *Container {
	return (&Container{parent: c, depth: c.depth + 1, lenient: c.lenient}).with(opts)
}

func (c *Container) with(opts []Option) *Container {
	for _, o := range opts {
		c.lenient, c.isolated = c.lenient || o.lenient, c.isolated || o.isolated
	}
	return c
}

func (c *Container) add(e *entry) {
	e.owner, e.first = c, e
	if e.object != nil {
		if first := c.bindingOf(e.pointer); first != nil && first.object != nil {
			e.first = first
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.earlier = c.byKey[e.key]; e.earlier != nil && !e.wraps && e.mistake == "" {
		e.mistake = "bound twice, first as " + e.earlier.binding().String() + "; remove one, or override it in a Child"
	}
	if c.byKey == nil {
		c.byKey = map[key]*entry{}
	}
	c.entries, c.byKey[e.key] = append(c.entries, e), e
	c.changes.Add(1)
}

// own returns c's bindings in the order made.
func (c *Container) own() []*entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Clip(c.entries)
}

// all returns the bindings of c and its ancestors, oldest first, overridden or not.
func (c *Container) all() []*entry {
	if c.parent == nil {
		return c.own()
	}
	return append(c.parent.all(), c.own()...)
}

// find returns the binding in force for k, or nil.
func (c *Container) find(k key) (e *entry) {
	for ; c != nil && e == nil; c = c.parent {
		c.mu.RLock()
		e = c.byKey[k]
		c.mu.RUnlock()
	}
	return e
}

// bindingOf returns the oldest binding of a pointer, or nil.
func (c *Container) bindingOf(pointer any) *entry {
	for _, e := range c.all() {
		if pointer != nil && e.pointer == pointer {
			return e
		}
	}
	return nil
}

// viewFor returns the container in which e's needs are looked up when c asks
// for e: c itself, unless an isolated child lies between the two.
func (c *Container) viewFor(e *entry) *Container {
	view := c
	for ; c != e.owner; c = c.parent {
		if c.isolated {
			view = c.parent
		}
	}
	return view
}
