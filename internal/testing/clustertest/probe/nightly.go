package main

import (
	"errors"
	"strings"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
)

// Sifter rejects the lines that start with "!", and counts the others.
type Sifter struct {
	DT      string                `inject:""`
	Rejects mapreduce.Out[string] `inject:""`
}

func (s *Sifter) Map(line string, emit mapreduce.Emit[string, int]) error {
	switch {
	case line == "bad":
		return mapreduce.Bad(errors.New("no good"))
	case strings.HasPrefix(line, "!"):
		s.Rejects(line)
	default:
		emit(s.DT+" "+line, 1)
	}
	return nil
}

var (
	rejects = mapreduce.To("rejects", format.JSONLines[string]())
	sift    = mapreduce.Aggregate("sift", &Sifter{}, mapreduce.Add[int]).Also(rejects).Param("dt", mapreduce.Required[string]{}, "the day")
)

func nightly() *flow.Flow {
	f := flow.New("nightly")
	once := mapreduce.MapFunc(func(line string, emit mapreduce.Emit[string, int]) error { emit(line, 1); return nil })
	flow.Job(f, mapreduce.MapOnly("audit", once), flow.Out(flow.Job(f, sift).Named("kept"), rejects))
	return f
}
