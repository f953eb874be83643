package di

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
)

// An entry is a binding in one container. It does not change once added.
type entry struct {
	key    uint64
	below  [4]atomic.Pointer[entry] // see index
	name   string                   // "" if bound by type
	typ    reflect.Type             // nil if a mistake left it unknown
	value  addr                     // of a variable of typ; nil for a constructor or an untyped nil
	recipe *recipe                  // nil if value is ready as it is
	note   *note                    // nil for most
	owner  *Container
	prev   *entry
	site   site
}

// A note holds what few entries have.
type note struct {
	adopted Binding
	mistake string
	first   *entry // what had bound the same name or type already
}

// A recipe says how to come by a value that takes work. Exactly one of sig,
// each and object is set.
type recipe struct {
	fn     reflect.Value
	sig    *signature
	each   func(name string) addr
	object *object
	fills  *shape // of the struct that the value points to, if it has tags

	same *entry   // an earlier binding of the same pointer, whose value this shares
	inst instance // the value in the entry's own container
}

// Bind binds v to the type T. Name T to bind an interface: Bind[Clock](c, v).
// If v points to a struct with tagged fields, they are filled when v is first needed.
//
//go:noinline
func Bind[T any](c *Container, v T) {
	c.addValue(newValue(v), callSite())
}

// BindName binds v to a name, which matches in any letter case. The binding is
// never found by type. If T is any, v is judged by its dynamic type.
//
//go:noinline
func BindName[T any](c *Container, name string, v T) {
	e := newValue(v)
	if e.typ == anyType {
		e.unwrap()
	}
	c.addValue(e.named(name), callSite())
}

// Provide binds a constructor to the type of its result. A constructor is a
// func(deps...) T or a func(deps...) (T, error). It is called when its value is
// first needed, and only once, even if it fails or panics.
//
// Parameters are found by type, and a variadic one is an optional slice. A
// parameter that is a struct with inject tags is filled like any target.
//
//go:noinline
func Provide(c *Container, constructor any) {
	c.add(newConstructor(constructor, callSite()))
}

// ProvideName is like [Provide], but binds the result to a name.
//
//go:noinline
func ProvideName(c *Container, name string, constructor any) {
	c.add(newConstructor(constructor, callSite()).named(name))
}

// ProvideEach binds the type T to one value per name: the name in a field's tag,
// or else the field's own, as spelt. It calls f at most once for each, and treats
// the result as [Provide] would. A binding of the name itself comes first. [Get]
// and a constructor's plain parameter have no name, so they cannot ask for a T.
//
//go:noinline
func ProvideEach[T any](c *Container, f func(name string) T) {
	e := &entry{typ: reflect.TypeFor[T](), site: callSite()}
	e.recipe = &recipe{fills: taggedShape(e.typ), each: func(name string) addr { return addr(new(f(name))) }}
	if f == nil {
		e.annotate().mistake = "the function is nil"
	}
	c.add(e)
}

var anyType = reflect.TypeFor[any]()

func newValue[T any](v T) *entry {
	// One allocation holds both.
	box := &struct {
		entry
		v T
	}{v: v}
	box.typ, box.value = reflect.TypeFor[T](), addr(&box.v)
	return &box.entry
}

// unwrap turns a binding of an any into a binding of what it holds.
func (e *entry) unwrap() {
	v := *(*any)(e.value)
	if v == nil {
		e.value = nil
		return
	}
	e.typ = reflect.TypeOf(v)
	e.value = newVariable(e.typ, reflect.ValueOf(v))
}

func newConstructor(constructor any, at site) *entry {
	e := &entry{site: at}
	fn := reflect.ValueOf(constructor)
	if fn.Kind() != reflect.Func {
		e.annotate().mistake = fmt.Sprintf("%s, not %T; to bind a value, use Bind or BindName", wantConstructor, constructor)
		return e
	}
	sig := signatures.get(fn.Type(), newSignature)
	e.typ = sig.result
	switch {
	case sig.mistake != "":
		e.annotate().mistake = sig.mistake
	case fn.IsNil():
		e.annotate().mistake = "the constructor is nil"
	default:
		e.recipe = &recipe{fn: fn, sig: sig, fills: taggedShape(e.typ)}
	}
	return e
}

func (e *entry) named(name string) *entry {
	e.name = name
	switch {
	case name == "":
		e.annotate().mistake = "the name is empty; to bind by type, use Bind or Provide"
	case strings.Contains(name, ","):
		e.annotate().mistake = "no tag can ask for a name with a comma in it"
	}
	return e
}

func (c *Container) addValue(e *entry, at site) {
	e.site = at
	if p := e.pointer(); p.IsValid() {
		if s := taggedShape(p.Type()); s != nil {
			e.recipe = &recipe{fills: s, object: &object{ptr: p}}
			e.recipe.same = c.firstBinding(p)
		}
	} else if e.unfilled() {
		e.annotate().mistake = "its tagged fields are zero, and only those behind a pointer are filled: bind its address"
	}
	c.add(e)
}

// unfilled reports whether e is a struct that needs injection, with no tagged field set.
func (e *entry) unfilled() bool {
	if e.typ.Kind() != reflect.Struct {
		return false
	}
	own := shapeOf(e.typ).own
	return slices.ContainsFunc(own, func(f field) bool { return !f.optional }) &&
		!slices.ContainsFunc(own, func(f field) bool { return !variable(f.typ, offset(e.value, f.offset)).IsZero() })
}

// pointer returns the non-nil pointer that e binds as a value, if it does.
func (e *entry) pointer() reflect.Value {
	if e.value == nil {
		return reflect.Value{}
	}
	if k := e.typ.Kind(); k != reflect.Pointer && k != reflect.Interface {
		return reflect.Value{}
	}
	return pointerIn(variable(e.typ, e.value))
}

// pointerIn returns the non-nil pointer that v is or holds, or the zero Value.
func pointerIn(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return reflect.Value{}
	}
	return v
}

// firstBinding returns the oldest binding of p, a pointer to a tagged struct, or nil.
// However often it is bound, it is one value: filled once, and copied once for a child.
func (c *Container) firstBinding(p reflect.Value) (first *entry) {
	for e := range c.all() {
		if r := e.recipe; r != nil && r.object != nil && !e.blank() && !e.faulty() && identical(r.object.ptr, p) {
			first = e
		}
	}
	return first
}

// identical reports whether two results of pointerIn point to one variable.
// Addresses say nothing about variables of no size.
func identical(p, q reflect.Value) bool {
	return p.IsValid() && q.IsValid() && p.UnsafePointer() == q.UnsafePointer() &&
		p.Type() == q.Type() && p.Type().Elem().Size() > 0
}

func (e *entry) annotate() *note {
	if e.note == nil {
		e.note = new(note)
	}
	return e.note
}

func (e *entry) faulty() bool {
	return e.note != nil && (e.note.mistake != "" || e.note.first != nil)
}

func (e *entry) blank() bool { return e.note != nil && e.note.adopted.blank }

func (e *entry) perName() bool { return e.recipe != nil && e.recipe.each != nil }

func (e *entry) untypedNil() bool { return e.value == nil && e.recipe == nil }

// fits reports whether e's value can be assigned to a t.
func (e *entry) fits(t reflect.Type) bool {
	if e.typ == anyType && e.untypedNil() {
		l := layoutOf(t)
		return l == likePointer || l == likeInterface || l == likeSlice
	}
	return e.typ == t || e.typ.AssignableTo(t)
}
