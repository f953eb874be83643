package local

import (
	"context"
	"runtime"
	"runtime/metrics"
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
	limit = min(limit, count)
	allowed := min(limit, runtime.GOMAXPROCS(0))
	ended := make(chan int64, limit) // the memory that each task needed
	sample := time.NewTicker(sampleEvery)
	defer sample.Stop()
	var running, idle int
	var expected int64
	for n := 0; n < count && ctx.Err() == nil; {
		if running == allowed || len(ended) > 0 {
			if allowed == limit {
				sample.Stop()
			}
			select {
			case expected = <-ended:
				running--
			case <-sample.C:
				if idle++; !coreIsIdle() || r.gate.Crowded() {
					idle = 0
				} else if idle == idleSamples {
					idle, allowed = 0, min(2*allowed, limit)
				}
			}
			continue
		}
		taskCtx, ticket, err := r.gate.Enter(ctx, expected)
		if err != nil {
			break
		}
		// A task that is left behind must not starve the other runs of a flow.
		cancel := context.AfterFunc(r.ended, func() { ticket.Leave() })
		number := n
		go guard.Run(func() error { return task(taskCtx, number) }, func(err error) {
			if err != nil {
				r.stop(err)
			}
			cancel()
			ended <- ticket.Leave()
		})
		n, running = n+1, running+1
	}
	for range running {
		<-ended
	}
	return context.Cause(ctx)
}

// coreIsIdle asks Go's scheduler, whose answer does not depend on other processes.
func coreIsIdle() bool {
	s := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(s)
	return int(s[0].Value.Uint64()+s[1].Value.Uint64()) <= runtime.GOMAXPROCS(0) // the caller is one of them
}
