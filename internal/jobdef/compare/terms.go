package compare

import (
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Terms holds the values that a record was computed from. They bound its rounding
// error: where terms cancel, that is relative to them, not to their sum. The zero
// value, and nil, allow only an error that is relative to the result.
type Terms struct {
	Values []any
	// Copies is how many times each value was added up, if more than once.
	Copies int

	once   sync.Once
	fields map[string]*column // the floats, by their path in a value
	texts  map[string]bool
}

// column is the values of one float field.
type column struct {
	kind   reflect.Kind
	values []float64
}

// precision is the relative error that a sum of floats may gather.
func precision(kind reflect.Kind) float64 {
	if kind == reflect.Float32 {
		return 1e-5
	}
	return 1e-11
}

// margin is the absolute error of a sum in which the column's values cancel.
func (c *column) margin() float64 {
	low, high := slices.Min(c.values), slices.Max(c.values)
	size := max(-low, high)
	// Large values that lie close together are times. It is their differences that
	// are added up, and each is only as exact as the last few bits of a time.
	if size > 1e8 && high-low < size/2 && c.kind == reflect.Float64 {
		return max((high-low)*precision(c.kind)/10, size*0x1p-48)
	}
	return size * precision(c.kind) / 10
}

func (t *Terms) index() {
	t.once.Do(func() {
		t.fields, t.texts = map[string]*column{}, map[string]bool{}
		for _, v := range t.Values {
			t.walk(reflect.ValueOf(v), "", 0)
		}
	})
}

func (t *Terms) walk(v reflect.Value, path string, depth int) {
	if depth++; depth > maxDepth {
		return
	}
	switch v.Kind() {
	case reflect.Float32, reflect.Float64:
		if math.Abs(v.Float()) <= math.MaxFloat64 {
			if t.fields[path] == nil {
				t.fields[path] = &column{kind: v.Kind()}
			}
			t.fields[path].values = append(t.fields[path].values, v.Float())
		}
	case reflect.String:
		t.texts[v.String()] = true
	case reflect.Pointer, reflect.Interface:
		t.walk(v.Elem(), path, depth)
	case reflect.Struct:
		for i := range v.NumField() {
			t.walk(v.Field(i), path+"."+strconv.Itoa(i), depth)
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, element := range v.Seq2() {
			t.walk(element, path, depth)
		}
	default:
	}
}

// near reports whether x and y may be one sum, taken in two orders. They may differ
// by slack too, if the terms hold floats.
func (t *Terms) near(x, y float64, kind reflect.Kind, slack float64) bool {
	if x == y || math.IsNaN(x) && math.IsNaN(y) {
		return true
	}
	relative, margin, scale := precision(kind), 0.0, 1.0
	if t != nil {
		t.index()
		scale = max(1, float64(t.Copies))
		own := -1.0
		for _, c := range t.fields {
			relative, margin = max(relative, precision(c.kind)), max(margin, c.margin(), slack)
			if slices.Contains(c.values, x) && slices.Contains(c.values, y) {
				own = max(own, c.margin(), slack)
			}
		}
		// Two values of one field were chosen, not added up with any other.
		if own >= 0 {
			margin = own
		}
	}
	return math.Abs(x-y) <= max(margin, relative*min(math.Abs(x), math.Abs(y)))*scale
}

var number = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?`) })

// nearText compares two different texts that may hold printed sums.
func (t *Terms) nearText(a, b string) bool {
	if t != nil {
		if t.index(); t.texts[a] && t.texts[b] {
			return false // they were copied, not computed
		}
	}
	if !slices.Equal(number().Split(a, -1), number().Split(b, -1)) {
		return false
	}
	xs, ys := number().FindAllString(a, -1), number().FindAllString(b, -1)
	alone := len(xs) == 1 && xs[0] == a
	return slices.EqualFunc(xs, ys, func(x, y string) bool { return x == y || t.nearNumber(x, y, alone) })
}

func (t *Terms) nearNumber(x, y string, alone bool) bool {
	// Whole numbers may be identifiers, and short ones amid other text may be versions.
	const long = 10
	if !strings.Contains(x+y, ".") || !alone && max(len(x), len(y)) < long {
		return false
	}
	fx, errX := strconv.ParseFloat(x, 64)
	fy, errY := strconv.ParseFloat(y, 64)
	if errX != nil || errY != nil || fx == fy && strings.TrimPrefix(x, "-") != strings.TrimPrefix(y, "-") {
		return false // 3.1 and 3.10: one program does not print one number in two ways
	}
	// A sum that was printed may also differ in its last decimal.
	return t.near(fx, fy, reflect.Float64, 1.01*min(lastDecimal(x), lastDecimal(y)))
}

// lastDecimal is the unit of a number's last digit, if it has two or more decimals.
func lastDecimal(number string) float64 {
	if _, decimals, _ := strings.Cut(number, "."); len(decimals) >= 2 && !strings.ContainsAny(decimals, "eE") {
		return math.Pow10(-len(decimals))
	}
	return 0
}
