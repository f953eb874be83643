package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// RatedAt is what this job needs from a row of ratings.csv.
type RatedAt struct {
	MovieID   int
	Timestamp int64
}

// ByMovie files the time of each rating under its movie.
type ByMovie struct{}

func (*ByMovie) Map(r RatedAt, emit mapreduce.Emit[int, int64]) error {
	emit(r.MovieID, r.Timestamp)
	return nil
}

// Gap is two columns of the output.
type Gap struct {
	Ratings int
	Seconds int64
}

// LongestGap gets a movie's times in order, so it need not hold them.
type LongestGap struct{}

func (*LongestGap) Reduce(movie int, times iter.Seq[int64], emit mapreduce.Emit[int, Gap]) error {
	var gap Gap
	var last int64
	for t := range times {
		if gap.Ratings > 0 {
			gap.Seconds = max(gap.Seconds, t-last)
		}
		gap.Ratings++
		last = t
	}
	emit(movie, gap)
	return nil
}

// gaps gives each movie's longest wait between two successive ratings.
var gaps = mapreduce.New("gaps", &ByMovie{}, &LongestGap{}).
	Input(format.CSV[RatedAt]()).
	SortValues()
