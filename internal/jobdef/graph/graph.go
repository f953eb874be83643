// Package graph is what the command line and the test driver need to know of a
// flow, and users do not.
package graph

import (
	"time"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Graph describes a flow.
type Graph struct {
	Name  string
	Steps []Step // each after those it needs
	// Input says whether any step reads -input. The others are the flags that
	// the steps leave to the command line.
	Input   bool
	Sources []string
	Params  []param.Param
	Files   []param.SideFile
	// Reads are the paths that steps name themselves.
	Reads []string
	// Jobs are those that an engine may be given, each with its own ID.
	Jobs []*jobdef.Job
	// Fault lists everything that is wrong with the flow.
	Fault error
}

// Step describes one step.
type Step struct {
	Name   string
	What   string   // "job", "function", and so on
	Notes  []string // retries, timeout and the like
	Needs  []Edge
	Wiring *jobdef.Checked // nil for a command
	// Format is the mapreduce.Output that a job declared, or nil.
	Format any
	// Outside are the sources of a job that the command line gives paths to.
	Outside []jobdef.Source

	Kind             string
	Limit, Retries   int // Limit is that of the kind
	Backoff, Timeout time.Duration
}

// Edge is why a step waits for another.
type Edge struct{ From, Why string }

// Handle lets other packages describe a public type that embeds it.
type Handle struct {
	describe func(Test) Graph
	test     Test
}

// Holder is a type that embeds a [Handle].
type Holder interface{ handle() *Handle }

func (h *Handle) handle() *Handle { return h }

// Hold wraps describe.
func Hold(describe func(Test) Graph) Handle { return Handle{describe: describe} }

// Of describes the flow h, as test changes it.
func Of(h Holder, test Test) Graph { return h.handle().describe(test) }

// TestOf gives the changes with which h runs. A test sets them on its own copy of h.
func TestOf(h Holder) *Test { return &h.handle().test }

// Test is how a unit test changes a flow. The zero value changes nothing.
type Test struct {
	Override []func(*di.Container)
	// Commands holds what each command step prints, in place of running it.
	Commands map[string]string
	// JobsOnly leaves out functions and commands, and the steps that need what they make.
	JobsOnly bool
	// Result names the step whose output the test reads back.
	Result string
	// Paths is the folder in which the paths that steps read are looked up.
	Paths string
	// Partition is that of a run too, since steps may ask for it.
	Partition param.Partition
}
