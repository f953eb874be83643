package flow

import (
	"time"

	"github.com/sluice/sluice/mapreduce"
)

// Outcome is where a step stands.
type Outcome string

// A step starts as Waiting, may be Running, and ends as one of the others.
const (
	Waiting   Outcome = "waiting" // for other steps, a limit or a retry
	Running   Outcome = "running"
	Succeeded Outcome = "succeeded"  // it ran, and its output is published
	UpToDate  Outcome = "up to date" // an earlier run's output still stands
	Failed    Outcome = "failed"     // its last attempt did
	Blocked   Outcome = "blocked"    // a step that it needs failed, or it would act on a sample
	WouldRun  Outcome = "would run"  // in a dry run
)

// Status is what is known of one step in one run.
type Status struct {
	Name      string // of the step
	Partition string // that it ran on, such as "dt=2027-01-03"
	Outcome   Outcome
	// Reason is why the step runs, is blocked, or waits to be tried again.
	Reason   string
	Err      error // why it failed
	Attempts int   // how often it was started in this run
	// Round is how far a [Repeat] has come.
	Round      int
	Start, End time.Time          // zero if it was not started
	Progress   mapreduce.Progress // of the job that it is running
	// Counters is by group, then name. An up-to-date step has those of the run
	// that made its output.
	Counters map[string]map[string]int64
	// Stats are those of a job that ran, or of a loop's last round.
	Stats mapreduce.Stats
}

// update changes the status of n, and shows it to the watcher.
func (r *run) update(n *node, change func(*Status)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.states[n].Status)
	if r.Watch != nil {
		r.Watch(r.states[n].Status)
	}
}
