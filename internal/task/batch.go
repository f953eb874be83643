package task

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task/guard"
)

type batcher[I, A, K, V any] interface {
	Lookup(context.Context, []I) ([]A, error)
	Map(I, A, func(K, V)) error
}

// Batched is a mapper whose records are looked up in batches before it gets them.
type Batched[I, A, K, V any] struct {
	Worker         batcher[I, A, K, V]
	Size, InFlight int
}

// batching is a [Batched] with any type of answer.
type batching[I, K, V any] interface {
	Prototype() any
	Check() error
	// Start puts a copy of the worker behind a reader that looks ahead. The record that
	// in read last is first. Unless most is 0, it bounds the size of a batch.
	Start(ctx context.Context, worker any, in spec.Reader[I], first I, most int) lookingAhead[I, K, V]
}

type lookingAhead[I, K, V any] interface {
	spec.Reader[I]
	mapper[I, K, V]
	// Stop ends the lookups in flight, and waits for them.
	Stop()
}

// Map looks up one record, and maps it. The task loop does not call it.
func (b Batched[I, A, K, V]) Map(rec I, emit func(K, V)) error {
	answers, err := lookUp(context.Background(), b.Worker, []I{rec})
	if err != nil {
		return err
	}
	return b.Worker.Map(rec, answers[0], emit)
}

func lookUp[I, A, K, V any](ctx context.Context, worker batcher[I, A, K, V], records []I) ([]A, error) {
	answers, err := worker.Lookup(ctx, slices.Clone(records)) // it may sort or overwrite them
	if err == nil && len(answers) != len(records) {
		err = fmt.Errorf("it gave %d answers, not one for each record", len(answers))
	}
	if record.IsBad(err) {
		err = fmt.Errorf("%v (only Map can set a record aside: hand it the fault in the record's answer)", err)
	}
	return answers, guard.Prefix(fmt.Sprintf("Lookup of a batch of %d", len(records)), err)
}

// Prototype gives the worker that each task copies.
func (b Batched[I, A, K, V]) Prototype() any { return b.Worker }

// Check refuses sizes that make no sense.
func (b Batched[I, A, K, V]) Check() error {
	if b.Size < 1 || b.InFlight < 1 {
		return fmt.Errorf("a Batch needs a size and a number in flight of 1 or more, not %d and %d", b.Size, b.InFlight)
	}
	return nil
}

// Start begins to look ahead in a task's input.
func (b Batched[I, A, K, V]) Start(ctx context.Context, worker any, in spec.Reader[I], first I, most int) lookingAhead[I, K, V] {
	if most > 0 {
		b.Size = min(b.Size, most)
	}
	b.Worker = worker.(batcher[I, A, K, V])
	r := &batchReader[I, A, K, V]{Batched: b, in: in, first: &first, current: new(batch[I, A])}
	r.ctx, r.cancel = context.WithCancel(ctx)
	return r
}

// batch is the results of some reads in a row, and the answers for the good ones.
type batch[I, A any] struct {
	reads   []read
	records []I
	answers []A
	done    chan error
}

// read keeps what a message may need once the reader has moved on.
type read struct {
	place, text string
	err         error
}

// batchReader yields each record once its answer has come.
type batchReader[I, A, K, V any] struct {
	Batched[I, A, K, V]
	ctx     context.Context
	cancel  context.CancelFunc
	lookups sync.WaitGroup

	in    spec.Reader[I]
	first *I
	ended bool

	flying  []*batch[I, A]
	current *batch[I, A]
	last    read
	answer  A
}

// launch starts batches until enough are in flight.
func (r *batchReader[I, A, K, V]) launch() {
	for len(r.flying) < r.InFlight && !r.ended {
		b := r.fill()
		r.flying = append(r.flying, b)
		r.lookups.Go(func() {
			guard.Run(func() error {
				return guard.Protect(func() (err error) {
					if len(b.records) > 0 {
						b.answers, err = lookUp(r.ctx, r.Worker, b.records)
					}
					return err
				})
			}, func(err error) { b.done <- err })
		})
	}
}

func (r *batchReader[I, A, K, V]) fill() *batch[I, A] {
	b := &batch[I, A]{done: make(chan error, 1)}
	for len(b.reads) < r.Size && !r.ended {
		var rec I
		var got read
		if r.first != nil {
			rec, r.first = *r.first, nil
		} else {
			got.err = r.in.Read(&rec)
		}
		if got.err != io.EOF {
			got.place, got.text = r.in.Last()
		}
		if b.reads = append(b.reads, got); got.err == nil {
			b.records = append(b.records, rec)
		}
		r.ended = got.err != nil && !record.IsBad(got.err)
	}
	return b
}

func (r *batchReader[I, A, K, V]) Read(rec *I) error {
	if len(r.current.reads) == 0 {
		r.launch()
		r.current, r.flying = r.flying[0], r.flying[1:]
		if err := <-r.current.done; err != nil {
			r.last = r.current.reads[0]
			return err
		}
		r.launch()
	}
	b := r.current
	if r.last, b.reads = b.reads[0], b.reads[1:]; r.last.err == nil {
		*rec, r.answer = b.records[0], b.answers[0]
		b.records, b.answers = b.records[1:], b.answers[1:]
	}
	return r.last.err
}

func (r *batchReader[I, A, K, V]) Last() (place, text string) { return r.last.place, r.last.text }

func (r *batchReader[I, A, K, V]) Map(rec I, emit func(K, V)) error {
	return r.Worker.Map(rec, r.answer, emit)
}

func (r *batchReader[I, A, K, V]) Stop() {
	r.cancel()
	r.lookups.Wait()
}
