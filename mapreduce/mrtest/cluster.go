package mrtest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/compare"
	"github.com/sluice/sluice/internal/jobdef/output"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/mapreduce"
)

// cluster is one run of a job. It stands for several processes, which share nothing.
type cluster struct {
	*driver
	scenario
	result
	checked *jobdef.Checked
	current *jobdef.Process

	// What the reducer was sent, whose size bounds rounding errors.
	terms    map[string]*compare.Terms // by key
	allTerms *compare.Terms
	lost     error
}

// attempt is one try at a task. It keeps what it emits, until the task is known to count.
type attempt struct {
	process *jobdef.Process
	number  int
	// emitting is called before each emit.
	emitting func()
	shuffled []emitted
	output   []compare.Record
	named    map[string][]compare.Record
	// tasks is how many its phase has, and atOnce how many of them run beside each other.
	tasks, atOnce int
}

// taskFunc runs an attempt.
type taskFunc func(*attempt) error

// process gives the process for task n of count. Starting one may load a side
// file, so there are only a few.
func (c *cluster) process(n, count int) (_ *jobdef.Process, err error) {
	const most = 8
	if c.current != nil && (count == 1 || n%((count+most-1)/most) != 0) {
		return c.current, nil
	}
	if err := c.endProcess(); err != nil {
		return nil, err
	}
	c.current, err = c.checked.Start(c.ctx)
	return c.current, err
}

func (c *cluster) endProcess() error {
	p := c.current
	if c.current = nil; p == nil {
		return nil
	}
	err := p.Close()
	for group, counters := range p.Counters() {
		if c.counters[group] == nil {
			c.counters[group] = Counters{}
		}
		for name, n := range counters {
			c.counters[group][name] += n
		}
	}
	return err
}

// phase runs tasks, in one process unless spread is set, and keeps what they emit.
func (c *cluster) phase(tasks []taskFunc, spread bool) error {
	if c.together {
		return c.atOnce(tasks)
	}
	count, last := 1, 0
	if spread && c.round < minRounds { // later rounds only try more splits, which is cheaper in one
		count = len(tasks)
	}
	if c.retried {
		last = 1
	}
	for number := range last + 1 {
		for n, run := range tasks {
			p, err := c.process(n, count)
			if err != nil {
				return err
			}
			a := &attempt{process: p, number: number, emitting: func() {}, tasks: len(tasks), atOnce: 1}
			if err = run(a); number == last {
				c.keep(a)
			}
			if err != nil {
				return err
			}
		}
		if number < last {
			if err := c.endProcess(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *cluster) keep(a *attempt) {
	c.shuffled, c.outputs[mainOutput] = append(c.shuffled, a.shuffled...), append(c.output(), a.output...)
	for name, records := range a.named {
		c.outputs[name] = append(c.outputs[name], records...)
	}
}

// job runs every phase.
func (c *cluster) job() error {
	if err := c.mapOnly(); err != nil || c.stopAfterMap {
		return err
	}
	if c.wire != nil {
		if c.apart {
			if err := c.endProcess(); err != nil {
				return err
			}
		}
		if err := c.reduce(); err != nil {
			return err
		}
	}
	if !c.first {
		return nil
	}
	p, err := c.process(0, 1)
	if err != nil {
		return err
	}
	return c.write(p, c.dest, c.result)
}

// mapOnly runs the map phase.
func (c *cluster) mapOnly() error {
	var tasks []taskFunc
	for _, in := range c.inputs {
		for _, open := range c.splits(in) {
			partition := len(tasks)
			tasks = append(tasks, func(a *attempt) error {
				split := open()
				return a.process.Map(task.MapTask{
					Source: in.source, Partition: partition, Attempt: a.number, Tasks: a.tasks, AtOnce: a.atOnce,
					Path: spec.PathOf(split), In: split, Out: c.mapSink(a, in.source), Also: c.also(a, noTerms), BatchSize: c.batchSize,
				})
			})
		}
	}
	return cmp.Or(c.phase(tasks, c.maps != plain), c.lost)
}

// splits divides one input between map tasks.
func (c *cluster) splits(in sourced) (opens []func() spec.Split) {
	source := c.Job.Sources[in.source]
	whole := func() spec.Split { return in.split(0, math.MaxInt) }
	if c.copies > 0 {
		// A mapper that is given whole files may rightly keep state within one.
		repeater, ok := source.Mapper.(task.Repeater)
		switch {
		case !ok || source.Splitting == mapreduce.ByFile:
			return append(opens, whole)
		case c.maps == plain:
			return append(opens, func() spec.Split { return repeater.Repeat(c.copies, whole) })
		}
		return slices.Repeat(append(opens, whole), c.copies)
	}
	var cuts []int
	if c.maps != plain {
		cuts = in.cuts(source.Splitting)
	}
	if c.maps == randomly {
		cuts = c.chooseCuts(cuts, in.source)
	}
	start := 0
	for _, end := range append(cuts, math.MaxInt) {
		from := start
		opens, start = append(opens, func() spec.Split { return in.split(from, end) }), end
	}
	return opens
}

func noTerms() *compare.Terms { return nil }

func (c *cluster) mapSink(a *attempt, source int) task.Sink {
	if c.wire == nil {
		return c.outputSink(a, noTerms)
	}
	use := func(key, value string) {
		a.emitting()
		a.shuffled = append(a.shuffled, emitted{key, value, source})
	}
	if !c.first && !c.reference {
		return c.wire.Sink(use, nil)
	}
	if c.terms == nil {
		c.terms, c.allTerms = map[string]*compare.Terms{}, &compare.Terms{Copies: c.copies}
	}
	return c.wire.Sink(use, func(sent, back any, err error) {
		if c.lost == nil {
			c.lost = cmp.Or(err, loss(sent, back))
		}
		key, value := a.shuffled[len(a.shuffled)-1].key, valueOfPair(back)
		if c.terms[key] == nil {
			c.terms[key] = &compare.Terms{Copies: c.copies}
		}
		c.terms[key].Values, c.allTerms.Values = append(c.terms[key].Values, value), append(c.allTerms.Values, value)
	})
}

func (c *cluster) outputSink(a *attempt, terms func() *compare.Terms) task.Sink {
	return c.end.Capture(func(captured output.Captured) {
		a.emitting()
		r := recordOf(captured)
		r.Terms = terms()
		a.output = append(a.output, r)
	})
}

// reduce shuffles what the mappers emitted, and runs the reduce phase.
func (c *cluster) reduce() error {
	parts, err := c.shuffle(c.shuffled)
	if err != nil {
		return err
	}
	var tasks []taskFunc
	for _, part := range parts {
		tasks = append(tasks, func(a *attempt) error {
			rest, terms := slices.Repeat(part.groups, max(c.keyCopies, 1)), c.allTerms
			in := c.wire.Groups(func() (string, []string) {
				if terms = c.allTerms; len(rest) == 0 {
					return "", nil
				}
				g := rest[0]
				if rest = rest[1:]; c.keysAreIndependent() {
					terms = c.terms[g.key]
				}
				return g.key, g.values
			})
			current := func() *compare.Terms { return terms }
			return a.process.Reduce(task.ReduceTask{
				Partition: part.number, Attempt: a.number, Tasks: max(c.Job.Reducers, parts[len(parts)-1].number+1), AtOnce: a.atOnce,
				In: in, Out: c.outputSink(a, current), Also: c.also(a, current),
			})
		})
	}
	return c.phase(tasks, true)
}

// keysAreIndependent reports whether the reducer may carry nothing from key to key.
func (d *driver) keysAreIndependent() bool { return d.Job.Reducers == 0 && !d.wire.HasGroups() }

func reduceAlone[K, V any](c *cluster, key K, values []V) error {
	if c.wire == nil {
		return fmt.Errorf("job %s has no reducer", c.Job.Name)
	}
	err := guard.Protect(func() error {
		emit := c.wire.Sink(func(k, v string) { c.shuffled = append(c.shuffled, emitted{key: k, value: v}) }, nil).(task.Emitter[K, V]).Emit()
		for _, v := range values {
			emit(key, v)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.reduce()
}

// write passes a result through the job's formats and OutputBy, which may refuse it.
func (d *driver) write(p *jobdef.Process, dest output.Dest, r result) error {
	if err := p.Output(dest, func(sink task.Sink) error { return replay(d.end, sink, r.output()) }); err != nil {
		return err
	}
	return d.writeNamed(p, dest, r)
}

func replay(end output.Recorder, sink task.Sink, records []compare.Record) error {
	return guard.Protect(func() error {
		emit := end.Replay(sink)
		for _, r := range records {
			emit(r.Value)
		}
		return nil
	})
}
