package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/bits"
	"slices"
	"sync"

	"github.com/sluice/sluice/internal/shuffle/mem"
)

// Ranger is storage, such as a bucket, on which each read is a request and a file
// never changes in place. The Sys of its files has a method ETag, which names their
// version. Such files are fetched in ranges, several at once, ahead of their readers.
type Ranger interface {
	// ReadRange fills p. The error matches fs.ErrNotExist if that version is gone.
	ReadRange(ctx context.Context, name, etag string, p []byte, offset int64) error
}

const (
	// A window is how far a reader's requests may be ahead of it. It covers the wait
	// for a reply at the speed of a core.
	minWindow, maxWindow = 256 << 10, 16 << 20
	rangesPerWindow      = 4
	// firstFetch is all that a reader costs that only wants a header.
	firstFetch = 256 << 10
	// overhang is fetched past a split's end, for the rest of its last record.
	overhang = 64 << 10
)

// windowOf gives the window for the task of ctx, which holds up to three: what it
// reads, the start of its split, and that of one that comes later.
func windowOf(ctx context.Context) int64 {
	return 1 << (bits.Len64(uint64(min(max(mem.Share(ctx)/6, minWindow), maxWindow))) - 1)
}

func rangeSize(window int64) int64 { return max(window/rangesPerWindow, minWindow) }

// remoteFile is one version of a file on a Ranger.
type remoteFile struct {
	File
	store Ranger
}

func (f remoteFile) read(ctx context.Context, p []byte, offset int64) error {
	err := f.store.ReadRange(ctx, f.Path, f.ETag, p, offset)
	if errors.Is(err, fs.ErrNotExist) {
		return f.changed("was replaced or removed")
	}
	return notEOF(err)
}

// fetched is a range of a file, which may still be on its way.
type fetched struct {
	offset int64
	data   []byte
	err    error // set before done is closed
	done   chan struct{}
}

// rangeBuffers holds, at each index, buffers of that power of two.
var rangeBuffers [32]sync.Pool

func (f remoteFile) fetch(ctx context.Context, offset, size int64) *fetched {
	class := bits.Len64(uint64(size - 1))
	r := &fetched{offset: offset, done: make(chan struct{})}
	if buf, ok := rangeBuffers[class].Get().(*[]byte); ok {
		r.data = (*buf)[:size]
	} else {
		r.data = make([]byte, size, 1<<class)
	}
	go func() {
		defer close(r.done)
		r.err = f.read(ctx, r.data, offset)
	}()
	return r
}

func (r *fetched) end() int64 { return r.offset + int64(len(r.data)) }

// release gives up the range's memory. One that is on its way is left to the collector.
func (r *fetched) release() {
	select {
	case <-r.done:
		rangeBuffers[bits.Len(uint(cap(r.data)-1))].Put(new(r.data))
	default:
	}
}

// fetchReader reads a file in order. It asks for more at once the more it has read.
type fetchReader struct {
	remoteFile
	ctx    context.Context
	cancel context.CancelFunc
	head   []*fetched // the Source's, which all of its readers share
	queue  []*fetched // from offset up to asked

	offset, asked int64
	ahead, window int64
	stop          int64 // where reading is expected to end
}

func (s *Source) fetchFrom(file remoteFile, offset int64) (*fetchReader, error) {
	r := &fetchReader{remoteFile: file, offset: offset, asked: offset, window: windowOf(s.ctx), ahead: firstFetch, stop: s.split.fetchEnd()}
	if err := mem.Reserve(s.ctx, mem.Fetching, 3*min(r.window, file.Size)); err != nil {
		return nil, err
	}
	if r.head = s.takeHead(r.window, offset); r.inHead(offset) != nil && offset >= s.split.Start {
		r.ahead = r.window
	}
	r.ctx, r.cancel = context.WithCancel(s.ctx)
	return r, nil
}

// fetchEnd is where reading the split is expected to end.
func (s Split) fetchEnd() int64 {
	if s.End <= s.Start || s.End > s.Size-overhang {
		return s.Size
	}
	return s.End + overhang
}

func (r *fetchReader) inHead(offset int64) *fetched {
	if i := slices.IndexFunc(r.head, func(f *fetched) bool { return f.offset <= offset && offset < f.end() }); i >= 0 {
		return r.head[i]
	}
	return nil
}

// ask sends the requests that the window has room for.
func (r *fetchReader) ask() {
	if r.offset >= r.stop { // the last record is a long one
		r.stop, r.ahead = r.Size, firstFetch
	}
	size := min(r.ahead, rangeSize(r.window))
	for r.asked < r.stop && (len(r.queue) == 0 || r.asked+size-r.offset <= r.ahead) {
		next := r.inHead(r.asked)
		if next == nil {
			next = r.fetch(r.ctx, r.asked, min(size, r.stop-r.asked))
		}
		r.queue, r.asked = append(r.queue, next), next.end()
	}
}

func (r *fetchReader) Read(p []byte) (int, error) {
	if r.offset >= r.Size {
		return 0, io.EOF
	}
	r.ask()
	first := r.queue[0]
	select {
	case <-first.done:
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
	shared := slices.Contains(r.head, first)
	if first.err != nil && shared { // another task asked for it, and may have ended since
		r.queue[0] = r.fetch(r.ctx, first.offset, int64(len(first.data)))
		return r.Read(p)
	} else if first.err != nil {
		return 0, first.err
	}
	n := copy(p, first.data[r.offset-first.offset:])
	if r.offset += int64(n); r.offset == first.end() {
		r.queue, r.ahead = slices.Delete(r.queue, 0, 1), min(8*r.ahead, r.window)
		if !shared {
			first.release()
		}
	}
	return n, nil
}

func (r *fetchReader) Close() error {
	r.cancel()
	return nil
}

// remote gives the split's file, if it is to be fetched in ranges.
func (s *Source) remote() (remoteFile, bool) {
	own, _ := Behind(s.store, s.split.Path) // opening the file reports an error
	store, ok := own.(Ranger)               // a storage that wraps a Ranger has its ETags, and may be none
	return remoteFile{s.split.File, store}, ok && s.split.ETag != ""
}
