// Package check runs a job on a sample of its input in several ways, each in processes
// of its own, and compares the results.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/compare"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/local"
)

// Engine checks each job that it is given, one at a time. It also runs it on the
// sample, so that the next step of a flow has its input.
type Engine struct {
	Records int64    // of each source
	MayVary []string // the IDs of the jobs that have several right results
	Dir     string   // for temporary folders
	Log     io.Writer

	checked []string
	fault   error // so that a step's retries do not check it again
}

// Run implements [mapreduce.Engine].
func (e *Engine) Run(ctx context.Context, job mapreduce.AnyJob, opts mapreduce.Options) (result mapreduce.Result, err error) {
	j := jobdef.Of(job).Clone()
	j.Trial = e.Records
	p, err := plan.Check(j, opts, jobdef.Config{})
	if err = cmp.Or(e.fault, err); err != nil {
		return result, err
	}
	defer func() { err = p.HideError(err); e.fault = err }()
	// A loop's later rounds are like its second, and its last job only copies.
	if slices.Contains(e.checked, j.ID) || strings.HasSuffix(j.ID, "+finish") {
		return local.Engine{}.Run(ctx, jobdef.Hold(j), opts)
	}
	e.checked = append(e.checked, j.ID)
	t := &trial{Engine: e, Plan: p, params: map[string]string{}}
	for _, declared := range j.Params { // submit too works out the defaults only once
		if text, exact := declared.DefaultText(); exact && !declared.Secret && !declared.Required && !param.Partition(opts.Partition).Fills(declared.Name) {
			t.params[declared.Name] = text
		}
	}
	maps.Copy(t.params, p.Options.Params)
	if err := p.List(ctx); err != nil {
		return result, err
	}
	if err := t.checkFields(ctx); err != nil {
		return result, err
	}
	if result, err = (local.Engine{}).Run(ctx, jobdef.Hold(j), opts); err != nil {
		return result, err
	}
	return result, t.compare(ctx, result.Counters[task.Group][task.InputRecords])
}

// trial is the check of one job.
type trial struct {
	*Engine
	*plan.Plan
	params map[string]string
	want   []compare.Record
}

func (t *trial) say(format string, args ...any) {
	fmt.Fprintf(t.Log, "%s: %s\n", t.Job.ID, t.Hide(fmt.Sprintf(format, args...)))
}

func (t *trial) compare(ctx context.Context, records int64) error {
	first, err := t.play(ctx, plainest)
	if err != nil {
		return fmt.Errorf("in a process of its own, with no combiner: %w", err)
	}
	nextSecond := time.Now().Truncate(time.Second).Add(time.Second)
	t.want = t.records(first)
	id, _, _ := strings.Cut(t.Job.ID, "+")
	mayVary, runs := slices.Contains(t.MayVary, id), 2
	var found, again *compare.Difference
	for _, s := range scenarios {
		if !s.appliesTo(t.Job) {
			continue
		}
		d := t.differs(ctx, s)
		if d != nil && errors.Is(d.Err, errLost) {
			t.say("not checked with %s, since %v", s.name, d.Err)
			continue
		}
		if runs++; d == nil || d.Err == nil && mayVary && s.rearranges() {
			continue
		}
		// A scenario is not to blame for what it does not do twice.
		if found = d; t.differs(ctx, s) == nil {
			again, d.Cause = d, chance
		}
		break
	}
	time.Sleep(time.Until(nextSecond)) // a clock shows once it has ticked
	for i := 0; again == nil && (i == 0 || i < 4 && found != nil); i++ {
		again = t.differs(ctx, plainest)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case again != nil && (!mayVary || again.Err != nil):
		return again
	case found != nil && (again == nil || found.Err != nil):
		return found
	case again != nil:
		t.say("each run gives another result, so none was compared")
	case len(t.want) == 0:
		t.say("the sample gives no output, so there was little to compare: try more -records")
	default:
	}
	t.say("passed %d runs on %d records", runs, records)
	return nil
}

func (t *trial) differs(ctx context.Context, s scenario) *compare.Difference {
	got, err := t.play(ctx, s)
	d := &compare.Difference{Job: t.Job.ID, First: "In the plainest run", Second: "With " + s.name, Cause: s.cause.In(t.Job), Want: t.want, Err: err}
	if s.cause == compare.Splits && t.Job.Batches() {
		d.Cause = compare.Batches + " Or " + d.Cause
	}
	got.Emits = nil // only the first run's terms count
	d.Got = t.records(got)
	if d.Missing, d.Extra = compare.Unmatched(d.Want, d.Got, nil); err == nil && len(d.Missing)+len(d.Extra) == 0 {
		return nil
	}
	return d
}

// cells are compared one by one, so that each may be a rounded number.
type cells []string

func (c cells) String() string { return strings.Join(c, "\t") }

// records gives each line the values that it was computed from, which bound its rounding.
func (t *trial) records(r reply) (records []compare.Record) {
	terms := map[string]*compare.Terms{"": {}}
	if len(r.Emits) > 0 {
		wire := jobdef.TextualOf(t.Job)
		for _, e := range r.Emits {
			value := wire.Value(e.Value)
			terms[""].Values = append(terms[""].Values, value)
			if t.Job.Reducers == 0 && !wire.HasGroups() && e.Key != "" { // else keys may be summed together
				terms[e.Key] = cmp.Or(terms[e.Key], new(compare.Terms))
				terms[e.Key].Values = append(terms[e.Key].Values, value)
			}
		}
	}
	for _, l := range r.Lines {
		records = append(records, compare.Record{Value: cells(strings.Split(l.Text, "\t")), ID: l.Text, Terms: cmp.Or(terms[l.Key], terms[""])})
	}
	return records
}
