// Package shuffle groups what mappers emit by key, in bounded memory, and hands
// it to reducers in key order.
//
// Each worker has a Collector, which gathers records in a hash table and now and
// then sorts the distinct keys and appends a run to a spool of its own. Groups
// merges one partition of every run. Half of the memory is for working in, first
// by collectors and then by Groups; the other half holds runs, and those that do
// not fit go to disk.
package shuffle

import (
	"context"
	"errors"
	"sync"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/shuffle/spool"
)

// Config describes a shuffle.
type Config[K, V any] struct {
	Key   *codec.Codec[K]
	Value *codec.Codec[V]
	// Combine, if not nil, folds two values of a key, and may change and return
	// a. It may be applied any number of times, or never.
	Combine func(a, b V) V
	// SortValues orders each key's values. Value must have the SortedValue role.
	SortValues bool
	Partitions int
	// Partitioner makes a partition function for one goroutine. It may be nil if
	// there is one partition.
	Partitioner func() func(packedKey []byte) int
	// Memory is in bytes, for the whole shuffle. A worker needs a few hundred
	// kilobytes and room for a few records, however small it is.
	Memory  int64
	Workers int
	TempDir string
}

// maxBudget bounds the working memory of one worker, and maxRecord a packed key
// or value, so that 32 bits can address everything that a worker holds.
const (
	maxBudget = 1 << 30
	maxRecord = 512 << 20
)

// share returns one of n shares of so much memory.
func share(memory int64, n int) int { return int(min(memory/int64(n), maxBudget)) }

// Shuffle carries the records of one job from its mappers to its reducers. Its
// methods are safe for concurrent use. It must be closed.
type Shuffle[K, V any] struct {
	ctx  context.Context
	cfg  Config[K, V]
	pool *spool.Pool

	mu      sync.Mutex
	outlets []*outlet
	open    map[*reader]struct{}
}

// New returns an empty shuffle, whose work fails once ctx is done.
func New[K, V any](ctx context.Context, cfg Config[K, V]) *Shuffle[K, V] {
	cfg.Partitions, cfg.Workers = max(cfg.Partitions, 1), max(cfg.Workers, 1)
	return &Shuffle[K, V]{
		ctx:  ctx,
		cfg:  cfg,
		pool: spool.NewPool(cfg.Memory/2, cfg.TempDir),
		open: map[*reader]struct{}{},
	}
}

// Spilled returns how many bytes have been written to disk.
func (s *Shuffle[K, V]) Spilled() int64 { return s.pool.Spilled() }

// Close releases all memory and files, including those of collectors and groups
// that were left open. No goroutine may still be using them.
func (s *Shuffle[K, V]) Close() (err error) {
	for r := range s.open {
		r.close()
	}
	for _, o := range s.outlets {
		_ = o.queue.end(errClosed)
		err = errors.Join(err, o.spool.Clear())
	}
	s.outlets = nil
	clear(s.open)
	return err
}
