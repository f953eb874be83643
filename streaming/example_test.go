package streaming_test

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming"
)

type LongWords struct {
	MinLength int `inject:""`
}

func (m *LongWords) Map(line string, emit mapreduce.Emit[string, int]) error {
	for word := range mapreduce.Words(line) {
		if len(word) >= m.MinLength {
			emit(word, 1)
		}
	}
	return nil
}

type Total struct{}

func (*Total) Reduce(word string, counts iter.Seq[int], emit mapreduce.Emit[string, int]) error {
	emit(word, mapreduce.Sum(counts))
	return nil
}

// This is a whole program, which runs in any of these ways:
//
//	prog run -input books -min-length 8
//	prog submit -input hdfs:///books -output hdfs:///words
//	prog map < book.txt | LC_ALL=C sort | prog reduce
func ExampleMain() {
	streaming.Main(mapreduce.New("long-words", &LongWords{}, &Total{}).
		Combine(mapreduce.Add).
		Param("minLength", 5, "leave out words of fewer than `N` bytes"))
}
