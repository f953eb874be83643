package mrtest

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/task/guard"
)

// atOnce runs tasks in one process, a few at a time.
func (c *cluster) atOnce(tasks []taskFunc) error {
	p, err := c.process(0, 1)
	if err != nil {
		return err
	}
	for wave := range slices.Chunk(tasks, 4) {
		runs := wave
		if c.twins {
			runs = slices.Repeat(wave, 2)
		}
		attempts := make([]*attempt, len(runs))
		err := overlap(len(runs), func(i int, meet func()) error {
			attempts[i] = &attempt{process: p, number: i / len(wave), emitting: meet, tasks: len(tasks), atOnce: len(wave)}
			return runs[i](attempts[i])
		})
		if err != nil {
			return err
		}
		for _, a := range attempts[:len(wave)] {
			c.keep(a)
		}
	}
	return nil
}

// callAtOnce has two goroutines call the functions that all tasks share, on what a run left.
func (d *driver) callAtOnce(r result) (result, error) {
	return d.onCluster(scenario{combine: fully, reducers: fully}, func(c *cluster) error {
		p, err := c.process(0, 1)
		if err != nil {
			return err
		}
		return overlap(2, func(_ int, meet func()) error {
			meet()
			if d.wire != nil {
				if _, err := c.shuffle(slices.Clone(r.shuffled)); err != nil {
					return err
				}
			}
			dest := output.To(io.Discard)
			dest.Memory = math.MaxInt64
			return d.write(p, dest, r)
		})
	})
}

// patience ends the wait for a task that may be blocked by a lock of the one that waits.
const patience = 50 * time.Millisecond

// overlap runs n goroutines. The first time that one calls meet, it waits until all
// have done so or ended. Otherwise one might end before the next began, and the locks
// that each takes to do so would hide their races from the race detector.
func overlap(n int, body func(i int, meet func()) error) error {
	var wg sync.WaitGroup
	var arrived atomic.Int64
	all, errs := make(chan struct{}), make([]error, n)
	for i := range n {
		wg.Go(func() {
			met := false
			meet := func() {
				if met {
					return
				}
				if met = true; arrived.Add(1) == int64(n) {
					close(all)
				}
				select {
				case <-all:
				case <-time.After(patience):
				}
			}
			defer meet()
			errs[i] = errors.New("the task's goroutine ended early, as it does in t.Fatal")
			errs[i] = guard.Protect(func() error { return body(i, meet) })
		})
	}
	wg.Wait()
	return cmp.Or(errs...)
}
