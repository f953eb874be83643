package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
)

type Occurrences struct {
	Task mapreduce.Task `inject:""`
}

func (o *Occurrences) Map(line string, emit mapreduce.Emit[string, string]) error {
	for word := range mapreduce.Words(line) {
		emit(word, o.Task.File)
	}
	return nil
}

func postings(word string, files iter.Seq[string], emit mapreduce.Emit[string, []string]) error {
	var list []string
	for file := range files {
		if len(list) == 0 || file != list[len(list)-1] {
			list = append(list, file)
		}
	}
	emit(word, list)
	return nil
}

var index = mapreduce.New("index", &Occurrences{}, mapreduce.ReduceFunc(postings)).SortValues()
