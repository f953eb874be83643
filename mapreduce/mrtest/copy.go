package mrtest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/internal/jobdef/compare"
	"github.com/sluice/sluice/internal/jobdef/output"
)

var everyField = cmp.Exporter(func(reflect.Type) bool { return true })

// detached points to a copy of a record that shares nothing with the original, as
// far as the codec can carry it whole.
func detached(c output.Captured) any {
	if c.Decoded == nil {
		unshare(reflect.ValueOf(c.Original).Elem(), maxDepth)
	} else if loss(c.Original, c.Decoded) == nil {
		return c.Decoded
	}
	return c.Original
}

func recordOf(c output.Captured) compare.Record {
	r := compare.Record{Value: detached(c), ID: c.Packed}
	if r.Value != c.Decoded {
		r.ID = fmt.Sprintf("%#v", r.Value)
	}
	return r
}

// valuesOf gives records their type back.
func valuesOf[T any](records []compare.Record) (values []T) {
	for _, r := range records {
		values = append(values, *r.Value.(*T))
	}
	return values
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
func loss(sent, back any) error {
	if reflect.DeepEqual(sent, back) {
		return nil
	}
	var r lossReporter
	if cmp.Equal(sent, back, everyField, cmp.Reporter(&r)); r.lost == "" {
		return nil
	}
	return mistake(fmt.Sprintf("the field %s is lost on the wire, so the reducer would get it empty: "+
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

// valueOfPair takes a pointer to a mapreduce.Pair.
func valueOfPair(pair any) any { return reflect.ValueOf(pair).Elem().Field(1).Interface() }
