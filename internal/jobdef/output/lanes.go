package output

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/sluice/sluice/internal/jobdef/wire"
	"github.com/sluice/sluice/internal/shuffle"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
)

// Divisible is a [Sink] that several goroutines can write stretches of.
type Divisible interface {
	// Divide gives n lanes, which hold back about memory bytes in all, and fail once ctx
	// is done. Close each after all have ended, and before the sink.
	Divide(ctx context.Context, n int, memory int64) []Lane
}

// Lane takes the emits of one goroutine, for the stretch that it has begun.
type Lane interface {
	task.Sink
	shuffle.Lane
}

// maxHeld is more than it takes to keep lanes from waiting for each other.
const maxHeld = 16 << 20

func (s *textSink[K, V]) Divide(ctx context.Context, n int, memory int64) (lanes []Lane) {
	order := &sequence{w: s.W, limit: int(min(memory/2, maxHeld)), chunks: map[int]chunk{}}
	order.moved.L = &order.mu
	order.release = context.AfterFunc(ctx, func() { _ = order.fail(context.Cause(ctx)) })
	for range n {
		l := &textLane[K, V]{whole: s, order: order}
		l.textSink = textSink[K, V]{Buffer: wire.Buffer{W: l}, encode: s.encode}
		lanes = append(lanes, l)
	}
	return lanes
}

type textLane[K, V any] struct {
	textSink[K, V]
	whole   *textSink[K, V]
	order   *sequence
	stretch int
}

func (l *textLane[K, V]) Begin(stretch int) { l.stretch = stretch }

func (l *textLane[K, V]) Write(p []byte) (int, error) {
	return len(p), l.order.put(l.stretch, p, false)
}

func (l *textLane[K, V]) End() error { return cmp.Or(l.Flush(), l.order.put(l.stretch, nil, true)) }

func (l *textLane[K, V]) Close() error {
	l.whole.records += l.records
	l.order.release()
	return l.order.fail(nil)
}

// A sequence writes stretches in the order of their numbers, whenever they come.
type sequence struct {
	w       io.Writer
	limit   int
	release func() bool

	mu      sync.Mutex
	moved   sync.Cond
	chunks  map[int]chunk // by stretch
	held    int           // their bytes
	spare   [][]byte
	turn    int
	writing bool
	err     error
}

// A chunk is the part of a stretch that has yet to be written.
type chunk struct {
	data []byte
	last bool
}

// put adds p to a stretch. Unless another goroutine is at it, it then writes all that is due.
func (s *sequence) put(stretch int, p []byte, last bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.held > s.limit && (stretch != s.turn || s.writing) && s.err == nil {
		s.moved.Wait()
	}
	c, started := s.chunks[stretch]
	if n := len(s.spare); !started && n > 0 {
		c.data, s.spare = s.spare[n-1], s.spare[:n-1]
	}
	s.chunks[stretch], s.held = chunk{append(c.data, p...), last}, s.held+len(p)
	for !s.writing && s.err == nil {
		c, due := s.chunks[s.turn]
		if !due {
			break
		}
		delete(s.chunks, s.turn)
		s.write(c.data)
		if c.last {
			s.turn++
		}
		if s.held -= len(c.data); cap(c.data) <= 2*wire.FlushSize {
			s.spare = append(s.spare, c.data[:0])
		}
		s.moved.Broadcast()
	}
	return s.err
}

// write lets go of the lock meanwhile.
func (s *sequence) write(p []byte) {
	var err error
	s.writing = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		s.writing, s.err = false, cmp.Or(s.err, record.Blameless(err))
	}()
	if len(p) > 0 {
		_, err = s.w.Write(p)
	}
}

// fail ends the sequence, unless err is nil, and returns its first error.
func (s *sequence) fail(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
	s.moved.Broadcast()
	return s.err
}
