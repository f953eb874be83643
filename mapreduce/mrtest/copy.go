package mrtest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/internal/codec"
)

// copier returns a function that makes *v share nothing with its original, as
// far as the codec can carry T whole.
func copier[T any]() func(v *T) {
	c, err := codec.New[T](codec.Value)
	if err != nil {
		return func(v *T) { unshare(reflect.ValueOf(v).Elem(), maxDepth) }
	}
	if c.Raw() || c.IsString() {
		return func(*T) {}
	}
	var buf []byte
	var duplicate T
	return func(v *T) {
		buf = c.Pack(buf[:0], v)
		if c.Unpack(buf, &duplicate); loss(v, &duplicate) == nil {
			*v = duplicate
		}
	}
}

const maxDepth = 100

// unshare copies the maps and slices in v, for types that the codec refuses, such
// as those that hold an any.
func unshare(v reflect.Value, depth int) {
	if !v.CanSet() || v.IsZero() || depth == 0 {
		return
	}
	copyOf := func(v reflect.Value) reflect.Value {
		c := reflect.New(v.Type()).Elem()
		c.Set(v)
		unshare(c, depth-1)
		return c
	}
	switch v.Kind() {
	case reflect.Interface:
		v.Set(copyOf(v.Elem()))
	case reflect.Struct:
		for _, field := range v.Fields() {
			unshare(field, depth-1)
		}
	case reflect.Slice:
		c := reflect.MakeSlice(v.Type(), 0, v.Len())
		for _, element := range v.Seq2() {
			c = reflect.Append(c, copyOf(element))
		}
		v.Set(c)
	case reflect.Map:
		c := reflect.MakeMap(v.Type())
		for key, element := range v.Seq2() {
			c.SetMapIndex(key, copyOf(element))
		}
		v.Set(c)
	default:
	}
}

// loss reports a field that was set in sent and is not in back.
func loss[T any](sent, back *T) error {
	if reflect.DeepEqual(sent, back) {
		return nil
	}
	var r lossReporter
	if cmp.Equal(sent, back, everyField, cmp.Reporter(&r)); r.lost == "" {
		return nil
	}
	return disagreement(fmt.Sprintf("the field %s is lost on the wire, so the reducer would get it empty: "+
		"make the type's marshal methods carry it, or remove them", r.lost))
}

type lossReporter struct {
	path cmp.Path
	lost string
}

func (r *lossReporter) PushStep(step cmp.PathStep) { r.path = append(r.path, step) }
func (r *lossReporter) PopStep()                   { r.path = r.path[:len(r.path)-1] }

func (r *lossReporter) Report(result cmp.Result) {
	sent, back := r.path.Last().Values()
	if result.Equal() || r.lost != "" || !sent.IsValid() || sent.IsZero() || back.IsValid() && !back.IsZero() {
		return
	}
	for i, step := range r.path {
		if field, ok := step.(cmp.StructField); ok {
			owner := r.path[i-1].Type()
			// What the standard library hides in its own types is its business.
			if root, _, _ := strings.Cut(owner.PkgPath(), "/"); slices.Contains([]string{"math", "net", "time", "regexp"}, root) {
				r.lost = ""
				return
			}
			r.lost = owner.String() + "." + field.Name()
		}
	}
}
