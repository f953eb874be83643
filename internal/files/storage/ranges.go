package storage

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/sluice/sluice/internal/shuffle/mem"
)

// rangeReader reads a remote file at any offset. It fetches no more than it is asked
// for, or told to expect.
type rangeReader struct {
	remoteFile
	access

	mu       sync.Mutex
	expected []*fetchReader // those that no read is using
}

// Expect starts to fetch the ranges, from and to, that will each be read in order.
// They take the place of any earlier ones.
func (r *rangeReader) Expect(ranges [][2]int64) {
	window := windowOf(r.src.ctx)
	if mem.Reserve(r.src.ctx, mem.Fetching, min(max(2*window, minWindow*int64(len(ranges))), r.Size)) != nil {
		return // the next read reports it
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, old := range r.expected {
		old.cancel()
	}
	r.expected = nil
	share := max(2*window/int64(max(len(ranges), 1)), minWindow)
	for _, bounds := range ranges {
		if from, to := bounds[0], bounds[1]; 0 <= from && from < to && to <= r.Size {
			f := &fetchReader{remoteFile: r.remoteFile, offset: from, asked: from, stop: to, ahead: share, window: share}
			f.ctx, f.cancel = context.WithCancel(r.src.ctx)
			f.ask()
			r.expected = append(r.expected, f)
		}
	}
}

func (r *rangeReader) ReadAt(p []byte, offset int64) (_ int, err error) {
	if f := r.take(offset, len(p)); f != nil {
		_, err = io.ReadFull(f, p)
		r.mu.Lock()
		r.expected = append(r.expected, f)
		r.mu.Unlock()
	} else if all := r.src.split.series; all != nil && offset+int64(len(p)) > r.Size-trailerSize {
		err = all.footers.read(r, p, offset)
	} else {
		err = r.readNow(p, offset)
	}
	if err != nil {
		return 0, err
	}
	r.src.reached.CompareAndSwap(0, r.src.split.Start)
	r.src.reached.Add(int64(len(p)))
	return len(p), nil
}

// take gives the expected range whose next bytes are the ones wanted, if any.
func (r *rangeReader) take(offset int64, size int) (f *fetchReader) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.expected, func(f *fetchReader) bool { return f.offset == offset && offset+int64(size) <= f.stop }); i >= 0 {
		f = r.expected[i]
		r.expected = slices.Delete(r.expected, i, i+1)
	}
	return f
}

func (r *rangeReader) readNow(p []byte, offset int64) error {
	const size = maxWindow / rangesPerWindow
	return InParallel(r.src.ctx, (len(p)+size-1)/size, func(ctx context.Context, i int) error {
		return r.read(ctx, p[i*size:min((i+1)*size, len(p))], offset+int64(i*size))
	})
}

const (
	// A read that comes within trailerSize of a file's end is taken for its footer.
	trailerSize = 64
	// footerBytes and maxFooters bound what is kept of them.
	footerBytes = 4 << 20
	maxFooters  = 64
)

// footers keeps the latest reads of the ends of files, which every split of a file repeats.
type footers struct {
	mu    sync.Mutex
	kept  []footer // the oldest first
	bytes int
}

type footer struct {
	path   string
	offset int64
	data   []byte
}

func (c *footers) read(r *rangeReader, p []byte, offset int64) error {
	c.mu.Lock()
	i := slices.IndexFunc(c.kept, func(f footer) bool { return f.offset == offset && len(f.data) == len(p) && f.path == r.Path })
	if i >= 0 {
		copy(p, c.kept[i].data)
	}
	if c.mu.Unlock(); i >= 0 {
		return nil
	}
	if err := r.readNow(p, offset); err != nil || len(p) > footerBytes {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept, c.bytes = append(c.kept, footer{r.Path, offset, slices.Clone(p)}), c.bytes+len(p)
	for c.bytes > footerBytes || len(c.kept) > maxFooters {
		c.bytes -= len(c.kept[0].data)
		c.kept = slices.Delete(c.kept, 0, 1)
	}
	return nil
}
