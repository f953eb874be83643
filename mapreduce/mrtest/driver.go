package mrtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/compare"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/wiring"
)

// driver runs one job on one test's inputs. It does not know the job's types,
// because a flow hides those of its steps.
type driver struct {
	*jobdef.Checked
	expectations
	t      testing.TB
	ctx    context.Context
	log    *logWriter
	inputs []sourced
	fakes  []fake
	// rewire checks the job again, with more overrides.
	rewire func(overrides ...func(*di.Container)) (*jobdef.Checked, error)
	// serial keeps tasks from running at once.
	serial bool

	end     output.Recorder
	dest    output.Dest    // where the first run writes
	wire    jobdef.Textual // nil in a map-only job
	fastest time.Duration  // of the runs so far
}

// sourced is an input of one of the job's sources.
type sourced struct {
	input
	source int
}

// result is what one run leaves.
type result struct {
	// outputs holds all that scenarios must agree on, by what a message calls it.
	outputs  map[string][]compare.Record
	counters map[string]Counters // by group
	shuffled []emitted
}

// mainOutput is the key in result.outputs of what the last phase emits.
const mainOutput = ""

func (r result) output() []compare.Record { return r.outputs[mainOutput] }

func (r result) jobCounters(job string) Counters {
	counters := Counters{}
	for name, n := range r.counters[job] {
		counters[name] = n
	}
	if n := r.counters[task.Group][task.BadRecords]; n > 0 {
		counters[task.BadRecords] += n
	}
	return counters
}

// logWriter lets only the first run log, so that each line shows once.
type logWriter struct {
	t   testing.TB
	off atomic.Bool
}

func (w *logWriter) Write(p []byte) (int, error) {
	if w.off.Load() {
		return len(p), nil
	}
	return w.t.Output().Write(p)
}

func (w *logWriter) logger() *slog.Logger { return slog.New(slog.NewTextHandler(w, nil)) }

// newDriver checks a job that is tested by itself. If phase is set, only that one will run.
func newDriver(t testing.TB, job *jobdef.Job, s *settings, phase string) (*driver, error) {
	d := &driver{expectations: s.expectations, t: t, ctx: t.Context(), log: &logWriter{t: t}, dest: output.To(io.Discard)}
	s.Only, s.Files, s.Logger = phase, sideFiles(s.files), d.log.logger()
	if len(s.steps) > 0 {
		return nil, mistake("mrtest.ForStep is for a flow")
	}
	d.rewire = func(overrides ...func(*di.Container)) (*jobdef.Checked, error) {
		j := job.Clone()
		j.Override = slices.Concat(s.override, overrides)
		return j.Prepare(s.Config)
	}
	if err := d.prepare(s); usage.Is(err) {
		return nil, fmt.Errorf("%w\nIn a test, mrtest.File gives a side file, and mrtest.Param a parameter or secret", err)
	} else if err != nil {
		return nil, err
	}
	if err := d.Unspent(); err != nil {
		return nil, mistake(err.Error())
	}
	for _, in := range s.inputs {
		source := slices.IndexFunc(job.Sources, func(s jobdef.Source) bool { return !job.IsJoin() || s.Name == in.name() })
		if source < 0 {
			return nil, mistake(fmt.Sprintf("the join %s has no source %q: give each source with mrtest.Input or mrtest.InputText", job.Name, in.name()))
		}
		d.inputs = append(d.inputs, sourced{in, source})
	}
	return d, nil
}

func (d *driver) prepare(s *settings) (err error) {
	if err := errors.Join(s.faults...); err != nil {
		return err
	}
	if d.Checked, err = d.rewire(); err != nil {
		return err
	}
	d.fakes, d.end, d.dest.Memory = s.fakes, d.Job.End.(output.Recorder), math.MaxInt64
	if d.Job.Reducer != nil {
		d.wire = jobdef.TextualOf(d.Job)
	}
	for _, inv := range d.invariants {
		if record := d.end.Record(); inv.record != record {
			return mistake(fmt.Sprintf("the invariant takes %s, but job %s writes %s", reflect.SliceOf(inv.record), d.Job.Name, record))
		}
	}
	// One value that stands in for each task's own need not be safe for concurrent use.
	d.serial = wiring.ReplacesTaskBinding(&d.Job.Declaration, s.bound)
	return nil
}

// run runs the whole job in one scenario.
func (d *driver) run(s scenario) (result, error) {
	start := time.Now()
	r, err := d.onCluster(s, (*cluster).job)
	if took := time.Since(start); err == nil && (d.fastest == 0 || took < d.fastest) {
		d.fastest = took
	}
	return r, err
}

// onCluster gives body a cluster of its own, and returns what that is left with.
func (d *driver) onCluster(s scenario, body func(*cluster) error) (_ result, err error) {
	c := &cluster{driver: d, scenario: s, checked: d.Checked}
	c.outputs, c.counters = map[string][]compare.Record{}, map[string]Counters{}
	d.log.off.Store(!s.first)
	defer d.log.off.Store(false)
	states := map[string]func() []compare.Record{}
	if len(d.fakes) > 0 && !s.first {
		wires := make([]func(*di.Container), len(d.fakes))
		for i, f := range d.fakes {
			wires[i], states[f.name] = f.make()
		}
		if c.checked, err = d.rewire(wires...); err != nil {
			return result{}, err
		}
	}
	func() {
		defer func() { err = errors.Join(err, c.endProcess()) }() // even if user code calls t.Fatal
		err = body(c)
	}()
	for name, state := range states {
		c.outputs[name] = state()
		for i := range c.outputs[name] {
			c.outputs[name][i].Terms = c.allTerms
		}
	}
	return c.result, err
}
