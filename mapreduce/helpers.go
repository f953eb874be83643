package mapreduce

import (
	"iter"

	"github.com/sluice/sluice/internal/text/words"
)

type number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Add is the combiner of counts and sums: Combine(mapreduce.Add).
func Add[N number](a, b N) N { return a + b }

// Sum adds up values.
func Sum[N number](values iter.Seq[N]) (sum N) {
	values(func(v N) bool { // a range loop would allocate once more, which shows where keys are many
		sum += v
		return true
	})
	return sum
}

// Words yields the parts of text between spaces, TABs, LFs, CRs and form feeds.
// It copies nothing, and is faster than strings.FieldsSeq.
func Words(text string) iter.Seq[string] { return words.Seq(text) }
