package local_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/local"
)

type Shout struct {
	Lines *mapreduce.Counter `inject:""`
}

func (s *Shout) Map(line string, emit mapreduce.Emit[string, mapreduce.None]) error {
	s.Lines.Add(1)
	emit(strings.ToUpper(line), mapreduce.None{})
	return nil
}

func ExampleEngine_Run() {
	job := mapreduce.MapOnly("shout", &Shout{})
	engine := local.Engine{Workers: 2, Memory: 64 << 20}
	result, err := engine.Run(context.Background(), job, mapreduce.Options{
		Input: []string{"-"},
		Stdin: strings.NewReader("open\nthe gate\n"),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Counters["shout"])
	// Output:
	// OPEN
	// THE GATE
	// map[Lines:2]
}
