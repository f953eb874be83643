package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// Note is a row whose text may hold line breaks.
type Note struct {
	Author, Text string
	Stars        int
}

// Said is a key of which the author alone chooses the reducer.
type Said struct{ Author, Text string }

// BySaid maps notes.
type BySaid struct{}

func (*BySaid) Map(n Note, emit mapreduce.Emit[Said, int]) error {
	emit(Said{n.Author, n.Text}, n.Stars)
	return nil
}

// Total adds up stars.
type Total struct{}

func (*Total) Reduce(said Said, stars iter.Seq[int], emit mapreduce.Emit[Said, int]) error {
	emit(said, mapreduce.Sum(stars))
	return nil
}

var notes = mapreduce.New("notes", &BySaid{}, &Total{}).
	Input(format.CSV[Note]()).
	Combine(mapreduce.Add).
	PartitionBy(func(s Said) string { return s.Author }).
	Output(format.Avro[mapreduce.Pair[Said, int]]())

var recount = mapreduce.ReduceOnly("recount", &Total{}).Input(format.Avro[mapreduce.Pair[Said, int]]())
