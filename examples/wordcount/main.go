// Wordcount counts the words of its input.
package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming"
)

type Words struct {
	Lines *mapreduce.Counter `inject:""`
}

func (w *Words) Map(line string, emit mapreduce.Emit[string, int]) error {
	w.Lines.Add(1)
	for word := range mapreduce.Words(line) {
		emit(word, 1)
	}
	return nil
}

type Total struct{}

func (*Total) Reduce(word string, counts iter.Seq[int], emit mapreduce.Emit[string, int]) error {
	emit(word, mapreduce.Sum(counts))
	return nil
}

var job = mapreduce.New("wordcount", &Words{}, &Total{}).Combine(mapreduce.Add)

func main() { streaming.Main(job) }
