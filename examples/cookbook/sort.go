package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
)

func lineOf(line string, emit mapreduce.Emit[string, mapreduce.None]) error {
	emit(line, mapreduce.None{})
	return nil
}

func repeats(line string, copies iter.Seq[mapreduce.None], emit mapreduce.Emit[string, mapreduce.None]) error {
	for none := range copies {
		emit(line, none)
	}
	return nil
}

var totalSort = mapreduce.New("sort", mapreduce.MapFunc(lineOf), mapreduce.ReduceFunc(repeats)).TotalOrder()
