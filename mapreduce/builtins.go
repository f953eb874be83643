package mapreduce

import (
	spec "github.com/sluice/sluice/internal/spec"
)

// Counter is a sum over a whole run. A field of type *Counter needs no binding:
// it is named as the field or its tag is spelt, and grouped under the job. It is
// safe for concurrent use, and the zero value suits unit tests. Its methods are:
//
//	Add(n int64)
//	Value() int64 // what has been added through it: in a task, that task's share
type Counter = spec.Counter

// Counters gives counters whose names are known only at run time. A field of
// type *Counters needs no binding, and the zero value works. Its method is:
//
//	// Get returns the counter of that name, and makes it on first use.
//	Get(name string) *Counter
type Counters = spec.Counters

// Task is what a task knows about itself. A field of this type needs no binding.
//
//	struct {
//		Phase     string // "map" or "reduce"
//		Partition int    // the task's number in its phase, from 0
//		Attempt   int    // how many times the task has been tried before
//		File      string // a map task's input: its path below the input folder,
//		                 // or its base name where a file was given
//		Path      string // that file's full path or URL, even where submit made a copy
//		Tasks     int    // how many tasks the phase has
//		AtOnce    int    // how many of them may run at once: divide a rate limit by it
//	}
type Task = spec.Task
