package di

import (
	"fmt"
	"reflect"
	"strings"
)

// A Binding describes one binding call, for code that lays out containers on
// behalf of others. Bindings compare equal when they are the same binding, in
// whichever containers have adopted it.
type Binding struct {
	Name   string       // "" when bound by type
	Type   reflect.Type // nil if a mistake left it unknown
	Origin string       // file:line of the call, unless changed by At

	ref   *entry
	blank bool
}

// Bindings returns c's own bindings, mistaken ones too, in the order made.
func (c *Container) Bindings() []Binding {
	own := c.own()
	all := make([]Binding, len(own))
	for i, e := range own {
		all[i] = e.binding()
	}
	return all
}

func (e *entry) binding() Binding {
	if e.note != nil && e.note.adopted.ref != nil {
		return e.note.adopted
	}
	return Binding{Name: e.name, Type: e.typ, Origin: e.site.String(), ref: e}
}

// Adopt binds in c what b binds, keeping b's origin and any mistake of its call.
// A constructor is called afresh for c. A bound struct with tagged fields is
// filled in place by the first container to need it, and copied for the others.
//
//go:noinline
func (c *Container) Adopt(b Binding) {
	from := b.ref
	if from == nil {
		c.add(&entry{site: callSite(), note: &note{mistake: "Adopt needs a Binding from Bindings or Explain"}})
		return
	}
	b.Name, b.Type = from.name, from.typ
	e := &entry{name: from.name, typ: from.typ, value: from.value, note: &note{adopted: b}}
	if from.note != nil {
		e.note.mistake, e.note.first = from.note.mistake, from.note.first
	}
	if r := from.recipe; r != nil {
		if r.same != nil {
			r = r.same.recipe
		}
		e.recipe = &recipe{fn: r.fn, sig: r.sig, each: r.each, object: r.object, fills: r.fills}
		if r.object != nil {
			e.recipe.same = c.firstBinding(r.object.ptr)
		}
	}
	c.add(e)
}

// Blank returns a binding of the same name, type and origin that constructs
// nothing and sets what it fills to zero.
func (b Binding) Blank() Binding {
	b.blank = true
	return b
}

// At returns b with another origin, which may be any text.
func (b Binding) At(origin string) Binding {
	b.Origin = origin
	return b
}

// Target returns the pointer that b binds if injection writes through it, as it
// does for a struct with tagged fields, and otherwise nil.
func (b Binding) Target() any {
	if b.ref == nil || b.ref.recipe == nil || b.ref.recipe.object == nil {
		return nil
	}
	return b.ref.recipe.object.ptr.Interface()
}

// Shadows reports whether b and other bind the same name, in any letter case,
// or are both by-type bindings of the same type.
func (b Binding) Shadows(other Binding) bool {
	if b.Name != "" || other.Name != "" {
		return strings.EqualFold(b.Name, other.Name)
	}
	return b.Type != nil && b.Type == other.Type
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
