package local

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/hadoop/partition"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/shuffle/mem"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/mapreduce"
)

// run is one run of a job.
type run struct {
	*plan.Plan
	jobdef.Budget
	dir      string            // where the output is staged; empty for stdout
	stage    mapreduce.Storage // that dir is written on
	stop     context.CancelCauseFunc
	process  atomic.Pointer[jobdef.Process]
	progress progress
	gate     *mem.Gate
	maps     int             // how many map tasks there are
	forNamed int64           // what a task may hold back for the folders of named outputs
	ended    context.Context // done once Run has returned
}

// Splits are small enough to keep every worker busy to the end, and large
// enough that a task's set-up does not count.
const (
	minSplit        = 1 << 20
	maxSplit        = 32 << 20
	splitsPerCore   = 16
	splitsPerWorker = 4
)

func (r *run) execute(ctx context.Context) (err error) {
	routing, err := r.Route(ctx)
	if err != nil {
		return err
	}
	process, err := r.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, process.Close()) }()
	r.process.Store(process)
	wanted := max(splitsPerCore*min(r.Workers, runtime.GOMAXPROCS(0)), splitsPerWorker*r.Workers)
	splits := r.Splits(min(max(r.Size()/int64(wanted), minSplit), maxSplit))
	if r.Job.Reducer != nil && len(r.Job.Named) == 0 { // or else each split has a part file
		splits = plan.Taper(splits, r.Workers, runtime.GOMAXPROCS(0))
	}
	if r.Size() == 0 || r.Size() > minSplit { // a stream may be of any size
		defer mem.PadHeap(r.Memory)()
	}
	var size int64
	for _, s := range splits {
		size += s.Len()
	}
	r.progress.start(size, routing.Reducers)

	budget := r.Budget
	budget.Workers = min(r.Workers, r.gate.MaxTasks())
	budget.Memory -= forTasks(r.Memory)
	if r.maps = len(splits); len(r.Job.Named) > 0 {
		budget.Memory -= r.Memory / 8
		r.forNamed = r.Memory / 8 / int64(budget.Workers)
	}
	if r.Job.Reducer == nil {
		err := r.writeParts(ctx, len(splits), budget.Workers, budget.Memory, func(ctx context.Context, n int, out task.Sink) error {
			return r.mapSplit(ctx, n, splits[n], out)
		})
		return cmp.Or(err, r.JudgeInput(ctx, process.Counters()))
	}
	// Records that wait for their folder or their turn share the memory with the shuffle.
	forOutput := r.Memory / 16
	if r.Job.End.HasFolders() {
		forOutput = r.Memory / 4
	}
	budget.Memory -= forOutput
	shuffle := r.Job.Middle.Shuffle(ctx, r.Job, partition.Router(r.Job, routing), budget)
	defer func() {
		process.Count(task.SpilledBytes, shuffle.Spilled())
		err = cmp.Or(err, shuffle.Close())
	}()
	if err := cmp.Or(r.mapAll(ctx, splits, shuffle), r.JudgeInput(ctx, process.Counters())); err != nil {
		return err
	}
	process.NoteKeys(shuffle)
	err = r.writeParts(ctx, routing.Reducers, shuffle.MaxOpen(), forOutput, func(ctx context.Context, n int, out task.Sink) error {
		defer r.progress.reduced.Add(1)
		t := task.ReduceTask{Partition: n, Tasks: routing.Reducers, AtOnce: min(r.Workers, routing.Reducers), Out: out}
		return r.reduce(ctx, shuffle, t, forOutput/int64(shuffle.MaxOpen()))
	})
	if err != nil || len(r.SideFiles) == 0 {
		return err
	}
	return r.JudgeInput(ctx, process.Counters()) // again, since reducers read side files too
}

// mapAll makes a collector only when none is idle, so there are as many as tasks
// ever ran at once.
func (r *run) mapAll(ctx context.Context, splits []plan.Split, shuffle jobdef.Shuffle) error {
	idle := make(chan jobdef.Collector, min(r.Workers, len(splits)))
	err := r.parallel(ctx, len(splits), r.Workers, func(ctx context.Context, n int) error {
		var collector jobdef.Collector
		select {
		case collector = <-idle:
		default:
			collector = shuffle.Collector()
		}
		if err := collector.StartTask(ctx, splits[n].From); err != nil {
			return err
		}
		if err := r.mapSplit(ctx, n, splits[n], collector); err != nil {
			return err
		}
		collector.EndTask()
		idle <- collector
		return nil
	})
	if err != nil {
		return err
	}
	return r.parallel(ctx, len(idle), r.Workers, func(context.Context, int) error { return (<-idle).Close() })
}

func (r *run) mapSplit(ctx context.Context, n int, split plan.Split, out task.Sink) error {
	in := r.Open(ctx, split)
	defer r.progress.read(in, split.Len())()
	if f, ok := r.Job.Sources[split.From].Format.(interface{ ReaderMemory(mapreduce.Split) int64 }); ok {
		if err := guard.Protect(func() error { return mem.Reserve(ctx, mem.InputFormat, f.ReaderMemory(in)) }); err != nil {
			return cmp.Or(guard.Prefix(split.Path, err), in.Close())
		}
	}
	t := task.MapTask{Source: split.From, Partition: n, Tasks: r.maps, AtOnce: min(r.Workers, r.maps), Path: split.Path, In: in, Out: out}
	bad := output.BadFile{Create: r.creator(ctx), Part: n}
	if r.dir != "" {
		t.Keep = bad.Keep
	}
	err := r.also(ctx, spec.Map, n, func(also task.Opener) error {
		t.Also = also
		return r.process.Load().Map(t)
	})
	return cmp.Or(err, bad.Close(), in.Close())
}
