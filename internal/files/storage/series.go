package storage

import (
	"context"
	"sync"
)

// maxHeads bounds the requests for small files that are on their way at once.
const maxHeads = 64

// series is splits that tasks take in order. Once a task starts to read one from a
// [Ranger], the start of those that follow is fetched too, so that no task begins by
// waiting. A format that reads at any offset never sets this off.
type series struct {
	splits  []Split
	footers footers

	mu      sync.Mutex
	next    int // the first split that has no head, and has not been opened
	heads   map[int][]*fetched
	bytes   int64 // in heads
	reading int64 // how many splits are open
	headers bool  // whether the format also reads the start of the file
}

// InOrder notes that the splits will be read one after another, by one task or several.
func InOrder(count int, split func(i int) *Split) {
	s := &series{heads: map[int][]*fetched{}}
	for i := range count {
		if one := split(i); one.ETag != "" {
			s.splits = append(s.splits, *one)
			one.series, one.place = s, len(s.splits)-1
		}
	}
}

// takeHead gives what has been fetched for the split, for a reader that starts at offset.
func (s *Source) takeHead(window, offset int64) []*fetched {
	all, n := s.split.series, s.split.place
	if all == nil || s.split.Narrowed {
		return nil
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	all.headers = all.headers || offset == 0 && s.split.Start > 0
	if s.head != nil {
		return s.head
	}
	// Tasks may get here a little out of order, so those before it are served too.
	store := s.store.(Ranger)
	for ; all.next <= n && n-all.next < maxHeads; all.next++ {
		all.fetchHead(s.parent, store, all.next, window)
	}
	if all.heads[n] == nil {
		all.fetchHead(s.ctx, store, n, window)
	}
	s.head, all.next = all.heads[n], max(all.next, n+1)
	delete(all.heads, n)
	all.bytes -= sizeOf(s.head)
	all.reading++
	for ; all.next < len(all.splits) && len(all.heads) < maxHeads && all.bytes < all.reading*window; all.next++ {
		all.fetchHead(s.parent, store, all.next, window)
	}
	s.closers = append(s.closers, func() error {
		all.mu.Lock()
		defer all.mu.Unlock()
		all.reading--
		for _, r := range s.head {
			r.release()
		}
		return nil
	})
	return s.head
}

func (s *series) fetchHead(ctx context.Context, store Ranger, n int, window int64) {
	split := s.splits[n]
	file, head := remoteFile{split.File, store}, []*fetched{}
	end := min(split.fetchEnd(), split.Start+window)
	for offset := split.Start; offset < end; offset += rangeSize(window) {
		head = append(head, file.fetch(ctx, offset, min(rangeSize(window), end-offset)))
	}
	if s.headers && split.Start > 0 {
		head = append(head, file.fetch(ctx, 0, min(firstFetch, split.Start)))
	}
	s.heads[n] = head
	s.bytes += sizeOf(head)
}

func sizeOf(ranges []*fetched) (size int64) {
	for _, r := range ranges {
		size += int64(cap(r.data))
	}
	return size
}
