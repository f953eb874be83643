package mrtest

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/mapreduce"
)

var everyField = cmp.Exporter(func(reflect.Type) bool { return true })

// copier returns a function that makes *v share nothing with its original, as
// far as the codec can carry T whole.
func copier[T any]() func(v *T) {
	c, err := codec.New[T](codec.Value)
	if err != nil || c.Raw() || c.IsString() {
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

// same reports whether two runs gave the same records, in any order.
func (d *driver[K, V, K2, V2]) same(a, b result[K2, V2]) bool {
	if len(a.output) != len(b.output) {
		return false
	}
	if reflect.DeepEqual(a.output, b.output) {
		return true
	}
	missing, _ := d.unmatched(a, b)
	return len(missing) == 0
}

// unmatched gives the records of each run that the other lacks.
func (d *driver[K, V, K2, V2]) unmatched(a, b result[K2, V2]) (onlyA, onlyB []mapreduce.Pair[K2, V2]) {
	onlyA, onlyB = withoutIdentical(a.output, b.output)
	if len(onlyA) == 0 {
		return nil, onlyB
	}
	own := append(cmp.Options{everyField}, d.compare...)
	rounded := append(cmp.Options{everyField}, d.rounding()...)
	misses := 0
	onlyA = slices.DeleteFunc(onlyA, func(x mapreduce.Pair[K2, V2]) bool {
		if misses > listed {
			return false // enough to show, and matching the rest would be quadratic
		}
		i := slices.IndexFunc(onlyB, func(y mapreduce.Pair[K2, V2]) bool {
			return cmp.Equal(x, y, rounded) || len(d.compare) > 0 && cmp.Equal(x, y, own)
		})
		if i < 0 {
			misses++
			return false
		}
		onlyB = slices.Delete(onlyB, i, i+1)
		return true
	})
	return onlyA, onlyB
}

// withoutIdentical drops the records that both have, and sorts the rest so that
// near ones meet early.
func withoutIdentical[T any](a, b []T) (onlyA, onlyB []T) {
	c, err := codec.New[T](codec.Value)
	if err != nil {
		return slices.Clone(a), slices.Clone(b)
	}
	type keyed struct {
		packed string
		rec    T
	}
	sorted := func(records []T) []keyed {
		all := make([]keyed, len(records))
		for i := range records {
			all[i] = keyed{string(c.Pack(nil, &records[i])), records[i]}
		}
		slices.SortFunc(all, func(x, y keyed) int { return strings.Compare(x.packed, y.packed) })
		return all
	}
	for x, y := sorted(a), sorted(b); len(x)+len(y) > 0; {
		switch {
		case len(y) == 0 || len(x) > 0 && x[0].packed < y[0].packed:
			onlyA, x = append(onlyA, x[0].rec), x[1:]
		case len(x) == 0 || y[0].packed < x[0].packed:
			onlyB, y = append(onlyB, y[0].rec), y[1:]
		default:
			x, y = x[1:], y[1:]
		}
	}
	return onlyA, onlyB
}

func isFloat(p cmp.Path) bool {
	kind := p.Last().Type().Kind()
	return kind == reflect.Float32 || kind == reflect.Float64
}

// precision is the relative error that a sum of floats of v's type may gather.
func precision(v any) float64 {
	if reflect.TypeOf(v).Kind() == reflect.Float32 {
		return 1e-5
	}
	return 1e-11
}

// rounding equates floats that differ as sums taken in another order do. Where
// terms cancel, the error is relative to the terms, not to the sum.
func (d *driver[K, V, K2, V2]) rounding() cmp.Options {
	var margin, relative float64
	if d.wire != nil {
		cmp.Equal(d.wire.sent, slices.Clone(d.wire.sent), everyField, cmp.FilterPath(isFloat, cmp.Comparer(func(x, _ any) bool {
			if size := math.Abs(reflect.ValueOf(x).Float()); size <= math.MaxFloat64 {
				margin, relative = max(margin, size*precision(x)/10), max(relative, precision(x))
			}
			return true
		})))
	}
	near := func(x, y, relative, margin float64) bool {
		return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= max(margin, relative*min(math.Abs(x), math.Abs(y)))
	}
	return cmp.Options{
		cmpopts.EquateEmpty(),
		cmp.FilterPath(isFloat, cmp.Comparer(func(x, y any) bool {
			return near(reflect.ValueOf(x).Float(), reflect.ValueOf(y).Float(), max(relative, precision(x)), margin)
		})),
		// A sum that was printed may also differ in its last decimal.
		cmp.Comparer(func(x, y string) bool {
			fx, errX := strconv.ParseFloat(x, 64)
			fy, errY := strconv.ParseFloat(y, 64)
			switch {
			case x == y || errX != nil || errY != nil || !strings.Contains(x+y, "."): // whole numbers may be identifiers
				return x == y
			case relative == 0: // the values hold no floats, but the reducer may make some
				return near(fx, fy, precision(fx), 0)
			}
			return near(fx, fy, relative, max(margin, 1.01*min(lastDecimal(x), lastDecimal(y))))
		}),
	}
}

// lastDecimal is the unit of a number's last digit, if it has two or more decimals.
func lastDecimal(number string) float64 {
	if _, decimals, _ := strings.Cut(number, "."); len(decimals) >= 2 && !strings.ContainsAny(decimals, "eE") {
		return math.Pow10(-len(decimals))
	}
	return 0
}
