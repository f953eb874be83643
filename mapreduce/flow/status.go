package flow

import (
	"time"

	"github.com/sluice/sluice/mapreduce"
)

// Outcome is where a step stands.
type Outcome string

// A step starts as Waiting, may be Running, and ends as one of the others.
const (
	Waiting   Outcome = "waiting"
	Running   Outcome = "running"
	Succeeded Outcome = "succeeded"
	UpToDate  Outcome = "up to date"
	Failed    Outcome = "failed"
	// Blocked means that a step it needs failed.
	Blocked Outcome = "blocked"
	// WouldRun is for a dry run.
	WouldRun Outcome = "would run"
)

// Status is what is known of one step in one run.
type Status struct {
	Name    string
	Outcome Outcome
	// Reason is why the step runs, is blocked, or waits to be tried again.
	Reason   string
	Err      error
	Attempts int
	// Round is how far a [Repeat] has come.
	Round      int
	Start, End time.Time
	Progress   mapreduce.Progress
	// Counters is by group, then name. An up-to-date step has those of the run
	// that made its output.
	Counters map[string]map[string]int64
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
