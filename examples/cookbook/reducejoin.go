package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

func townOf(s Shop) (int, string, bool) { return s.ID, s.Town, true }
func saleAt(s Sale) (int, Sale, bool)   { return s.Shop, s, true }

func inTown(_ int, rows iter.Seq[mapreduce.Joined[string, Sale]], emit mapreduce.Emit[string, Sale]) error {
	for row := range rows {
		emit(*row.Left, *row.Right)
	}
	return nil
}

var reduceJoin = mapreduce.InnerJoin("reduce-join", mapreduce.ReduceFunc(inTown),
	mapreduce.From("shops", format.CSV[Shop](), mapreduce.FilterMap(townOf)),
	mapreduce.From("sales", format.CSV[Sale](), mapreduce.FilterMap(saleAt)))
