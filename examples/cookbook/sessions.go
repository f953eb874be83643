package main

import (
	"iter"
	"time"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

type Times struct {
	Counters *mapreduce.Counters `inject:""`
}

func (t *Times) Map(h Hit, emit mapreduce.Emit[string, time.Time]) error {
	t.Counters.Get("status " + h.Status).Add(1)
	emit(h.Host, h.Time)
	return nil
}

type Session struct {
	Start, End time.Time
	Hits       int
}

type Sessions struct {
	Pause time.Duration `inject:""`
}

func (s *Sessions) Reduce(host string, times iter.Seq[time.Time], emit mapreduce.Emit[string, Session]) error {
	var open Session
	for t := range times {
		if open.Hits > 0 && t.Sub(open.End) > s.Pause {
			emit(host, open)
			open.Hits = 0
		}
		if open.Hits == 0 {
			open.Start = t
		}
		open.End = t
		open.Hits++
	}
	emit(host, open)
	return nil
}

var sessions = mapreduce.New("sessions", &Times{}, &Sessions{}).
	Input(format.Lines(ParseHit)).
	SortValues().
	Param("pause", 30*time.Minute, "the longest wait within a session")
