package shuffle

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/sluice/sluice/internal/shuffle/hot"
	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/table"
)

// maxQueued is how many bytes of long keys, or of packed values, end a batch early.
const maxQueued = 32 << 10

// A store keeps records until it is flushed.
type store interface {
	// addBatch takes the first n records of the queue, and reports whether it is
	// time to flush.
	addBatch(n int) (full bool, err error)
	flush() error
	free()
}

// queue holds a batch of records on their way to a store.
type queue struct {
	n uint
	layout
	table  table.Table              // its batch holds the keys; the rest is the store's
	values []byte                   // the memory of plain values, or general ones packed
	ends   [table.BatchSize + 1]int // general value i is values[ends[i]:ends[i+1]]
	store  store
	task   context.Context // of the task that is emitting
	err    error
	keys   hot.Sampler
}

var zeros [table.BatchSize]byte

// stored returns the first n values as they are stored, one after another. It
// may be called once for a batch.
func (q *queue) stored(n int) []byte {
	switch q.valueForm {
	case general:
		return q.values[:q.ends[n]]
	case isEmpty:
		return zeros[:n]
	case isWord:
		for i, w := range mem.View[uint64](q.values)[:n] {
			binary.BigEndian.PutUint64(q.values[8*i:], w^q.valueMask)
		}
	}
	return q.values[:n*q.size]
}

// putKey makes a copy of s the key of the next record.
func (q *queue) putKey(s string) {
	q.check(len(s))
	if q.table.Staged() > maxQueued {
		q.mustDrain()
	}
	q.table.Put(q.n, s)
}

// putPacked ends a record whose value was just appended to q.values.
func (q *queue) putPacked() {
	q.check(len(q.values) - q.ends[q.n])
	q.n++
	if q.ends[q.n] = len(q.values); q.n == table.BatchSize || len(q.values) > maxQueued {
		q.mustDrain()
	}
}

func (q *queue) check(size int) {
	if size > maxQueued {
		q.reserve(size)
	}
}

// reserve waits for room for the copies that are made of a large key or value.
func (q *queue) reserve(size int) {
	err := errTooLarge
	if size <= maxRecord {
		err = mem.Reserve(q.task, mem.Emitting, 5*int64(size))
	}
	if err != nil {
		panic(&Error{q.end(err)})
	}
}

func (q *queue) mustDrain() {
	if err := q.drain(false); err != nil {
		panic(&Error{err})
	}
}

// drain empties the queue into the store, and flushes that if it is full or if
// told to. Whatever interrupts this ends the queue, as records may be lost.
func (q *queue) drain(flush bool) (err error) {
	n := int(q.n)
	q.n = 0
	done := false
	defer func() {
		if q.table.EndBatch(); cap(q.values) > table.MaxKept {
			q.values = nil
		}
		if err != nil {
			_ = q.end(err)
		} else if !done {
			_ = q.end(errInterrupted)
		}
	}()
	defer catch(&err)
	if q.err != nil {
		return q.err
	}
	q.keys.Add(n, q.table.Key)
	full, err := q.store.addBatch(n)
	if err == nil && (full || flush) {
		err = q.store.flush()
	}
	done = true
	return err
}

// end frees the memory and makes later emits fail. It returns the first reason given.
func (q *queue) end(reason error) error {
	if q.err == nil {
		q.err = reason
		q.table.Free()
		q.store.free()
	}
	return q.err
}

// close flushes everything and ends the queue.
func (q *queue) close() error {
	if errors.Is(q.err, errClosed) {
		return nil
	}
	if err := q.drain(true); err != nil {
		return err
	}
	_ = q.end(errClosed)
	return nil
}
