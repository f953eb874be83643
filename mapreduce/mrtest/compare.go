package mrtest

import (
	"reflect"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/mapreduce"
)

var everyField = cmp.Exporter(func(reflect.Type) bool { return true })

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

// unmatched gives the records of the first run, a, and of b that the other lacks.
func (d *driver[K, V, K2, V2]) unmatched(a, b result[K2, V2]) (onlyA, onlyB []mapreduce.Pair[K2, V2]) {
	onlyA, onlyB = withoutIdentical(a.output, b.output)
	if len(onlyA) == 0 {
		return nil, onlyB
	}
	own := append(cmp.Options{everyField}, d.compare...)
	tolerance, misses := d.tolerances(a.output), 0
	onlyA = slices.DeleteFunc(onlyA, func(x mapreduce.Pair[K2, V2]) bool {
		if misses > listed {
			return false // enough to show, and matching the rest would be quadratic
		}
		rounded := tolerance(x)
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
