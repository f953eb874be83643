package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

func visitorOf(h Hit, emit mapreduce.Emit[string, string]) error {
	emit(h.Page, h.Host)
	return nil
}

// countChanges counts distinct values in constant memory, since equal ones are adjacent.
func countChanges(page string, hosts iter.Seq[string], emit mapreduce.Emit[string, int]) error {
	count, last := 0, ""
	for host := range hosts {
		if count == 0 || host != last {
			count, last = count+1, host
		}
	}
	emit(page, count)
	return nil
}

var distinct = mapreduce.New("distinct", mapreduce.MapFunc(visitorOf), mapreduce.ReduceFunc(countChanges)).Input(format.Lines(ParseHit)).SortValues()
