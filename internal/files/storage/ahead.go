package storage

import (
	"context"
	"io"
	"sync"
)

const (
	chunkSize   = 256 << 10
	chunksAhead = 8
)

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// ahead is a reader whose bytes another goroutine fetches before they are asked for.
type ahead struct {
	ctx   context.Context
	full  chan []byte
	err   error  // set before full is closed
	chunk []byte // the one being read
	pos   int
}

// readAhead runs produce, which calls fill, in a goroutine of its own.
func readAhead(ctx context.Context, produce func(*ahead) error) *ahead {
	a := &ahead{ctx: ctx, full: make(chan []byte, chunksAhead)}
	go func() {
		a.err = produce(a)
		close(a.full)
	}()
	return a
}

// fill passes on what r yields, and returns the error that ended it.
func (a *ahead) fill(r io.Reader) error {
	for a.ctx.Err() == nil {
		buf := chunks.Get().(*[chunkSize]byte)
		n, err := r.Read(buf[:])
		select {
		case a.full <- buf[:n]:
		case <-a.ctx.Done():
		}
		if err != nil {
			return err
		}
	}
	return a.ctx.Err()
}

func (a *ahead) Read(p []byte) (int, error) {
	if err := a.ctx.Err(); err != nil {
		return 0, err
	}
	for a.pos == len(a.chunk) {
		if a.chunk != nil {
			chunks.Put((*[chunkSize]byte)(a.chunk[:chunkSize]))
		}
		a.chunk, a.pos = nil, 0
		select {
		case a.chunk = <-a.full:
		case <-a.ctx.Done():
		}
		// Once the context is done fill drops chunks, so its end is no true end.
		if err := a.ctx.Err(); err != nil {
			return 0, err
		}
		if a.chunk == nil {
			return 0, a.err
		}
	}
	n := copy(p, a.chunk[a.pos:])
	a.pos += n
	return n, nil
}

// wait returns when the goroutine has ended, which it does once ctx is done.
func (a *ahead) wait() error {
	for range a.full {
		continue
	}
	return nil
}
