package di

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// An entry is a binding in one container. It does not change once added.
type entry struct {
	owner   *Container
	name    string       // "" if bound by type
	typ     reflect.Type // nil if a mistake left it unknown
	key     any          // what it is found by: see nameKey, or else typ
	caller  [1]uintptr
	origin  string // stands for caller, if set
	mistake string

	value  reflect.Value // what was bound, or the constructor; invalid for an untyped nil
	params []*field      // what a constructor's parameters ask for
	fills  *shape        // of the tagged struct that the pointer or the result leads to
	take   lender        // set if a bound pointer is filled
	loose  []loose       // tagged structs, in the value or a parameter, that are not filled

	built, each, wraps, asIs bool // built: the value has to be made or filled
}

func nameKey(name string) any { return strings.ToLower(strings.ToUpper(name)) }

// A BindOption changes how one binding behaves.
type BindOption struct{ asIs bool }

// AsIs says that the value is finished, as a test's fake often is: its tagged
// fields are left alone, and what they ask for need not be bound.
func AsIs() BindOption { return BindOption{asIs: true} }

// Bind binds v to the type T. Name T to bind an interface: Bind[Clock](c, v).
// If v points to a struct with tagged fields, they are filled when v is first needed.
func Bind[T any](c *Container, v T, opts ...BindOption) {
	e := hold(reflect.ValueOf(&v).Elem(), opts)
	runtime.Callers(2, e.caller[:]) // not in a helper, since each frame costs as much as the rest
	c.add(e)
}

// BindName binds v to a name, which matches in any letter case. The binding is
// never found by type. If T is any, v is judged by its dynamic type.
func BindName[T any](c *Container, name string, v T, opts ...BindOption) {
	value := reflect.ValueOf(&v).Elem()
	if value.Type() == anyType {
		value = value.Elem()
	}
	e := hold(value, opts)
	runtime.Callers(2, e.caller[:])
	c.add(e.named(name))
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
	c.add(provide(constructor, opts))
}

// ProvideName is like [Provide], but binds the result to a name.
func ProvideName(c *Container, name string, constructor any, opts ...BindOption) {
	c.add(provide(constructor, opts).named(name))
}

// ProvideEach binds the type T to one value per name: the name in a field's tag,
// or else the field's own, as spelt. It calls f at most once for each, and treats
// the result as [Provide] would. A binding of the name itself comes first.
func ProvideEach[T any](c *Container, f func(name string) T) {
	e := provide(f, nil)
	e.typ, e.each, e.params, e.mistake = reflect.TypeFor[T](), true, nil, ""
	if f == nil {
		e.mistake = "the function is nil"
	}
	c.add(e)
}

var anyType = reflect.TypeFor[any]()

func hold(v reflect.Value, opts []BindOption) *entry {
	e := &entry{typ: anyType, value: v, asIs: slices.Contains(opts, AsIs())}
	if v.IsValid() {
		e.typ = v.Type()
	}
	if v = concrete(v); e.asIs || !v.IsValid() || shapeOf(v.Type()).leads == nowhere {
		return e
	}
	if s := taggedShape(v.Type()); s != nil && identifies(v) {
		e.fills, e.take, e.built = s, newLender(s, v), true
	}
	e.loose = findLoose(v, e.fills != nil, nil)
	return e
}

// provide must be called by the exported function itself, whose caller it records.
func provide(fn any, opts []BindOption) *entry {
	e := &entry{value: reflect.ValueOf(fn), built: true, asIs: slices.Contains(opts, AsIs())}
	runtime.Callers(3, e.caller[:])
	if e.typ, e.mistake = resultOf(fn); e.mistake != "" {
		return e
	}
	for _, s := range shapeOf(e.value.Type()).params {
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
	cleanup := n == 2 && slices.ContainsFunc(closeTypes[:2], t.Out(1).ConvertibleTo)
	if n != 1 && !cleanup {
		return result, fmt.Sprintf("%s, not a %v", want, t)
	} else if v.IsNil() {
		return result, "the constructor is nil"
	}
	return result, ""
}

func (e *entry) named(name string) *entry {
	if name == "" {
		e.mistake = "the name is empty; to bind by type, use Bind or Provide"
	} else if strings.Contains(name, ",") {
		e.mistake = "no tag can ask for a name with a comma in it"
	}
	e.name = name
	return e
}

// asksForItself reports whether e wraps. A pointer to a struct may refer to itself,
// so fields count only when it stands behind an interface.
func (e *entry) asksForItself() bool {
	itself := func(f *field) bool { return f.nameKey == e.key || f.typ == e.key && !f.tagNamed }
	return slices.ContainsFunc(e.params, itself) ||
		e.fills != nil && e.typ.Kind() == reflect.Interface && slices.ContainsFunc(e.fills.fields, itself)
}

func (e *entry) untypedNil() bool { return e.typ == anyType && !e.value.IsValid() }

// fits reports whether e's value can be assigned to a t.
func (e *entry) fits(t reflect.Type) bool {
	return e.typ != nil && e.typ.AssignableTo(t) || e.untypedNil() && slices.Contains(nilKinds, t.Kind())
}

var nilKinds = []reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map, reflect.Chan, reflect.Func}
