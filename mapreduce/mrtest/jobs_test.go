package mrtest_test

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/mapreduce"
)

type pair[K, V any] = mapreduce.Pair[K, V]

// mapFunc and reduceFunc make workers that need no struct.
type (
	mapFunc[I, K, V any]         func(I, func(K, V)) error
	reduceFunc[K, V, K2, V2 any] func(K, iter.Seq[V], func(K2, V2)) error
)

func (f mapFunc[I, K, V]) Map(rec I, emit func(K, V)) error { return f(rec, emit) }

func (f reduceFunc[K, V, K2, V2]) Reduce(key K, values iter.Seq[V], emit func(K2, V2)) error {
	return f(key, values, emit)
}

// readings maps "station value" to what as makes of the value.
func readings[V any](as func(float64) V) mapFunc[string, string, V] {
	return func(line string, emit func(string, V)) error {
		station, text, _ := strings.Cut(line, " ")
		value, err := strconv.ParseFloat(text, 64)
		emit(station, as(value))
		return mapreduce.Bad(err)
	}
}

func each[V, V2 any](f func([]V) V2) reduceFunc[string, V, string, V2] {
	return func(key string, values iter.Seq[V], emit func(string, V2)) error {
		emit(key, f(slices.Collect(values)))
		return nil
	}
}

var (
	plain  = readings(func(v float64) float64 { return v })
	first  = each(func(v []float64) float64 { return v[0] })
	sum    = each(func(v []float64) float64 { return mapreduce.Sum(slices.Values(v)) })
	mean   = each(func(v []float64) float64 { return mapreduce.Sum(slices.Values(v)) / float64(len(v)) })
	sample = []string{"a 3", "b 0.1", "a 1", "b 0.2", "a 8", "b -0.3", "c 5", "a 1", "c 7", "d 2"}
)

type partial struct{ Sum, Count float64 }

func (p partial) plus(q partial) partial { return partial{p.Sum + q.Sum, p.Count + q.Count} }

func meanOfPartials(all []partial) float64 {
	var total partial
	for _, p := range all {
		total = total.plus(p)
	}
	return total.Sum / total.Count
}

type dedup struct{ seen map[string]bool }

func (d *dedup) Setup() error { d.seen = map[string]bool{}; return nil }

func (d *dedup) Map(line string, emit func(string, float64)) error {
	if d.seen[line] {
		return nil
	}
	d.seen[line] = true
	return plain(line, emit)
}

// forgetful marshals itself, and leaves out a field.
type forgetful struct {
	Value float64
	Unit  string
}

func (f forgetful) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, f.Value, 'g', -1, 64), nil
}

func (f *forgetful) UnmarshalText(text []byte) (err error) {
	f.Value, err = strconv.ParseFloat(string(text), 64)
	return err
}

type highest struct{ best pair[string, float64] }

func (h *highest) Reduce(key string, values iter.Seq[float64], _ func(string, float64)) error {
	if total := mapreduce.Sum(values); total > h.best.Value {
		h.best = pair[string, float64]{Key: key, Value: total}
	}
	return nil
}

func (h *highest) Flush(emit func(string, float64)) error {
	emit(h.best.Key, h.best.Value)
	return nil
}

func count[V any](values []V) int { return len(values) }
