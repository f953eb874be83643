package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

func townOf(s Shop, emit mapreduce.Emit[int, string]) error {
	emit(s.ID, s.Town)
	return nil
}

func saleAt(s Sale, emit mapreduce.Emit[int, Sale]) error {
	emit(s.Shop, s)
	return nil
}

func inTown(_ int, rows iter.Seq[mapreduce.Joined[string, Sale]], emit mapreduce.Emit[string, Sale]) error {
	for row := range rows {
		emit(*row.Left, *row.Right)
	}
	return nil
}

var reduceJoin = mapreduce.InnerJoin("reduce-join", mapreduce.ReduceFunc(inTown),
	mapreduce.From("shops", format.CSV[Shop](), mapreduce.MapFunc(townOf)),
	mapreduce.From("sales", format.CSV[Sale](), mapreduce.MapFunc(saleAt)))
