package compare

import "reflect"

// Rounded reports whether two values differ only as sums of terms do that are taken
// in another order, be they floats or printed. Nil and empty are the same.
func Rounded(a, b any, terms *Terms) bool { return comparer{terms, true}.values(a, b) }

// RoundedFloats is [Rounded], but text must be identical.
func RoundedFloats(a, b any, terms *Terms) bool { return comparer{terms, false}.values(a, b) }

type comparer struct {
	terms *Terms
	text  bool
}

// maxDepth ends the walk of a cyclic value.
const maxDepth = 1000

func (c comparer) values(a, b any) bool {
	return c.equal(reflect.ValueOf(&a).Elem(), reflect.ValueOf(&b).Elem(), 0)
}

// equal takes addressable values of one type.
func (c comparer) equal(a, b reflect.Value, depth int) bool {
	if depth++; depth > maxDepth {
		return reflect.DeepEqual(a.Interface(), b.Interface())
	}
	if kind := a.Kind(); (kind == reflect.Pointer || kind == reflect.Interface) && (a.IsNil() || b.IsNil()) {
		return a.IsNil() == b.IsNil()
	}
	if equal, ok := ownEqual(a, b); ok {
		return equal
	}
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		return c.terms.near(a.Float(), b.Float(), a.Kind(), 0)
	case reflect.String:
		return a.String() == b.String() || c.text && c.terms.nearText(a.String(), b.String())
	case reflect.Pointer:
		return a.Pointer() == b.Pointer() || c.equal(a.Elem(), b.Elem(), depth)
	case reflect.Interface:
		return a.Elem().Type() == b.Elem().Type() && c.equal(addressable(a.Elem()), addressable(b.Elem()), depth)
	case reflect.Struct:
		for i := range a.NumField() {
			if !c.equal(field(a, i), field(b, i), depth) {
				return false
			}
		}
		return true
	case reflect.Slice, reflect.Array:
		for i := range min(a.Len(), b.Len()) {
			if !c.equal(a.Index(i), b.Index(i), depth) {
				return false
			}
		}
		return a.Len() == b.Len()
	case reflect.Map:
		for key, x := range a.Seq2() {
			if y := b.MapIndex(key); !y.IsValid() || !c.equal(addressable(x), addressable(y), depth) {
				return false
			}
		}
		return a.Len() == b.Len()
	case reflect.Func:
		return a.Pointer() == b.Pointer()
	default:
		return a.Equal(b)
	}
}

// ownEqual uses a method Equal(T) bool, such as that of time.Time.
func ownEqual(a, b reflect.Value) (equal, ok bool) {
	method := a.MethodByName("Equal")
	if !method.IsValid() {
		return false, false
	}
	if t := method.Type(); t.NumIn() != 1 || t.NumOut() != 1 || !b.Type().AssignableTo(t.In(0)) || t.Out(0).Kind() != reflect.Bool {
		return false, false
	}
	return method.Call([]reflect.Value{b})[0].Bool(), true
}

func addressable(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

// field gives a field of an addressable struct, as if it were exported.
func field(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}
