package flow_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"time"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/local"
	"github.com/sluice/sluice/streaming"
)

type Lengths struct {
	Lines *mapreduce.Counter `inject:""`
}

func (l *Lengths) Map(line string, emit mapreduce.Emit[string, int]) error {
	l.Lines.Add(1)
	emit(line, len(line))
	return nil
}

type Announcement struct {
	Lengths mapreduce.File `inject:""`
	Day     string         `inject:""`
}

func announce(_ context.Context, a *Announcement) error {
	for pair, err := range mapreduce.Records[mapreduce.Pair[string, int]](a.Lengths, nil) {
		if err != nil {
			return err
		}
		fmt.Println(a.Day, pair.Value)
	}
	return nil
}

type Split struct{}

func (Split) Map(line string, emit mapreduce.Emit[string, int]) error {
	for word := range mapreduce.Words(line) {
		emit(word, 1)
	}
	return nil
}

type Total struct{ AtLeast int }

func (t Total) Reduce(word string, counts iter.Seq[int], emit mapreduce.Emit[string, int]) error {
	if sum := mapreduce.Sum(counts); sum >= t.AtLeast {
		emit(word, sum)
	}
	return nil
}

func ExampleJob() {
	countWords, frequent := mapreduce.New("counts", Split{}, Total{}), mapreduce.ReduceOnly("frequent", Total{AtLeast: 10})
	f := flow.New("report")
	counts := flow.Job(f, countWords) // reads -input
	flow.Job(f, frequent, counts)     // compiles only if it takes what counts writes
	streaming.Main(f)
}

func Example() {
	f := flow.New("daily").Param("day", "monday", "the day to report on").Limit("network", 2)
	fetch := flow.Command(f, "fetch", "echo", "log of", f.Arg("day")).
		Kind("network").Retry(3, 10*time.Second).Timeout(time.Hour)
	lengths := flow.Job(f, mapreduce.MapOnly("lengths", &Lengths{}), fetch)
	flow.Func(f, "announce", announce).File("lengths", lengths)

	// A program would end here, with streaming.Main(f).
	dir, _ := os.MkdirTemp("", "daily")
	defer func() { _ = os.RemoveAll(dir) }()
	for range 2 {
		steps, err := f.Run(context.Background(), local.Engine{}, flow.Options{Options: mapreduce.Options{Output: dir}})
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(steps[2].Name, steps[2].Outcome)
	}
	// Output:
	// monday 13
	// announce succeeded
	// announce up to date
}
