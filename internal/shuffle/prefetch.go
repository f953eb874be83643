package shuffle

import "sync"

// prefetcher prepares the batches of a partition's only reader, on spare cores if
// there are any. They take turns to fill a batch, and finish theirs side by side.
type prefetcher struct {
	*partition
	batches []batch

	ended        bool
	idle, filled chan *batch
	helpers      sync.WaitGroup
}

func newPrefetcher(p *partition) *prefetcher {
	helpers := min(p.cores-1, 1) // the merge alone cannot be shared
	if p.sorted && p.cores > 1 {
		helpers = p.cores
	}
	a := &prefetcher{partition: p, batches: make([]batch, 2*helpers+1)}
	if p.divide(len(a.batches)); helpers == 0 {
		return a
	}
	a.idle, a.filled = make(chan *batch, len(a.batches)), make(chan *batch, len(a.batches))
	for i := range a.batches {
		a.batches[i].ready = make(chan struct{}, 1)
		a.idle <- &a.batches[i]
	}
	for range helpers {
		a.helpers.Go(a.help)
	}
	return a
}

func (a *prefetcher) help() {
	for b := range a.idle {
		a.turn.Lock()
		if a.ended {
			a.turn.Unlock()
			return
		}
		a.fill(b)
		a.ended = len(b.spans) == 0
		a.filled <- b
		a.turn.Unlock()
		b.finish(&a.layout)
		b.ready <- struct{}{}
	}
}

func (a *prefetcher) next(last *batch) *batch {
	if a.idle == nil {
		b := &a.batches[0]
		a.fill(b)
		b.finish(&a.layout)
		return b
	}
	if last != nil {
		a.idle <- last
	}
	b := <-a.filled
	<-b.ready
	return b
}

// stop waits for the helpers, and frees the batches.
func (a *prefetcher) stop() {
	if a.cancel(); a.idle != nil {
		close(a.idle)
		a.helpers.Wait()
	}
	for i := range a.batches {
		a.batches[i].free()
	}
}
