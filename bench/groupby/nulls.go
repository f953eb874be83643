package main

import (
	"math"
	"slices"

	"github.com/sluice/sluice/mapreduce"
)

// questionsWithNulls pass over null values, as SQL does. Rows with a null id are grouped
// under "" or 0, which no id is.
func questionsWithNulls() []mapreduce.AnyJob {
	return slices.Concat(
		aggregate("q1-nulls", &q1Nulls{}, mapreduce.Add),
		aggregate("q2-nulls", &q2Nulls{}, mapreduce.Add),
		combined("q3-nulls", &q3Nulls{}, sumAndMean.plus, sumAndMeanOf{}),
		combined("q4-nulls", &q4Nulls{}, means.plus, meansOf{}),
		aggregate("q5-nulls", &q5Nulls{}, sums.plus),
		sorted("q6-nulls", &q6Nulls{}, medianAndDeviation{}),
		combined("q7-nulls", &q7Nulls{}, extremes.plus, rangeOf{}),
		combined("q8-nulls", &q8Nulls{}, topTwo.plus, topTwoOf{}),
		combined("q9-nulls", &q9Nulls{}, moments.plus, rSquared{}),
		aggregate("q10-nulls", &q10Nulls{}, counted.plus),
	)
}

func or[T any](p *T, null T) T {
	if p == nil {
		return null
	}
	return *p
}

func orZero[T any](p *T) (zero T) { return or(p, zero) }

func count[N int | float64](p *N) counted {
	if p == nil {
		return counted{}
	}
	return counted{float64(*p), 1}
}

type row1Nulls struct {
	ID1 *string
	V1  *int
}

type q1Nulls struct{}

func (*q1Nulls) Map(r row1Nulls, emit mapreduce.Emit[string, int]) error {
	emit(orZero(r.ID1), orZero(r.V1))
	return nil
}

type row2Nulls struct {
	ID1, ID2 *string
	V1       *int
}

type q2Nulls struct{}

func (*q2Nulls) Map(r row2Nulls, emit mapreduce.Emit[id1And2, int]) error {
	emit(id1And2{orZero(r.ID1), orZero(r.ID2)}, orZero(r.V1))
	return nil
}

type row3Nulls struct {
	ID3 *string
	V1  *int
	V3  *float64
}

type q3Nulls struct{}

func (*q3Nulls) Map(r row3Nulls, emit mapreduce.Emit[string, sumAndMean]) error {
	emit(orZero(r.ID3), sumAndMean{orZero(r.V1), count(r.V3)})
	return nil
}

type row4Nulls struct {
	ID4, V1, V2 *int
	V3          *float64
}

type q4Nulls struct{}

func (*q4Nulls) Map(r row4Nulls, emit mapreduce.Emit[int, means]) error {
	emit(orZero(r.ID4), means{count(r.V1), count(r.V2), count(r.V3)})
	return nil
}

type row5Nulls struct {
	ID6, V1, V2 *int
	V3          *float64
}

type q5Nulls struct{}

func (*q5Nulls) Map(r row5Nulls, emit mapreduce.Emit[int, sums]) error {
	emit(orZero(r.ID6), sums{orZero(r.V1), orZero(r.V2), orZero(r.V3)})
	return nil
}

type row6Nulls struct {
	ID4, ID5 *int
	V3       *float64
}

type q6Nulls struct{}

func (*q6Nulls) Map(r row6Nulls, emit mapreduce.Emit[id4And5, float64]) error {
	if r.V3 != nil {
		emit(id4And5{orZero(r.ID4), orZero(r.ID5)}, *r.V3)
	}
	return nil
}

type row7Nulls struct {
	ID3    *string
	V1, V2 *int
}

type q7Nulls struct{}

func (*q7Nulls) Map(r row7Nulls, emit mapreduce.Emit[string, extremes]) error {
	emit(orZero(r.ID3), extremes{or(r.V1, math.MinInt), or(r.V2, math.MaxInt)})
	return nil
}

type row8Nulls struct {
	ID6 *int
	V3  *float64
}

type q8Nulls struct{}

func (*q8Nulls) Map(r row8Nulls, emit mapreduce.Emit[int, topTwo]) error {
	if r.V3 != nil {
		emit(orZero(r.ID6), only(*r.V3))
	}
	return nil
}

type row9Nulls struct {
	ID2         *string
	ID4, V1, V2 *int
}

type q9Nulls struct{}

func (*q9Nulls) Map(r row9Nulls, emit mapreduce.Emit[id2And4, moments]) error {
	if r.V1 != nil && r.V2 != nil {
		emit(id2And4{orZero(r.ID2), orZero(r.ID4)}, momentsOf(*r.V1, *r.V2))
	}
	return nil
}

type row10Nulls struct {
	ID1, ID2, ID3 *string
	ID4, ID5, ID6 *int
	V3            *float64
}

type q10Nulls struct{}

func (*q10Nulls) Map(r row10Nulls, emit mapreduce.Emit[allIDs, counted]) error {
	emit(allIDs{orZero(r.ID1), orZero(r.ID2), orZero(r.ID3), orZero(r.ID4), orZero(r.ID5), orZero(r.ID6)}, counted{orZero(r.V3), 1})
	return nil
}
