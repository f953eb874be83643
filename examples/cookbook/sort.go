package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
)

type Lines struct{}

func (Lines) Map(line string, emit mapreduce.Emit[string, mapreduce.None]) error {
	emit(line, mapreduce.None{})
	return nil
}

type Repeats struct{}

func (Repeats) Reduce(line string, copies iter.Seq[mapreduce.None], emit mapreduce.Emit[string, mapreduce.None]) error {
	for none := range copies {
		emit(line, none)
	}
	return nil
}

var totalSort = mapreduce.New("sort", Lines{}, Repeats{}).TotalOrder()
