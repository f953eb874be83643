package main

import (
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

type row struct {
	ID1, ID2, ID3         string
	ID4, ID5, ID6, V1, V2 int32
	V3                    float64
}

type copier struct{}

func (copier) Map(r row, emit mapreduce.Emit[mapreduce.None, row]) error {
	emit(mapreduce.None{}, r)
	return nil
}

func copies() []mapreduce.AnyJob {
	return inBothFormats("copy", func(name string) *mapreduce.Job[row, mapreduce.None, row, mapreduce.None, row] {
		return mapreduce.MapOnly(name, copier{}).Output(format.Parquet[mapreduce.Pair[mapreduce.None, row]]())
	})
}
