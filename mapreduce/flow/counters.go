package flow

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/mapreduce"
)

// Counters is what a step counted, or one round of it.
type Counters struct {
	of     *node
	values map[string]int64
}

func (n *node) counters(e entry) Counters { return Counters{n, e.Counters[n.job.Name]} }

// Get returns the counter of that name. If the job has none such, the step that
// asks fails, since a misspelt name would read as zero.
func (c Counters) Get(name string) int64 {
	if value, ok := c.values[name]; ok {
		return value
	}
	var names []string
	for _, field := range c.of.wiring.Fields("") {
		switch isCounter := field.Type == reflect.TypeFor[*mapreduce.Counter](); {
		case isCounter && field.Name == name, field.Type == reflect.TypeFor[*mapreduce.Counters]():
			return 0
		case isCounter && !slices.Contains(names, field.Name):
			names = append(names, field.Name)
		}
	}
	panic(task.Abort(fmt.Errorf("%s has no counter %q, only %q", c.of.name, name, names)))
}
