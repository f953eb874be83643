package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

type wideRow struct{ A, B, C, D, E, F, G, H, I int64 }

type rowSums struct{}

func (*rowSums) Map(r wideRow, emit mapreduce.Emit[int64, int64]) error {
	emit(r.A&3, r.A^r.B^r.C^r.D^r.E^r.F^r.G^r.H^r.I)
	return nil
}

type groupSums struct{}

func (*groupSums) Reduce(group int64, sums iter.Seq[int64], emit mapreduce.Emit[int64, int64]) error {
	emit(group, mapreduce.Sum(sums))
	return nil
}

// columns depends on every value of a Parquet file, and on which row it is in.
var columns = mapreduce.New("columns", &rowSums{}, &groupSums{}).Combine(mapreduce.Add).Input(format.Parquet[wideRow]())
