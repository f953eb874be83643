package mapreduce

import (
	"reflect"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/task"
)

// Counter is a sum over a whole run. A field of type *Counter needs no binding:
// it is named as the field or its tag is spelt, and grouped under the job.
//
// A task's counter belongs to the task's goroutine. One in a shared value, and
// the zero value, which suits unit tests, are safe from any.
type Counter task.Counter

// Add adds n.
func (c *Counter) Add(n int64) { (*task.Counter)(c).Add(n) }

// Value is what has been added through c: in a task, that task's share.
func (c *Counter) Value() int64 { return (*task.Counter)(c).Value() }

// Counters gives counters whose names are known only at run time. A field of
// type *Counters needs no binding, and the zero value works.
type Counters task.Counters

// Get returns the counter of that name.
func (c *Counters) Get(name string) *Counter { return (*Counter)((*task.Counters)(c).Get(name)) }

// Task is what a task knows about itself. A field of this type needs no binding.
type Task struct {
	// Phase is "map" or "reduce".
	Phase string
	// Partition is the task's number in its phase, from 0.
	Partition int
	// Attempt is how many times the task has been tried before.
	Attempt int
	// File is a map task's input: its path below the input folder, or its base
	// name where a file was given.
	File string
}

type builtins struct{}

func (builtins) Counters(c *di.Container, counters *task.Counters) {
	di.Bind(c, (*Counters)(counters))
	di.ProvideEach(c, (*Counters)(counters).Get)
}

func (builtins) CounterTypes() (one, many reflect.Type) {
	return reflect.TypeFor[*Counter](), reflect.TypeFor[*Counters]()
}

func (builtins) Facts(c *di.Container, facts task.Facts) { di.Bind(c, Task(facts)) }

func (builtins) File(c *di.Container, name string, file *task.File) { di.BindName[File](c, name, file) }
