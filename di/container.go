package di

import (
	"iter"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
)

// A Container holds bindings, and the values built from them. It is safe for
// concurrent use. Make one with [New] or [Container.Child].
type Container struct {
	parent   *Container
	depth    int32
	lenient  bool
	isolated bool

	// These are read without the lock, so that children on many cores do not
	// contend for their parent.
	names, types index
	last         atomic.Pointer[entry] // the newest binding
	warm         atomic.Pointer[wiring]
	changes      atomic.Uint32 // counts bindings, and Close
	faulty       atomic.Bool   // a binding call was mistaken
	closed       atomic.Bool

	mu        sync.Mutex
	instances map[instanceKey]*instance
	closers   []closer // in the order built
}

// An Option changes how a container behaves.
type Option struct{ lenient, isolated bool }

// Lenient makes every tagged field optional, in a container and its children:
// one that nothing is bound for is left alone. A constructor's plain parameters
// and the result of [Get] must still be bound.
func Lenient() Option { return Option{lenient: true} }

// Isolated makes a [Container.Child] whose bindings are hidden from the parent's
// values. These resolve in the parent alone and are never built again or copied
// for the child; one that needs what only the child binds is a fault.
func Isolated() Option { return Option{isolated: true} }

// New returns an empty container.
func New(opts ...Option) *Container {
	return new(Container).with(opts)
}

// Child returns a container that sees c's bindings and may shadow them with its
// own. Whatever depends on a shadowed binding, at any depth, is built again or
// copied for the child; all else is shared with c. The call leaves c unchanged,
// and c does not retain the child.
func (c *Container) Child(opts ...Option) *Container {
	child := &Container{parent: c, depth: c.depth + 1, lenient: c.lenient}
	return child.with(opts)
}

func (c *Container) with(opts []Option) *Container {
	for _, o := range opts {
		c.lenient = c.lenient || o.lenient
		c.isolated = c.isolated || o.isolated
	}
	return c
}

// add makes e one of c's bindings.
func (c *Container) add(e *entry) {
	e.owner = c
	c.mu.Lock()
	e.prev = c.last.Load()
	var first *entry
	switch {
	case e.name != "":
		e.key = nameKey(e.name)
		first = c.names.insert(e)
	case e.typ != nil:
		e.key = typeKey(e.typ)
		first = c.types.insert(e)
	}
	if first != nil {
		e.annotate().first = first
	}
	c.last.Store(e)
	if e.faulty() {
		c.faulty.Store(true)
	}
	c.changes.Add(1)
	c.mu.Unlock()
}

// stamp returns a number that changes whenever what c resolves to may have.
func (c *Container) stamp() (n uint32) {
	for ; c != nil; c = c.parent {
		n += c.changes.Load()
	}
	return n
}

// own returns c's bindings in the order made.
func (c *Container) own() []*entry {
	var all []*entry
	for e := c.last.Load(); e != nil; e = e.prev {
		all = append(all, e)
	}
	slices.Reverse(all)
	return all
}

// all yields the bindings of c and its ancestors, newest first, shadowed or not.
func (c *Container) all() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for at := c; at != nil; at = at.parent {
			for e := at.last.Load(); e != nil; e = e.prev {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// byName returns the nearest binding of a name, or nil.
func (c *Container) byName(key uint64, name string) *entry {
	for ; c != nil; c = c.parent {
		if e := c.names.find(key, name); e != nil {
			return e
		}
	}
	return nil
}

// byType returns the nearest by-type binding of the type with this key, or nil.
func (c *Container) byType(key uint64) *entry {
	for ; c != nil; c = c.parent {
		if e := c.types.find(key, ""); e != nil {
			return e
		}
	}
	return nil
}

// assignable returns the by-type bindings in force whose values fit t, oldest first.
func (c *Container) assignable(t reflect.Type) []*entry {
	var found []*entry
	for e := range c.all() {
		if e.name == "" && e.typ != nil && e.fits(t) && c.byType(e.key) == e {
			found = append(found, e)
		}
	}
	slices.Reverse(found)
	return found
}

// answersAnyName reports whether ProvideEach was called for the type with this
// key. What shadows such a binding then stands in for it under every name.
func (c *Container) answersAnyName(key uint64) bool {
	for e := c.byType(key); e != nil; e = e.owner.parent.byType(key) {
		if e.perName() {
			return true
		}
	}
	return false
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
