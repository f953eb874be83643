package local

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/hadoop/partition"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
)

// run is one run of a job.
type run struct {
	*plan.Plan
	jobdef.Budget
	dir      string // where the output is staged; empty for stdout
	stop     context.CancelCauseFunc
	process  atomic.Pointer[jobdef.Process]
	progress progress
	slots    chan struct{}
	ended    context.Context // done once Run has returned
}

// Splits are small enough to keep every worker busy to the end, and large
// enough that a task's set-up does not count.
const (
	minSplit        = 1 << 20
	maxSplit        = 32 << 20
	splitsPerWorker = 16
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
	splits := r.Splits(min(max(r.Size()/int64(splitsPerWorker*r.Workers), minSplit), maxSplit))
	if r.Size() == 0 || r.Size() > minSplit { // a stream may be of any size
		defer mem.PadHeap(r.Memory)()
	}
	r.progress.start(r.Size(), routing.Reducers)

	if r.Job.Reducer == nil {
		return r.writeParts(ctx, len(splits), r.Memory, func(n int, out task.Sink) error {
			return r.mapSplit(ctx, n, splits[n], out)
		})
	}
	// Records that wait for their folder share the memory with the shuffle.
	budget, forOutput := r.Budget, r.Memory/16
	if r.Job.End.HasFolders() {
		forOutput = r.Memory / 4
		budget.Memory -= forOutput
	}
	shuffle := r.Job.Middle.Shuffle(ctx, r.Job, partition.Router(r.Job, routing), budget)
	defer func() {
		process.Count(task.SpilledBytes, shuffle.Spilled())
		err = cmp.Or(err, shuffle.Close())
	}()
	if err := r.mapAll(ctx, splits, shuffle); err != nil {
		return err
	}
	return r.writeParts(ctx, routing.Reducers, forOutput, func(n int, out task.Sink) error {
		groups := shuffle.Groups(n)
		defer groups.Close()
		defer r.progress.reduced.Add(1)
		return process.Reduce(task.ReduceTask{Partition: n, In: groups, Out: out})
	})
}

func (r *run) mapAll(ctx context.Context, splits []plan.Split, shuffle jobdef.Shuffle) error {
	return r.parallel(ctx, len(splits), func(next func() (int, bool)) error {
		collector := shuffle.Collector()
		for n, ok := next(); ok; n, ok = next() {
			if err := collector.Source(splits[n].From); err != nil {
				return err
			}
			if err := r.mapSplit(ctx, n, splits[n], collector); err != nil {
				return err
			}
		}
		return collector.Close()
	})
}

func (r *run) mapSplit(ctx context.Context, n int, split plan.Split, out task.Sink) error {
	in := r.Open(ctx, split)
	defer r.progress.read(in, split.Len())()
	t := task.MapTask{Source: split.From, Partition: n, Path: split.Path, In: in, Out: out}
	bad := output.BadFile{Create: r.creator(ctx, ""), Part: n}
	if r.dir != "" {
		t.Keep = bad.Keep
	}
	return cmp.Or(r.process.Load().Map(t), bad.Close(), in.Close())
}

// parallel has workers take the numbers below count, in order. The first error
// stops the run.
func (r *run) parallel(ctx context.Context, count int, worker func(next func() (int, bool)) error) error {
	var taken atomic.Int64
	var wg sync.WaitGroup
	for range min(r.Workers, count) {
		wg.Go(func() {
			s := slot{pool: r.slots, ended: r.ended}
			defer s.release()
			next := func() (int, bool) {
				// Giving way between tasks lets other runs have their turn.
				if taken.Load() < int64(count) {
					s.release()
					s.acquire(ctx)
				}
				n := int(taken.Add(1) - 1)
				return n, n < count && ctx.Err() == nil
			}
			guard.Run(func() error { return worker(next) }, func(err error) {
				if err != nil {
					r.stop(err)
				}
			})
		})
	}
	wg.Wait()
	return context.Cause(ctx)
}

// slot is one worker's claim on a pool that runs share. A nil pool has no limit.
type slot struct {
	pool  chan struct{}
	ended context.Context
	keep  func() bool // while it is held: takes back the duty to free it
}

func (s *slot) acquire(ctx context.Context) {
	if s.pool == nil {
		return
	}
	select {
	case s.pool <- struct{}{}:
		// A task that is left behind must not starve the other runs.
		s.keep = context.AfterFunc(s.ended, func() { <-s.pool })
	case <-ctx.Done():
	}
}

func (s *slot) release() {
	if s.keep != nil && s.keep() {
		<-s.pool
	}
	s.keep = nil
}
