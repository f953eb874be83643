package shuffle

import (
	"context"
	"errors"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/hot"
	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/table"
)

const (
	// maxQueued is how many bytes of keys, or of packed values, end a batch early.
	maxQueued = 16 << 10
	// maxKept is the size of the largest buffer that is kept from batch to batch.
	maxKept = 256 << 10
)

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
	n, limit uint // atLimit is due when n reaches limit, which is 0 to end the batch
	layout
	keys   table.Keys
	short  bool                     // whether keyFields are worth trying: not after a long key in the batch
	table  table.Table              // the store's
	values []byte                   // the memory of plain values, or general ones packed
	ends   [table.BatchSize + 1]int // general value i is values[ends[i]:ends[i+1]]
	store  store
	task   context.Context // of the task that is emitting
	err    error
	hot    hot.Sampler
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
		q.packWords(mem.View[uint64](q.values)[:n])
	}
	return q.values[:n*q.size]
}

// putString makes a copy of s the key of the next record.
func (q *queue) putString(s string) {
	q.check(len(s))
	q.endKey(append(q.keys.Staged, s...))
}

// putKey packs the key of the next record.
func (q *queue) putKey(key unsafe.Pointer) {
	q.short = false
	q.endKey(q.packKey(q.keys.Staged, key))
}

// endKey takes the staged keys with that of the next record appended.
func (q *queue) endKey(all []byte) {
	if len(all) > maxQueued {
		q.check(len(all) - len(q.keys.Staged))
		q.limit = 0
	}
	q.keys.Stage(q.n, all)
}

// putValue takes the batch's values with that of the next record appended.
func (q *queue) putValue(all []byte) {
	if q.values, q.ends[q.n+1] = all, len(all); len(all) > maxQueued {
		q.check(len(all) - q.ends[q.n])
		q.limit = 0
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

// atLimit ends the batch if it is full, and otherwise warms the table for it.
func (q *queue) atLimit() {
	if q.limit != 0 && q.n < table.BatchSize {
		q.table.Warm(&q.keys, int(q.n))
		q.limit += table.WarmEvery
		return
	}
	if err := q.drain(false); err != nil {
		panic(&Error{err})
	}
}

// drain empties the queue into the store, and flushes that if it is full or if
// told to. Whatever interrupts this ends the queue, as records may be lost.
func (q *queue) drain(flush bool) (err error) {
	n := int(q.n)
	q.n, q.limit, q.short = 0, table.BatchSize, q.keyFields != nil
	done := false
	defer func() {
		q.keys.Reset(maxKept)
		if q.table.IsCold() {
			q.limit = table.WarmEvery
		}
		if cap(q.values) > maxKept {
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
	q.hot.Add(n, q.keys.At)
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
