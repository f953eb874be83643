package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
)

// Term is a word in a file.
type Term struct{ File, Word string }

// Terms counts each word of each file.
type Terms struct {
	Task mapreduce.Task `inject:""`
}

func (t *Terms) Map(line string, emit mapreduce.Emit[Term, int]) error {
	for word := range mapreduce.Words(line) {
		emit(Term{t.Task.File, word}, 1)
	}
	return nil
}

// Lengths counts all the words of each file.
type Lengths struct {
	Task mapreduce.Task `inject:""`
}

func (l *Lengths) Map(line string, emit mapreduce.Emit[string, int]) error {
	words := 0
	for range mapreduce.Words(line) {
		words++
	}
	emit(l.Task.File, words)
	return nil
}

// Total adds up the counts of any key.
type Total[K any] struct{}

func (Total[K]) Reduce(key K, counts iter.Seq[int], emit mapreduce.Emit[K, int]) error {
	emit(key, mapreduce.Sum(counts))
	return nil
}
