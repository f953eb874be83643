package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

type Visitors struct{}

func (Visitors) Map(h Hit, emit mapreduce.Emit[string, string]) error {
	emit(h.Page, h.Host)
	return nil
}

// Changes counts distinct values in constant memory, since equal ones are adjacent.
type Changes struct{}

func (Changes) Reduce(page string, hosts iter.Seq[string], emit mapreduce.Emit[string, int]) error {
	count, last := 0, ""
	for host := range hosts {
		if count == 0 || host != last {
			count, last = count+1, host
		}
	}
	emit(page, count)
	return nil
}

var distinct = mapreduce.New("distinct", Visitors{}, Changes{}).Input(format.Lines(ParseHit)).SortValues()
