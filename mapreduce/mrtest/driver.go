package mrtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/mapreduce"
)

// driver runs one job on one test's inputs.
type driver[K, V, K2, V2 any] struct {
	*jobdef.Checked
	*settings
	ctx     context.Context
	log     *switchedWriter
	random  *rand.Rand
	sources []int // of each input
	wire    *wire[K, V]
}

type result[K, V any] struct {
	output   []mapreduce.Pair[K, V]
	counters Counters
	wiring   *jobdef.Checked // nil if it is faulty
}

// switchedWriter lets only the first run log, so that each line shows once.
type switchedWriter struct {
	t   testing.TB
	off bool
}

func (w *switchedWriter) Write(p []byte) (int, error) {
	if w.off {
		return len(p), nil
	}
	return w.t.Output().Write(p)
}

func prepare[I, K, V, K2, V2 any](t testing.TB, job *mapreduce.Job[I, K, V, K2, V2], s *settings, only string) (*driver[K, V, K2, V2], error) {
	j := jobdef.Of(job).Clone()
	j.Override = s.override
	d := &driver[K, V, K2, V2]{settings: s, ctx: t.Context(), log: &switchedWriter{t: t}, random: rand.New(rand.NewPCG(s.seed, 0))}
	s.Only, s.Files, s.Logger = only, sideFiles(s.files), slog.New(slog.NewTextHandler(d.log, nil))
	var err error
	if d.Checked, err = j.Prepare(s.Config); usage.Is(err) {
		return nil, fmt.Errorf("%w\nIn a test, mrtest.File gives a side file, and mrtest.Param a parameter or secret", err)
	} else if err != nil {
		return nil, err
	}
	if err := d.Unspent(); err != nil {
		return nil, disagreement(err.Error())
	}
	for _, in := range s.inputs {
		source := slices.IndexFunc(j.Sources, func(s jobdef.Source) bool { return !j.IsJoin() || s.Name == in.name() })
		if source < 0 {
			return nil, disagreement(fmt.Sprintf("the join %s has no source %q: give each source with mrtest.Input or mrtest.InputText", j.Name, in.name()))
		}
		d.sources = append(d.sources, source)
	}
	if j.Reducer != nil {
		d.wire = newWire[K, V](j)
	}
	return d, nil
}

// machines stands for the processes of a cluster, which share nothing.
type machines struct {
	*jobdef.Checked
	ctx      context.Context
	current  *jobdef.Process
	counters Counters
}

// onMachines runs body, and gives the counters of all the processes it used.
func (d *driver[K, V, K2, V2]) onMachines(body func(*machines) error) (counters Counters, err error) {
	m := &machines{Checked: d.Checked, ctx: d.ctx, counters: Counters{}}
	defer func() {
		d.log.off = true
		counters, err = m.counters, errors.Join(err, m.end())
	}()
	return nil, body(m)
}

// process gives the process for task n of count. Starting one may load a side
// file, so there are only a few.
func (m *machines) process(n, count int) (_ *jobdef.Process, err error) {
	const most = 8
	if m.current != nil && (count == 1 || n%((count+most-1)/most) != 0) {
		return m.current, nil
	}
	if err := m.end(); err != nil {
		return nil, err
	}
	m.current, err = m.Start(m.ctx)
	return m.current, err
}

func (m *machines) end() error {
	p := m.current
	if m.current = nil; p == nil {
		return nil
	}
	err := p.Close()
	all := p.Counters()
	for name, n := range all[m.Job.Name] {
		m.counters[name] += n
	}
	if n := all[task.Group][task.BadRecords]; n > 0 {
		m.counters[task.BadRecords] += n
	}
	return err
}

// mapAll runs the map tasks, each with the sink that out gives it.
func (d *driver[K, V, K2, V2]) mapAll(m *machines, maps amount, out func(t task.MapTask) task.Sink) error {
	var tasks []task.MapTask
	for i, in := range d.inputs {
		var cuts []int
		if maps != plain {
			cuts = in.cuts(mapreduce.Splitting(d.Job.Sources[d.sources[i]].Splitting))
		}
		if maps == partly {
			d.random.Shuffle(len(cuts), func(i, j int) { cuts[i], cuts[j] = cuts[j], cuts[i] })
			cuts = slices.Sorted(slices.Values(cuts[:min(len(cuts), 2)]))
		}
		start := 0
		for _, end := range append(cuts, math.MaxInt) {
			tasks = append(tasks, task.MapTask{Source: d.sources[i], Partition: len(tasks), In: in.split(start, end)})
			start = end
		}
	}
	for n, t := range tasks {
		count := len(tasks)
		if maps == plain {
			count = 1
		}
		p, err := m.process(n, count)
		if err != nil {
			return err
		}
		t.Out = out(t)
		if err := p.Map(t); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver[K, V, K2, V2]) reduceAll(m *machines, reducers amount, records []record, out task.Sink) error {
	var parts []part
	if err := guard.Protect(func() error { parts = d.wire.partition(records, reducers); return nil }); err != nil {
		return fmt.Errorf("PartitionBy: %w", err)
	}
	for n, part := range parts {
		p, err := m.process(n, len(parts))
		if err != nil {
			return err
		}
		if err := p.Reduce(task.ReduceTask{Partition: part.number, In: &groups[K, V]{wire: d.wire, rest: part.records}, Out: out}); err != nil {
			return err
		}
	}
	return nil
}

// capture is a sink that appends a copy of each record to pairs.
func capture[K, V any](pairs *[]mapreduce.Pair[K, V]) task.SinkFunc[K, V] {
	duplicate := copier[mapreduce.Pair[K, V]]()
	return func(key K, value V) {
		*pairs = append(*pairs, mapreduce.Pair[K, V]{Key: key, Value: value})
		duplicate(&(*pairs)[len(*pairs)-1])
	}
}

func (d *driver[K, V, K2, V2]) run(w way) (r result[K2, V2], err error) {
	first, out := !d.log.off, capture(&r.output)
	if r.wiring = d.Checked; first && d.wire != nil {
		keep := out
		out = func(key K2, value V2) {
			keep(key, value)
			d.wire.origins = append(d.wire.origins, d.wire.reducing)
		}
	}
	r.counters, err = d.onMachines(func(m *machines) error {
		var err error
		if d.wire == nil {
			err = d.mapAll(m, w.maps, func(task.MapTask) task.Sink { return out })
		} else {
			err = d.mapReduce(m, w, first, out)
		}
		if err == nil && first && m.current != nil {
			err = write(m.current, r.output)
		}
		return err
	})
	return r, err
}

func (d *driver[K, V, K2, V2]) mapReduce(m *machines, w way, verify bool, out task.Sink) error {
	var records []record
	d.wire.verify = verify
	err := d.mapAll(m, w.maps, func(t task.MapTask) task.Sink { return d.wire.sink(&records, t.Source) })
	if err = cmp.Or(err, d.wire.lost); err != nil {
		return err
	}
	if err := guard.Protect(func() (err error) { records, err = d.wire.arrange(records, w, d.random); return err }); err != nil {
		return fmt.Errorf("Combine: %w", err) //nolint:staticcheck // the method's name
	}
	if w.apart {
		if err := m.end(); err != nil {
			return err
		}
	}
	return d.reduceAll(m, w.reducers, records, out)
}

// write passes the output through the job's format and OutputBy, which may refuse it.
func write[K, V any](p *jobdef.Process, pairs []mapreduce.Pair[K, V]) error {
	dest := output.To(io.Discard)
	dest.Memory = math.MaxInt64
	return p.Output(dest, func(sink task.Sink) error {
		return guard.Protect(func() error {
			emit := sink.(task.Emitter[K, V]).Emit()
			for _, pair := range pairs {
				emit(pair.Key, pair.Value)
			}
			return nil
		})
	})
}

func (d *driver[K, V, K2, V2]) mapAlone() (r result[K, V], err error) {
	out := capture(&r.output)
	r.counters, err = d.onMachines(func(m *machines) error {
		return d.mapAll(m, plain, func(task.MapTask) task.Sink { return out })
	})
	return r, err
}

func (d *driver[K, V, K2, V2]) reduceAlone(key K, values []V) (r result[K2, V2], err error) {
	if d.wire == nil {
		return r, fmt.Errorf("job %s has no reducer", d.Job.Name)
	}
	var records []record
	err = guard.Protect(func() (err error) {
		emit := d.wire.sink(&records, 0)
		for _, v := range values {
			emit(key, v)
		}
		records, err = d.wire.arrange(records, way{}, nil)
		return err
	})
	if err != nil {
		return r, err
	}
	out := capture(&r.output)
	r.counters, err = d.onMachines(func(m *machines) error { return d.reduceAll(m, plain, records, out) })
	return r, err
}
