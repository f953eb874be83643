package main

import (
	"iter"
	"time"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// Dates sends each day to one reducer, so that its folder has one file.
type Dates struct{}

func (Dates) Map(h Hit, emit mapreduce.Emit[time.Time, Hit]) error {
	emit(h.Time.Truncate(24*time.Hour), h)
	return nil
}

type Hits struct{}

func (Hits) Reduce(_ time.Time, hits iter.Seq[Hit], emit mapreduce.Emit[mapreduce.None, Hit]) error {
	for h := range hits {
		emit(mapreduce.None{}, h)
	}
	return nil
}

var byDate = mapreduce.New("by-date", Dates{}, Hits{}).
	Input(format.Lines(ParseHit)).
	SortValues().
	OutputBy(func(_ mapreduce.None, h Hit) string { return "dt=" + h.Time.Format(time.DateOnly) })
