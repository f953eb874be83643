package mapreduce_test

import (
	"context"
	"iter"
	"log"
	"strings"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/local"
)

type LongWords struct {
	MinLength int               `inject:""` // a parameter, found by name
	Cleaner   *strings.Replacer `inject:""` // a binding, found by type
}

func (m *LongWords) Map(line string, emit mapreduce.Emit[string, int]) error {
	for word := range mapreduce.Words(m.Cleaner.Replace(line)) {
		if len(word) >= m.MinLength {
			emit(word, 1)
		}
	}
	return nil
}

type Total struct{}

func (Total) Reduce(word string, counts iter.Seq[int], emit mapreduce.Emit[string, int]) error {
	emit(word, mapreduce.Sum(counts))
	return nil
}

func Example() {
	job := mapreduce.New("long-words", &LongWords{}, Total{}).
		Combine(mapreduce.Add).
		Param("minLength", 4, "leave out shorter words").
		Share(func(c *di.Container) { di.Bind(c, strings.NewReplacer(",", "", ".", "")) })

	// A program would end here, with streaming.Main(job).
	_, err := local.Engine{}.Run(context.Background(), job, mapreduce.Options{
		Input: []string{"-"},
		Stdin: strings.NewReader("Open the gate, and the river runs.\nShut the gate."),
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// Open	1
	// Shut	1
	// gate	2
	// river	1
	// runs	1
}
