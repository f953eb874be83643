package di

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// An entry is a binding in one container. It does not change once added.
type entry struct {
	name    string       // "" if bound by type
	typ     reflect.Type // nil if a mistake left it unknown
	key     key
	caller  uintptr
	origin  string // stands for caller, if set
	mistake string

	value   reflect.Value // what was bound; invalid for a constructor or an untyped nil
	pointer any           // the pointer that value is or holds
	object  *object       // set if that pointer is filled
	loose   []loose       // tagged structs in value that are not filled

	constructor *constructor
	each        func(name string) reflect.Value
	fills       *shape // of the tagged struct that the result or the pointer leads to
	wraps, asIs bool

	owner   *Container
	earlier *entry // what had this key in owner before
	first   *entry // the oldest binding of object's pointer: however often bound, it is one value
}

// A BindOption changes how one binding behaves.
type BindOption struct{ asIs bool }

// AsIs says that the value is finished, as a test's fake often is: its tagged
// fields are left alone, and what they ask for need not be bound.
func AsIs() BindOption { return BindOption{asIs: true} }

// Bind binds v to the type T. Name T to bind an interface: Bind[Clock](c, v).
// If v points to a struct with tagged fields, they are filled when v is first needed.
func Bind[T any](c *Container, v T, opts ...BindOption) {
	c.add(newEntry(opts).hold(reflect.ValueOf(&v).Elem()).byType())
}

// BindName binds v to a name, which matches in any letter case. The binding is
// never found by type. If T is any, v is judged by its dynamic type.
func BindName[T any](c *Container, name string, v T, opts ...BindOption) {
	value := reflect.ValueOf(&v).Elem()
	if value.Type() == anyType {
		value = value.Elem()
	}
	c.add(newEntry(opts).hold(value).byName(name))
}

// Provide binds a constructor to the type of its result. A constructor is a
// func(deps...) T, and may also return a cleanup function, an error, or both in
// that order. It is called when its value is first needed, and only once, even if
// it fails or panics. [Container.Close] closes the value, or calls the cleanup.
//
// Parameters are found by type, and a variadic one is an optional slice. To ask by
// name, take a struct with tagged fields. A constructor is only ever handed
// finished values, so a cycle through a parameter is a fault.
func Provide(c *Container, constructor any, opts ...BindOption) {
	c.add(newEntry(opts).provide(constructor).byType())
}

// ProvideName is like [Provide], but binds the result to a name.
func ProvideName(c *Container, name string, constructor any, opts ...BindOption) {
	c.add(newEntry(opts).provide(constructor).byName(name))
}

// ProvideEach binds the type T to one value per name: the name in a field's tag,
// or else the field's own, as spelt. It calls f at most once for each, and treats
// the result as [Provide] would. A binding of the name itself comes first.
func ProvideEach[T any](c *Container, f func(name string) T) {
	e := newEntry(nil)
	e.typ, e.fills = reflect.TypeFor[T](), taggedShape(reflect.TypeFor[T]())
	e.each = func(name string) reflect.Value { return reflect.ValueOf(new(f(name))).Elem() }
	if f == nil {
		e.mistake = "the function is nil"
	}
	c.add(e.byType())
}

var anyType = reflect.TypeFor[any]()

// newEntry must be called by the exported function itself, whose caller it records.
func newEntry(opts []BindOption) *entry {
	var pc [1]uintptr
	runtime.Callers(3, pc[:])
	return &entry{caller: pc[0], asIs: slices.Contains(opts, AsIs())}
}

func (e *entry) hold(v reflect.Value) *entry {
	if e.typ = anyType; !v.IsValid() {
		return e
	}
	if e.typ, e.value, e.pointer = v.Type(), v, pointerIn(v); e.asIs {
		return e
	}
	if e.pointer != nil {
		if e.fills = taggedShape(reflect.TypeOf(e.pointer)); e.fills != nil {
			e.object = new(object)
		}
	}
	e.loose = findLoose(v, e.fills != nil, nil)
	return e
}

func (e *entry) provide(fn any) *entry {
	e.constructor, e.typ, e.mistake = newConstructor(fn)
	if e.mistake == "" && !e.asIs {
		e.fills = taggedShape(e.typ)
	}
	return e
}

func (e *entry) byType() *entry {
	e.key = key{typ: e.typ}
	e.wraps = e.asks(func(f *field) bool { return f.typ == e.typ && !f.tagNamed })
	return e
}

func (e *entry) byName(name string) *entry {
	if name == "" {
		e.mistake = "the name is empty; to bind by type, use Bind or Provide"
	} else if strings.Contains(name, ",") {
		e.mistake = "no tag can ask for a name with a comma in it"
	}
	e.name, e.key = name, nameKey(name)
	e.wraps = e.asks(func(f *field) bool { return f.nameKey == e.key })
	return e
}

// asks reports whether e needs a field that is itself. A pointer to a struct may
// refer to itself, so fields count only when it stands behind an interface.
func (e *entry) asks(itself func(*field) bool) bool {
	has := func(s *shape) bool { return slices.ContainsFunc(s.fields, itself) }
	return e.constructor != nil && slices.ContainsFunc(e.constructor.params, has) ||
		e.fills != nil && e.typ.Kind() == reflect.Interface && has(e.fills)
}

// hidden returns the binding that e overrides or wraps, or nil.
func (e *entry) hidden() *entry { return cmp.Or(e.earlier, e.owner.parent.find(e.key)) }

func (e *entry) untypedNil() bool {
	return e.typ == anyType && !e.value.IsValid() && e.constructor == nil && e.each == nil
}

// fits reports whether e's value can be assigned to a t.
func (e *entry) fits(t reflect.Type) bool {
	return e.typ != nil && e.typ.AssignableTo(t) || e.untypedNil() && canBeNil(t)
}

// A constructor is a function, with the shape of each of its parameters.
type constructor struct {
	fn      reflect.Value
	params  []*shape
	cleanup bool // its second result is one
}

func newConstructor(fn any) (c *constructor, result reflect.Type, mistake string) {
	const want = "a constructor is a func(...) T, which may also return a cleanup func() and then an error"
	if c = (&constructor{fn: reflect.ValueOf(fn)}); c.fn.Kind() != reflect.Func {
		return nil, nil, fmt.Sprintf("%s, not %T; to bind a value, use Bind or BindName", want, fn)
	}
	t := c.fn.Type()
	outs := slices.Collect(t.Outs())
	if n := len(outs); n > 0 && outs[n-1] == reflect.TypeFor[error]() {
		outs = outs[:n-1]
	}
	c.cleanup = len(outs) == 2 && (outs[1].ConvertibleTo(reflect.TypeFor[func()]()) || outs[1].ConvertibleTo(reflect.TypeFor[func() error]()))
	if len(outs) > 0 {
		result = outs[0]
	}
	switch {
	case len(outs) != 1 && !c.cleanup:
		return nil, result, fmt.Sprintf("%s, not a %v", want, t)
	case c.fn.IsNil():
		return nil, result, "the constructor is nil"
	}
	c.params = paramShapes.get(t, newParams)
	return c, result, ""
}
