package mrtest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/internal/jobdef/compare"
	"github.com/sluice/sluice/internal/task"
)

const (
	// A Go map of two keys comes out in its usual order 7 times in 8, so it takes
	// about 50 runs to see the other one 999 times in 1,000.
	maxRounds, minRounds = 48, 3
	// roundsBudget is how many records the random rounds may read in all.
	roundsBudget = 1000
	// longTask is more records than the usual sizes of a batch, 1,000 and 1,024.
	longTask = 1100
	// timeBudget bounds each kind of repetition, for a job that is slow even on a few records.
	timeBudget = 2 * time.Second
)

// check runs a job in every scenario, and returns the result of the plainest.
func (d *driver) check() (result, error) {
	first, err := d.run(scenario{first: true})
	if err != nil {
		return first, err
	}
	if err := d.holds(scenario{}, first); err != nil || d.once {
		return first, err
	}
	c := checker{driver: d, want: first, records: max(int(first.counters[task.Group][task.InputRecords]), 1)}
	if len(d.fakes) > 0 { // the first run's may have served other steps
		if c.want, err = d.run(scenario{reference: true}); err != nil {
			return first, err
		}
	}
	for _, check := range []func() error{c.lookUpAtOnce, c.changeOneThing, c.changeAtRandom, c.leaveOutSides, c.lengthenMaps, c.lengthenReduces, c.runAtOnce} {
		if err := check(); err != nil {
			return first, err
		}
	}
	return first, nil
}

// checker holds scenarios against one that ran as base.
type checker struct {
	*driver
	base    scenario
	want    result
	records int // of the input
}

func (c checker) changeOneThing() error {
	for _, s := range singleChanges {
		if c.applies(s) {
			if err := c.try(s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c checker) changeAtRandom() error {
	s := mixed
	for s.round = range c.affordable(min(max(roundsBudget/c.records, minRounds), maxRounds), "random scenarios") {
		// Tasks cost most of the time, and it is the splits that need many tries.
		if s.reducers = plain; s.round%8 == 0 {
			s.reducers = randomly
		}
		fault := c.differs(s)
		if fault == nil {
			continue
		}
		for _, part := range partsOfMixed {
			if part.round = s.round; c.applies(part) {
				if err := c.try(part); err != nil {
					return err
				}
			}
		}
		return c.unlessByChance(s, fault)
	}
	return nil
}

// affordable cuts down a number of runs that would take too long.
func (c checker) affordable(runs int, what string) int {
	most := max(int(timeBudget/max(c.fastest, 1)), minRounds)
	if runs > most {
		c.t.Logf("mrtest: job %s takes %v a run, so it gets %d %s, not %d", c.Job.Name, c.fastest.Round(time.Millisecond), most, what, runs)
	}
	return min(runs, most)
}

// lengthenMaps compares one task that reads the input many times over with a task for each copy.
func (c checker) lengthenMaps() error {
	copies := (longTask + c.records - 1) / c.records
	if len(c.invariants) > 0 || copies == 1 {
		return nil
	}
	copies = c.affordable(copies, "copies of the input")
	long := scenario{copies: copies, name: fmt.Sprintf("%d copies of the input in one map task", copies), cause: compare.LongTask}
	c.base = scenario{copies: copies, maps: fully, name: fmt.Sprintf("%d copies of the input, each in a map task", copies)}
	// Most mappers just emit as many times as much. That spares the reducer, whose work may be quadratic.
	if c.wire != nil && len(c.fakes)+len(c.Job.Named) == 0 {
		mapsOnly := long
		mapsOnly.stopAfterMap = true
		if got, err := c.onCluster(mapsOnly, (*cluster).job); err == nil && isMultiple(got.shuffled, c.want.shuffled, copies) {
			return nil
		}
	}
	var err error
	c.base.reference = true
	if c.want, err = c.run(c.base); err != nil {
		return nil
	}
	got, err := c.run(long)
	// A mapper may refuse a record that it has seen, and a task's bad records add up.
	if err != nil {
		return nil
	}
	return c.unlessByChance(long, c.verdict(long, got, nil))
}

func isMultiple(many, one []emitted, times int) bool {
	left := map[emitted]int{}
	for _, e := range one {
		left[e] += times
	}
	for _, e := range many {
		if left[e]--; left[e] < 0 {
			return false
		}
	}
	return len(many) == times*len(one)
}

// lengthenReduces gives one reducer its keys many times over. No cluster does, so
// all that counts is more output than there are copies: some has been sent twice.
func (c checker) lengthenReduces() error {
	keys := int(c.want.counters[task.Group][task.ReducedKeys])
	if c.wire == nil || keys == 0 || !c.keysAreIndependent() || len(c.invariants) > 0 {
		return nil
	}
	copies := min((longTask+keys-1)/keys, 10*longTask/len(c.want.shuffled))
	if copies <= 1 {
		return nil
	}
	copies = c.affordable(copies, "copies of the keys")
	got, err := c.onCluster(scenario{keyCopies: copies}, (*cluster).job)
	if each := len(c.want.output()); err == nil && len(got.output()) > copies*each {
		return mistake(fmt.Sprintf("job %s emits %d records for %d keys, but %d for %d times as many.\nLikely cause: %s",
			c.Job.Name, each, keys, len(got.output()), copies, compare.LongTask))
	}
	return nil
}

// leaveOutSides gives a typed join each source alone, since a test's keys often all match.
// The reducer may refuse such rows with an error, but not crash on them.
func (c checker) leaveOutSides() error {
	if c.Job.Regroup == nil {
		return nil
	}
	for n, source := range c.Job.Sources {
		without := *c.driver
		without.inputs = slices.DeleteFunc(slices.Clone(c.inputs), func(in sourced) bool { return in.source == n })
		if _, err := without.run(scenario{}); err != nil && strings.Contains(err.Error(), "nil pointer dereference") {
			return mistake(c.Hide(fmt.Sprintf("job %s fails on a key that %s lacks: %v\nLikely cause: %s", c.Job.Name, source.Name, err, compare.MissingSide)))
		}
	}
	return nil
}

// raced runs something for the race detector alone. The results do not count, since no
// engine runs a task twice in one process.
func (c checker) raced(what string, cause compare.Cause, run func() (result, error)) error {
	before := c.t.Failed() // which takes in the race detector's reports
	if _, _ = run(); before || !c.t.Failed() {
		return nil
	}
	return mistake(fmt.Sprintf("job %s fails when its %s run at once, as the report above shows.\nLikely cause: %s", c.Job.Name, what, cause))
}

// lookUpAtOnce overlaps a task's calls of Lookup, of which a test's input seldom fills two.
func (c checker) lookUpAtOnce() error {
	if !c.Job.Batches() {
		return nil
	}
	if err := c.raced("lookups", compare.LookupRace, func() (result, error) { return c.run(smallBatches) }); err != nil {
		return err
	}
	return c.try(smallBatches)
}

// runAtOnce lets the race detector see what tasks share.
func (c checker) runAtOnce() error {
	if err := c.raced("tasks", compare.FunctionRace, func() (result, error) { return c.callAtOnce(c.want) }); err != nil || c.serial {
		return err
	}
	twins := func() (result, error) { return c.onCluster(scenario{together: true, twins: true}, (*cluster).job) }
	if err := c.raced("tasks", compare.Race, twins); err != nil {
		return err
	}
	return c.differs(concurrent)
}

// try runs s, and reports a difference with its likely cause.
func (c checker) try(s scenario) error { return c.unlessByChance(s, c.differs(s)) }

func (c checker) differs(s scenario) error {
	got, err := c.run(s)
	return c.verdict(s, got, err)
}

// unlessByChance returns the fault that s showed, unless the job differs even from itself.
func (c checker) unlessByChance(s scenario, fault error) error {
	if fault == nil || len(c.invariants) > 0 {
		return fault
	}
	again := c.base
	again.name, again.cause, again.reference = unchanged.name, unchanged.cause, false
	records := c.records * max(c.base.copies, 1)
	for range min(max(10*roundsBudget/records, minRounds), 3*maxRounds, 1+int(timeBudget/max(c.fastest, 1))) {
		if got, err := c.run(again); err == nil {
			if err := c.verdict(again, got, nil); err != nil {
				return err
			}
		}
	}
	if difference, ok := fault.(*difference); ok && c.differs(s) == nil {
		difference.Cause = compare.Chance
	}
	return fault
}

// difference is a [mistake] whose cause can still be changed.
type difference struct {
	compare.Difference
	hide func(string) string
}

func (d *difference) Error() string { return d.hide(d.Difference.Error()) }
func (d *difference) Unwrap() error { return mistake(d.Error()) }

// verdict reports how the outcome of s departs from what is wanted.
func (c checker) verdict(s scenario, got result, err error) error {
	d := compare.Difference{Job: c.Job.Name, First: "In the plainest run", Second: c.heading(s), Want: c.want.output(), Err: err, Cause: s.cause.In(c.Job)}
	if c.base.name != "" {
		d.First = "With " + c.base.name
	}
	if err != nil {
		return &difference{d, c.Hide}
	}
	if err := c.holds(s, got); err != nil {
		return err
	}
	either := maps.Clone(got.outputs)
	maps.Copy(either, c.want.outputs)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		// What a job may vary, it may vary in all its outputs; its side effects it may not.
		if len(c.invariants) > 0 && !slices.ContainsFunc(c.fakes, func(f fake) bool { return f.name == name }) {
			continue
		}
		d.Want, d.Got = c.want.outputs[name], got.outputs[name]
		if d.Missing, d.Extra = compare.Unmatched(d.Want, d.Got, c.equalFor(name)); len(d.Missing)+len(d.Extra) == 0 {
			continue
		}
		if name != mainOutput {
			d.First, d.Second = d.First+", "+name+" has", d.Second+", it has"
		}
		return &difference{d, c.Hide}
	}
	return nil
}

func (d *driver) heading(s scenario) string {
	if s.name == "" {
		return "In the plainest run"
	}
	return fmt.Sprintf("With %s (seed %d)", s.name, d.seed)
}

// equalFor is the test's own comparison of an output's records, or nil.
func (d *driver) equalFor(name string) func(a, b any) bool {
	if len(d.compare) == 0 || name != mainOutput {
		return nil
	}
	return func(a, b any) bool {
		return cmp.Equal(reflect.ValueOf(a).Elem().Interface(), reflect.ValueOf(b).Elem().Interface(), everyField, cmp.Options(d.compare))
	}
}

// holds checks the invariants on the result of s.
func (d *driver) holds(s scenario, r result) error {
	for _, inv := range d.invariants {
		if err := inv.holds(r.output()); err != nil {
			return mistake(d.Hide(fmt.Sprintf("job %s breaks its invariant: %v\n%s:%s", d.Job.Name, err, d.heading(s), compare.Listing(r.output()))))
		}
	}
	return nil
}
