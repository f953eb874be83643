package main

import (
	"iter"
	"time"

	"github.com/sluice/sluice/mapreduce"
)

type rating struct {
	Timestamp int64
	verdict
}

type verdict struct {
	UserID, MovieID int32
	Rating          float64
}

type byTime struct{}

func (byTime) Map(r rating, emit mapreduce.Emit[int64, verdict]) error {
	emit(r.Timestamp, r.verdict)
	return nil
}

type atTime struct{}

func (atTime) Reduce(t int64, verdicts iter.Seq[verdict], emit mapreduce.Emit[int64, verdict]) error {
	for v := range verdicts {
		emit(t, v)
	}
	return nil
}

const day = 24 * 60 * 60

type byDay struct{}

func (byDay) Map(r rating, emit mapreduce.Emit[int64, rating]) error {
	emit(r.Timestamp/day, r)
	return nil
}

type onDay struct{}

func (onDay) Reduce(days int64, ratings iter.Seq[rating], emit mapreduce.Emit[string, rating]) error {
	date := time.Unix(days*day, 0).UTC().Format(time.DateOnly)
	for r := range ratings {
		emit(date, r)
	}
	return nil
}

func dateFolder(date string, _ rating) string { return "dt=" + date }
