package mrtest

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice/sluice/mapreduce"
)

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

// tolerances gives the rounding of each record of the first run. Its terms are the
// values of its key, or all values if the job may carry sums from key to key.
func (d *driver[K, V, K2, V2]) tolerances(first []mapreduce.Pair[K2, V2]) func(mapreduce.Pair[K2, V2]) cmp.Options {
	var all []V
	origins := map[string]*string{}
	if d.wire != nil {
		all = slices.Concat(slices.Collect(maps.Values(d.wire.sent))...)
		for i := 0; i < len(first) && d.Job.Reducers == 0 && d.wire.PartitionBy == nil; i++ {
			origins[fmt.Sprint(first[i])] = d.wire.origins[i]
		}
	}
	known := map[*string]cmp.Options{nil: rounding(all)}
	return func(record mapreduce.Pair[K2, V2]) cmp.Options {
		key := origins[fmt.Sprint(record)]
		if known[key] == nil {
			known[key] = rounding(d.wire.sent[*key])
		}
		return known[key]
	}
}

// rounding equates floats that differ as sums taken in another order do. Where
// terms cancel, the error is relative to the terms, not to the sum.
func rounding[V any](terms []V) cmp.Options {
	var margin, relative float64
	cmp.Equal(terms, slices.Clone(terms), everyField, cmp.FilterPath(isFloat, cmp.Comparer(func(x, _ any) bool {
		if size := math.Abs(reflect.ValueOf(x).Float()); size <= math.MaxFloat64 {
			margin, relative = max(margin, size*precision(x)/10), max(relative, precision(x))
		}
		return true
	})))
	near := func(x, y, relative, margin float64) bool {
		return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= max(margin, relative*min(math.Abs(x), math.Abs(y)))
	}
	return cmp.Options{
		everyField,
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
