package main

import (
	"slices"

	"github.com/sluice/sluice/mapreduce"
)

func questions() []mapreduce.AnyJob {
	return slices.Concat(
		aggregate("q1", &q1{}, mapreduce.Add),
		aggregate("q2", &q2{}, mapreduce.Add),
		combined("q3", &q3{}, sumAndMean.plus, sumAndMeanOf{}),
		combined("q4", &q4{}, means.plus, meansOf{}),
		aggregate("q5", &q5{}, sums.plus),
		sorted("q6", &q6{}, medianAndDeviation{}),
		combined("q7", &q7{}, extremes.plus, rangeOf{}),
		combined("q8", &q8{}, topTwo.plus, topTwoOf{}),
		combined("q9", &q9{}, moments.plus, rSquared{}),
		aggregate("q10", &q10{}, counted.plus),
	)
}

type id1And2 struct{ ID1, ID2 string }

type id4And5 struct{ ID4, ID5 int }

type id2And4 struct {
	ID2 string
	ID4 int
}

type allIDs struct {
	ID1, ID2, ID3 string
	ID4, ID5, ID6 int
}

type row1 struct {
	ID1 string
	V1  int
}

// q1 sums v1 by id1.
type q1 struct{}

func (*q1) Map(r row1, emit mapreduce.Emit[string, int]) error {
	emit(r.ID1, r.V1)
	return nil
}

type row2 struct {
	ID1, ID2 string
	V1       int
}

// q2 sums v1 by id1 and id2.
type q2 struct{}

func (*q2) Map(r row2, emit mapreduce.Emit[id1And2, int]) error {
	emit(id1And2{r.ID1, r.ID2}, r.V1)
	return nil
}

type row3 struct {
	ID3 string
	V1  int
	V3  float64
}

// q3 gives the sum of v1 and the mean of v3 by id3.
type q3 struct{}

func (*q3) Map(r row3, emit mapreduce.Emit[string, sumAndMean]) error {
	emit(r.ID3, sumAndMean{r.V1, counted{r.V3, 1}})
	return nil
}

type row4 struct {
	ID4, V1, V2 int
	V3          float64
}

// q4 gives the means of v1, v2 and v3 by id4.
type q4 struct{}

func (*q4) Map(r row4, emit mapreduce.Emit[int, means]) error {
	emit(r.ID4, means{counted{float64(r.V1), 1}, counted{float64(r.V2), 1}, counted{r.V3, 1}})
	return nil
}

type row5 struct {
	ID6, V1, V2 int
	V3          float64
}

// q5 sums v1, v2 and v3 by id6.
type q5 struct{}

func (*q5) Map(r row5, emit mapreduce.Emit[int, sums]) error {
	emit(r.ID6, sums{r.V1, r.V2, r.V3})
	return nil
}

type row6 struct {
	ID4, ID5 int
	V3       float64
}

// q6 gives the median and standard deviation of v3 by id4 and id5.
type q6 struct{}

func (*q6) Map(r row6, emit mapreduce.Emit[id4And5, float64]) error {
	emit(id4And5{r.ID4, r.ID5}, r.V3)
	return nil
}

type row7 struct {
	ID3    string
	V1, V2 int
}

// q7 gives the greatest v1 less the least v2 by id3.
type q7 struct{}

func (*q7) Map(r row7, emit mapreduce.Emit[string, extremes]) error {
	emit(r.ID3, extremes{r.V1, r.V2})
	return nil
}

type row8 struct {
	ID6 int
	V3  float64
}

// q8 gives the two largest v3 by id6.
type q8 struct{}

func (*q8) Map(r row8, emit mapreduce.Emit[int, topTwo]) error {
	emit(r.ID6, only(r.V3))
	return nil
}

type row9 struct {
	ID2         string
	ID4, V1, V2 int
}

// q9 gives the squared correlation of v1 and v2 by id2 and id4.
type q9 struct{}

func (*q9) Map(r row9, emit mapreduce.Emit[id2And4, moments]) error {
	emit(id2And4{r.ID2, r.ID4}, momentsOf(r.V1, r.V2))
	return nil
}

type row10 struct {
	ID1, ID2, ID3 string
	ID4, ID5, ID6 int
	V3            float64
}

// q10 sums v3 and counts the rows by all six ids.
type q10 struct{}

func (*q10) Map(r row10, emit mapreduce.Emit[allIDs, counted]) error {
	emit(allIDs{r.ID1, r.ID2, r.ID3, r.ID4, r.ID5, r.ID6}, counted{r.V3, 1})
	return nil
}
