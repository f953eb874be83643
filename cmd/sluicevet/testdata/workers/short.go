package workers

import (
	"context"
	"os"
	"time"

	"github.com/sluice/sluice/mapreduce"
)

var folded int

var _ = mapreduce.Aggregate("j", mapreduce.MapFunc(func(line string, emit emit) error {
	emit(os.Getenv("A"), 1) // want: the function given to MapFunc reads the environment
	return nil
}), func(a, b int) int {
	folded++ // want: given to Aggregate writes the package variable folded
	return a + b
})

type Batched struct {
	Rejects mapreduce.Out[string] `inject:""`
	Late    mapreduce.Out[string] // want: no inject tag
	calls   int
}

func (b *Batched) Lookup(_ context.Context, batch []string) ([]int, error) {
	b.calls++                           // want: several goroutines at once
	b.Rejects(batch[0])                 // want: writes to Rejects on another goroutine
	return []int{time.Now().Day()}, nil // want: Batched.Lookup reads the clock
}

func (b *Batched) Map(line string, answer int, emit emit) error {
	b.Rejects(line)
	go b.Rejects(line) // want: another goroutine
	emit(line, answer)
	return nil
}
