package main

import (
	"iter"
	"time"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// dayOf sends each day to one reducer, so that its folder has one file.
func dayOf(h Hit, emit mapreduce.Emit[time.Time, Hit]) error {
	emit(h.Time.Truncate(24*time.Hour), h)
	return nil
}

func everyHit(_ time.Time, hits iter.Seq[Hit], emit mapreduce.Emit[mapreduce.None, Hit]) error {
	for h := range hits {
		emit(mapreduce.None{}, h)
	}
	return nil
}

var byDate = mapreduce.New("by-date", mapreduce.MapFunc(dayOf), mapreduce.ReduceFunc(everyHit)).
	Input(format.Lines(ParseHit)).
	SortValues().
	OutputBy(func(_ mapreduce.None, h Hit) string { return "dt=" + h.Time.Format(time.DateOnly) })
