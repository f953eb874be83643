package main

import (
	"iter"
	"math"
	"slices"

	"github.com/sluice/sluice/mapreduce"
)

// total folds values into one.
func total[V any](values iter.Seq[V], fold func(a, b V) V) (sum V) {
	first := true
	for v := range values {
		if first {
			sum, first = v, false
		} else {
			sum = fold(sum, v)
		}
	}
	return sum
}

// counted is a sum, and how many numbers or rows went into it.
type counted struct {
	Sum   float64
	Count int
}

func (a counted) plus(b counted) counted { return counted{a.Sum + b.Sum, a.Count + b.Count} }
func (a counted) mean() float64          { return a.Sum / float64(a.Count) }

type sumAndMean struct {
	V1 int
	V3 counted
}

func (a sumAndMean) plus(b sumAndMean) sumAndMean { return sumAndMean{a.V1 + b.V1, a.V3.plus(b.V3)} }

type sumAndMeanOf struct{}

func (sumAndMeanOf) Reduce(id string, parts iter.Seq[sumAndMean], emit mapreduce.Emit[string, mapreduce.Pair[int, float64]]) error {
	t := total(parts, sumAndMean.plus)
	emit(id, mapreduce.Pair[int, float64]{Key: t.V1, Value: t.V3.mean()})
	return nil
}

type means struct{ V1, V2, V3 counted }

func (a means) plus(b means) means { return means{a.V1.plus(b.V1), a.V2.plus(b.V2), a.V3.plus(b.V3)} }

type meansOf struct{}

func (meansOf) Reduce(id int, parts iter.Seq[means], emit mapreduce.Emit[int, [3]float64]) error {
	t := total(parts, means.plus)
	emit(id, [3]float64{t.V1.mean(), t.V2.mean(), t.V3.mean()})
	return nil
}

type sums struct {
	V1, V2 int
	V3     float64
}

func (a sums) plus(b sums) sums { return sums{a.V1 + b.V1, a.V2 + b.V2, a.V3 + b.V3} }

type medianAndDeviation struct{}

func (medianAndDeviation) Reduce(ids id4And5, ascending iter.Seq[float64], emit mapreduce.Emit[id4And5, [2]float64]) error {
	all := slices.Collect(ascending)
	n := len(all)
	mean, squares := mapreduce.Sum(slices.Values(all))/float64(n), 0.0
	for _, v := range all {
		squares += (v - mean) * (v - mean)
	}
	emit(ids, [2]float64{(all[(n-1)/2] + all[n/2]) / 2, math.Sqrt(squares / float64(n-1))})
	return nil
}

type extremes struct{ MaxV1, MinV2 int }

func (a extremes) plus(b extremes) extremes {
	return extremes{max(a.MaxV1, b.MaxV1), min(a.MinV2, b.MinV2)}
}

type rangeOf struct{}

func (rangeOf) Reduce(id string, parts iter.Seq[extremes], emit mapreduce.Emit[string, int]) error {
	t := total(parts, extremes.plus)
	emit(id, t.MaxV1-t.MinV2)
	return nil
}

// topTwo has -Inf in second place until there are two numbers.
type topTwo struct{ First, Second float64 }

func only(v float64) topTwo { return topTwo{v, math.Inf(-1)} }

func (a topTwo) plus(b topTwo) topTwo {
	if b.First > a.First {
		a, b = b, a
	}
	if b.First > a.Second {
		a.Second = b.First
	}
	return a
}

type topTwoOf struct{}

func (topTwoOf) Reduce(id int, parts iter.Seq[topTwo], emit mapreduce.Emit[int, float64]) error {
	t := total(parts, topTwo.plus)
	if emit(id, t.First); !math.IsInf(t.Second, -1) {
		emit(id, t.Second)
	}
	return nil
}

// moments are the sums from which a correlation follows.
type moments struct{ N, X, Y, XX, YY, XY int }

func momentsOf(x, y int) moments { return moments{1, x, y, x * x, y * y, x * y} }

func (a moments) plus(b moments) moments {
	return moments{a.N + b.N, a.X + b.X, a.Y + b.Y, a.XX + b.XX, a.YY + b.YY, a.XY + b.XY}
}

type rSquared struct{}

func (rSquared) Reduce(ids id2And4, parts iter.Seq[moments], emit mapreduce.Emit[id2And4, float64]) error {
	t := total(parts, moments.plus)
	xy, xx, yy := float64(t.N*t.XY-t.X*t.Y), float64(t.N*t.XX-t.X*t.X), float64(t.N*t.YY-t.Y*t.Y)
	emit(ids, xy*xy/(xx*yy))
	return nil
}
