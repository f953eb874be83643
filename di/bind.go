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
	loose   []loose       // tagged structs, in value or a parameter, that are not filled

	constructor reflect.Value
	params      []*field // what its parameters ask for
	fills       *shape   // of the tagged struct that the result or the pointer leads to
	each        bool     // the constructor takes a name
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
	if e.constructor, e.each = reflect.ValueOf(f), true; f == nil {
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
	if e.typ, e.mistake = resultOf(fn); e.mistake != "" {
		return e
	}
	e.constructor = reflect.ValueOf(fn)
	for _, s := range shapeOf(e.constructor.Type()).params {
		if e.params = append(e.params, s.fields...); s.untagged != nil {
			e.loose = append(e.loose, findLoose(reflect.New(s.typ), true, nil)...)
		}
	}
	if !e.asIs {
		e.fills = taggedShape(e.typ)
	}
	return e
}

// resultOf returns the type that fn makes, if known, and why fn is no constructor.
func resultOf(fn any) (result reflect.Type, mistake string) {
	const want = "a constructor is a func(...) T, which may also return a cleanup func() and then an error"
	v := reflect.ValueOf(fn)
	if v.Kind() != reflect.Func {
		return nil, fmt.Sprintf("%s, not %T; to bind a value, use Bind or BindName", want, fn)
	}
	t, n := v.Type(), v.Type().NumOut()
	if n > 0 && t.Out(n-1) == reflect.TypeFor[error]() {
		n--
	}
	if n > 0 {
		result = t.Out(0)
	}
	cleanup := n == 2 && (t.Out(1).ConvertibleTo(reflect.TypeFor[func()]()) || t.Out(1).ConvertibleTo(reflect.TypeFor[func() error]()))
	if n != 1 && !cleanup {
		return result, fmt.Sprintf("%s, not a %v", want, t)
	} else if v.IsNil() {
		return result, "the constructor is nil"
	}
	return result, ""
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
	return slices.ContainsFunc(e.params, itself) ||
		e.fills != nil && e.typ.Kind() == reflect.Interface && slices.ContainsFunc(e.fills.fields, itself)
}

// hidden returns the binding that e overrides or wraps, or nil.
func (e *entry) hidden() *entry { return cmp.Or(e.earlier, e.owner.parent.find(e.key)) }

// built reports whether e's value has to be made or filled.
func (e *entry) built() bool { return e.constructor.IsValid() || e.object != nil }

func (e *entry) untypedNil() bool { return e.typ == anyType && !e.value.IsValid() && !e.built() }

// fits reports whether e's value can be assigned to a t.
func (e *entry) fits(t reflect.Type) bool {
	return e.typ != nil && e.typ.AssignableTo(t) || e.untypedNil() && canBeNil(t)
}
