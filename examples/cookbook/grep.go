package main

import (
	"iter"
	"regexp"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
)

type Matches struct {
	Pattern *regexp.Regexp `inject:""`
}

func (m *Matches) Map(line string, emit mapreduce.Emit[string, int]) error {
	for _, match := range m.Pattern.FindAllString(line, -1) {
		emit(match, 1)
	}
	return nil
}

// Ranked sorts by count, the highest first.
type Ranked struct {
	Count int `sort:"desc"`
	Text  string
}

func rankMatch(match string, counts iter.Seq[int], emit mapreduce.Emit[Ranked, mapreduce.None]) error {
	emit(Ranked{mapreduce.Sum(counts), match}, mapreduce.None{})
	return nil
}

func keysOf(key Ranked, _ iter.Seq[mapreduce.None], emit mapreduce.Emit[int, string]) error {
	emit(key.Count, key.Text)
	return nil
}

func grep() *flow.Step[mapreduce.Pair[int, string]] {
	f := flow.New("grep")
	counts := flow.Job(f, mapreduce.New("counts", &Matches{}, mapreduce.ReduceFunc(rankMatch)).
		Combine(mapreduce.Add).
		Param("pattern", regexp.MustCompile(`\w+`), "the regular expression to count"))
	return flow.Job(f, mapreduce.ReduceOnly("sorted", mapreduce.ReduceFunc(keysOf)).TotalOrder(), counts)
}
