package shuffle

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/shuffle/spool"
	spec "github.com/sluice/sluice/internal/spec"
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
	// Memory is in bytes, for the whole shuffle. A collector or an open partition
	// needs a few hundred kilobytes and room for a few records, however small it is.
	Memory int64
	// Workers is the most tasks that may run at once.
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
	ctx   context.Context
	cfg   Config[K, V]
	pool  *spool.Pool
	index *run.Index
	cores int          // how many workers can be busy at once
	share atomic.Int64 // the memory of each collector

	mu      sync.Mutex
	writers []*runWriter
	open    map[*reader]struct{}
}

// New returns an empty shuffle, whose work fails once ctx is done.
func New[K, V any](ctx context.Context, cfg Config[K, V]) *Shuffle[K, V] {
	cfg.Partitions, cfg.Workers = max(cfg.Partitions, 1), max(cfg.Workers, 1)
	return &Shuffle[K, V]{
		ctx:   ctx,
		cfg:   cfg,
		pool:  spool.NewPool(cfg.Memory/2, cfg.TempDir),
		index: run.NewIndex(cfg.Partitions),
		cores: min(cfg.Workers, runtime.GOMAXPROCS(0)),
		open:  map[*reader]struct{}{},
	}
}

// An open partition needs minReader bytes, and room for recordCopies of the largest
// record. With perRun bytes for each run it merges them all in one pass.
const (
	minReader    = 1 << 20
	recordCopies = 12
	perRun       = 40 << 10
)

// MaxOpen returns how many partitions may be open at once. All collectors must
// be closed.
func (s *Shuffle[K, V]) MaxOpen() int {
	runs, largest := s.index.Size()
	fit := s.cfg.Memory / 2 / (minReader + recordCopies*int64(largest))
	inOnePass := s.cfg.Memory / 2 / (perRun*int64(runs) + 1)
	return int(max(1, min(int64(s.cfg.Workers), int64(s.cfg.Partitions), fit, max(inOnePass, int64(s.cores)))))
}

// Stats estimates the heaviest keys. All collectors must be closed.
func (s *Shuffle[K, V]) Stats() spec.Stats {
	var all []spec.Stats
	for _, o := range s.writers {
		all = append(all, o.queue.hot.Stats(s.cfg.showKey))
	}
	return spec.SumStats(spec.HeaviestKeys, all...)
}

func (c Config[K, V]) showKey(packed string) string {
	key := new(K)
	c.Key.UnpackString(packed, key)
	return ShowKey(key)
}

// ShowKey spells a key for a person: as the default output does, if that can.
func ShowKey[K any](key *K) string {
	if text, err := codec.NewText[K](); err == nil {
		return string(text.Append(nil, key))
	}
	return fmt.Sprintf("%+v", *key)
}

// Spilled returns how many bytes have been written to disk.
func (s *Shuffle[K, V]) Spilled() int64 { return s.pool.Spilled() }

// Close releases all memory and files, including those of collectors and groups
// that were left open. No goroutine may still be using them.
func (s *Shuffle[K, V]) Close() (err error) {
	for r := range s.open {
		r.close()
	}
	for _, o := range s.writers {
		_ = o.queue.end(errClosed)
		err = errors.Join(err, o.spool.Clear())
	}
	s.writers = nil
	clear(s.open)
	return err
}
