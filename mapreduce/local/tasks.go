package local

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/task/guard"
)

// More tasks than cores only help if tasks wait. So a phase starts with one for
// each core, and doubles that whenever idleSamples in a row find a core idle.
const (
	sampleEvery = 2 * time.Millisecond
	idleSamples = 16
)

// parallel runs the tasks numbered below count, at most limit at once. They start
// in order, each when the gate has room for it. The first error stops the run.
func (r *run) parallel(ctx context.Context, count, limit int, task func(ctx context.Context, n int) error) error {
	q := taskQueue{run: r, count: count, task: task}
	limit = min(limit, count)
	var workers sync.WaitGroup
	var started int
	emptied := make(chan struct{}, limit)
	grow := func(to int) {
		for ; started < min(to, limit); started++ {
			// A goroutine takes task after task: growing a new stack costs as much as a small task.
			workers.Go(func() {
				defer func() { emptied <- struct{}{} }()
				for q.runNext(ctx) {
					continue
				}
			})
		}
	}
	grow(runtime.GOMAXPROCS(0))
	sample := time.NewTicker(sampleEvery)
	for idle := 0; started < limit; {
		select {
		case <-emptied:
			limit = started
		case <-sample.C:
			if idle++; !coreIsIdle() || r.gate.Crowded() {
				idle = 0
			} else if idle == idleSamples {
				idle = 0
				grow(2 * started)
			}
		}
	}
	sample.Stop()
	workers.Wait()
	return context.Cause(ctx)
}

// taskQueue hands out the tasks of one phase.
type taskQueue struct {
	*run
	count    int
	task     func(ctx context.Context, n int) error
	expected atomic.Int64 // the memory that the last task needed

	mu   sync.Mutex // held at the gate, so that tasks enter in order
	next int
}

// runNext runs one task, or reports that no more are to start.
func (q *taskQueue) runNext(ctx context.Context) bool {
	q.mu.Lock()
	n := q.next
	if q.next++; n >= q.count || ctx.Err() != nil {
		q.mu.Unlock()
		return false
	}
	ctx, ticket, err := q.gate.Enter(ctx, q.expected.Load())
	q.mu.Unlock()
	if err != nil {
		return false
	}
	// A task that is left behind must not starve the other runs of a flow.
	cancel := context.AfterFunc(q.ended, func() { ticket.Leave() })
	guard.Run(func() error { return q.task(ctx, n) }, func(err error) {
		if err != nil {
			q.stop(err)
		}
		cancel()
		q.expected.Store(ticket.Leave())
	})
	return true
}

// coreIsIdle asks Go's scheduler, whose answer does not depend on other processes.
func coreIsIdle() bool {
	s := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(s)
	return int(s[0].Value.Uint64()+s[1].Value.Uint64()) <= runtime.GOMAXPROCS(0) // the caller is one of them
}
