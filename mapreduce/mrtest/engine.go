package mrtest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/mapreduce"
)

// stepEngine runs the jobs of a flow, one at a time. It checks each in every scenario
// on the input that the flow gives it, so that a difference is laid at the right step.
type stepEngine struct {
	*settings
	t      testing.TB
	log    *logWriter
	flow   string
	result string           // the step that the test returns
	typed  map[string]input // by the path of the file that stands in for it
	ran    map[string]bool  // by job ID
	fault  error            // the first mistake: as an error of a step it would be retried
}

func (e *stepEngine) Run(ctx context.Context, anyJob mapreduce.AnyJob, opts mapreduce.Options) (mapreduce.Result, error) {
	job := jobdef.Of(anyJob)
	var first *plan.Plan
	d := &driver{expectations: e.expect(job.ID), t: e.t, ctx: ctx, log: e.log}
	d.rewire = func(overrides ...func(*di.Container)) (*jobdef.Checked, error) {
		j := job.Clone()
		j.Override = slices.Concat(j.Override, overrides)
		p, err := plan.Check(j, opts, jobdef.Config{})
		if err != nil {
			return nil, err
		}
		first = cmp.Or(first, p)
		return p.Checked, p.List(ctx)
	}
	r, err := e.runStep(d, func() *plan.Plan { return first })
	if e.ran[job.ID] = err == nil; errors.As(err, new(mistake)) {
		e.fault = cmp.Or(e.fault, err)
	}
	return mapreduce.Result{Counters: r.counters}, err
}

func (e *stepEngine) runStep(d *driver, planned func() *plan.Plan) (r result, err error) {
	if err := d.prepare(e.settings); err != nil {
		return r, err
	}
	p := planned()
	for _, split := range p.Splits(math.MaxInt32) {
		in, err := e.read(d.ctx, p, split)
		if err != nil {
			return r, err
		}
		d.inputs = append(d.inputs, sourced{in, split.From})
	}
	out, err := p.Begin(d.ctx)
	if err != nil {
		return r, err
	}
	defer out.Abort()
	if err := p.FS.MkdirAll(d.ctx, out.Dir()); err != nil {
		return r, err
	}
	d.dest.Create = func(name string) (io.WriteCloser, error) {
		return storage.Create(d.ctx, p.FS, storage.Join(out.Dir(), name))
	}
	if r, err = d.check(); err != nil {
		return r, err
	}
	own := slices.DeleteFunc(slices.Clone(e.readers), func(o outputReader) bool { return o.indexIn(d.Job) < 0 })
	if err := e.readOutputs(own, d.Job, r); err != nil {
		return r, err
	}
	return r, out.Commit(d.ctx)
}

// expect gives the expectations of one job. Of a loop, only the first two rounds are
// varied: the one that reads another step's output, and one that reads its own.
func (e *stepEngine) expect(id string) expectations {
	step, part, _ := strings.Cut(strings.TrimPrefix(id, e.flow+"."), "+")
	s := &settings{expectations: e.expectations}
	if s.compare, s.invariants = slices.Clip(s.compare), slices.Clip(s.invariants); step != e.result {
		s.invariants = nil
	}
	for _, o := range e.steps[step] {
		o.apply(s)
	}
	if s.once = s.once || e.ran[id] || part == "finish"; part == "finish" {
		s.invariants = nil
	}
	return s.expectations
}

func (e *stepEngine) read(ctx context.Context, p *plan.Plan, split plan.Split) (input, error) {
	if in := e.typed[split.Path]; in != nil {
		return in, nil
	}
	source := p.Open(ctx, split)
	var text []byte
	r, err := source.Open(0)
	if err == nil {
		text, err = io.ReadAll(r)
	}
	return textInput{file: split.Name, text: string(text), path: split.Path}, cmp.Or(err, source.Close())
}
