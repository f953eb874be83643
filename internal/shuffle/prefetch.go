package shuffle

import "sync"

// prefetcher prepares a batcher's batches, on spare goroutines if it is given any. They
// take turns to fill a batch, and finish theirs side by side.
type prefetcher struct {
	batcher *batcher
	batches []batch

	turn         sync.Mutex
	ended        bool
	idle, filled chan *batch
	helpers      sync.WaitGroup
}

// batchesFor returns how many batches it takes to keep so many helpers busy.
func batchesFor(helpers int) int { return 2*helpers + 1 }

func (a *prefetcher) start(f *batcher, helpers int) {
	a.batcher, a.batches = f, make([]batch, batchesFor(helpers))
	if helpers == 0 {
		return
	}
	a.idle, a.filled = make(chan *batch, len(a.batches)), make(chan *batch, len(a.batches))
	for i := range a.batches {
		a.batches[i].ready = make(chan struct{}, 1)
		a.idle <- &a.batches[i]
	}
	for range helpers {
		a.helpers.Go(a.help)
	}
}

func (a *prefetcher) help() {
	for b := range a.idle {
		a.turn.Lock()
		if a.ended {
			a.turn.Unlock()
			return
		}
		b.err = a.batcher.fill(b)
		a.ended = b.err != nil || len(b.spans) == 0
		a.filled <- b
		a.turn.Unlock()
		b.finish(&a.batcher.layout)
		b.ready <- struct{}{}
	}
}

// next takes back the last batch, if there was one, and returns the next. It
// must not be called after a batch that is empty or has an error.
func (a *prefetcher) next(last *batch) *batch {
	if a.idle == nil {
		b := &a.batches[0]
		b.err = a.batcher.fill(b)
		b.finish(&a.batcher.layout)
		return b
	}
	if last != nil {
		a.idle <- last
	}
	b := <-a.filled
	<-b.ready
	return b
}

// stop waits for the helpers, and frees the batches. The batcher's context must be done.
func (a *prefetcher) stop() {
	if a.idle != nil {
		close(a.idle)
		a.helpers.Wait()
	}
	for i := range a.batches {
		a.batches[i].free()
	}
}
