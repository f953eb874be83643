package flow

import (
	"github.com/sluice/sluice/internal/task/guard"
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
	if value, counted := c.values[name]; counted {
		return value
	}
	if err := c.of.wiring.CheckCounter(name); err != nil {
		panic(guard.Abort(err))
	}
	return 0
}
