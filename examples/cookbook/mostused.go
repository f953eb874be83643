package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
)

func words(line string, emit mapreduce.Emit[string, int]) error {
	for word := range mapreduce.Words(line) {
		emit(word, 1)
	}
	return nil
}

type Leader struct {
	word  string
	count int
}

func (l *Leader) Reduce(word string, counts iter.Seq[int], _ mapreduce.Emit[string, int]) error {
	if count := mapreduce.Sum(counts); count > l.count {
		l.word, l.count = word, count
	}
	return nil
}

func (l *Leader) Flush(emit mapreduce.Emit[string, int]) error {
	emit(l.word, l.count)
	return nil
}

var mostUsed = mapreduce.New("most-used", mapreduce.MapFunc(words), &Leader{}).Combine(mapreduce.Add).Reducers(1)
