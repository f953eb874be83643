package shuffle

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/shuffle/spool"
)

const (
	maxBatch   = 128 << 10
	maxHelpers = 8
)

// Groups reads one partition, key by key. It belongs to one goroutine, and must
// be closed. Next and Values panic with a *codec.Error if a marshaler fails.
type Groups[K, V any] struct {
	shuffle            *Shuffle[K, V]
	keyForm, valueForm form
	keyMask, valueMask uint64

	batch          *batch
	spans          []span // those of batch not yet taken
	keyAt, valueAt uint32 // where the first of them starts
	values         string // of the span last taken
	fresh          bool   // Values has not been called for this key
	done           bool
	err            error
	value          V // the codec's argument would escape to the heap from anywhere else

	_       [128]byte // helpers write what follows
	feed    feed
	ahead   ahead
	scratch *spool.Spool
	cancel  context.CancelFunc
}

// Groups opens a partition, once all collectors are closed. Config.Workers
// partitions may be open at a time. With fewer partitions than that, the spare
// workers merge and sort ahead of the caller.
func (s *Shuffle[K, V]) Groups(partition int) *Groups[K, V] {
	cfg := &s.cfg
	g := &Groups[K, V]{shuffle: s, scratch: s.pool.New()}
	g.keyForm, g.keyMask = keyForm(cfg.Key)
	g.valueForm, g.valueMask = valueForm(cfg.Value)

	open := min(cfg.Workers, cfg.Partitions)
	budget := share(cfg.Memory/2, open)
	f := &g.feed
	f.layout = layout{storedSize(cfg.Value), cfg.Value.Skip, cfg.SortValues && g.valueForm != isEmpty}
	f.ctx, g.cancel = context.WithCancel(s.ctx)
	f.batchSize, f.readLimit, f.partSpool = min(budget/256+256, maxBatch), budget/4, s.pool.New()

	s.mu.Lock()
	s.open[g] = struct{}{}
	collectors := s.collectors
	s.mu.Unlock()

	segments, size, err := findSegments(collectors, partition)
	if err == nil {
		err = f.merger.OpenWithin(f.ctx, segments, f.readLimit, g.scratch)
	}
	if err != nil {
		g.done, g.err = true, err
		return g
	}
	helpers := 0
	if workers := cfg.Workers / open; workers > 1 && size > 2*int64(f.batchSize) {
		helpers = 1 // the merge alone cannot be shared
		if f.sorted {
			helpers = min(workers, maxHelpers)
		}
	}
	f.sortLimit = max(budget/2/batchesFor(helpers), piece)
	g.ahead.start(f, helpers)
	return g
}

// findSegments returns a partition's segments by source, and their total size.
func findSegments[K, V any](collectors []*Collector[K, V], partition int) (segments []run.Segment, size int64, err error) {
	for _, c := range collectors {
		for _, r := range c.runs {
			s, err := r.Segment(partition)
			if err != nil {
				return nil, 0, err
			}
			if s.End > s.Start {
				segments, size = append(segments, s), size+s.End-s.Start
			}
		}
	}
	slices.SortStableFunc(segments, func(a, b run.Segment) int { return cmp.Compare(a.Source, b.Source) })
	return segments, size, nil
}

// more reports whether there is another span, and makes it g.spans[0].
func (g *Groups[K, V]) more() bool { return len(g.spans) > 0 || g.nextBatch() }

func (g *Groups[K, V]) nextBatch() bool {
	if g.done {
		return false
	}
	g.batch = g.ahead.next(g.batch)
	if g.err = g.batch.err; g.err == nil {
		g.spans, g.keyAt, g.valueAt = g.batch.spans, 0, 0
	}
	g.done = len(g.spans) == 0
	return !g.done
}

// take moves past g.spans[0], and returns its key.
func (g *Groups[K, V]) take() (key string) {
	s := g.spans[0]
	key, g.values = g.batch.keyText[g.keyAt:s.keyEnd], g.batch.valueText[g.valueAt:s.valueEnd]
	g.spans, g.keyAt, g.valueAt = g.spans[1:], s.keyEnd, s.valueEnd
	return key
}

// Next moves to the next key, in order, and stores it in *key. It returns false
// at the end, or after an error.
func (g *Groups[K, V]) Next(key *K) bool {
	g.fresh = false
	if ctx := g.shuffle.ctx; !g.done && ctx.Err() != nil {
		g.spans, g.done, g.err = nil, true, context.Cause(ctx)
	}
	for g.more() {
		first := g.spans[0].first
		packed := g.take()
		if !first {
			continue
		}
		switch g.keyForm {
		case isString:
			*(*string)(unsafe.Pointer(key)) = packed
		case isWord:
			*(*uint64)(unsafe.Pointer(key)) = bigEndian(packed) ^ g.keyMask
		default:
			g.shuffle.cfg.Key.UnpackString(packed, key)
		}
		g.fresh = true
		return true
	}
	return false
}

func bigEndian(s string) uint64 {
	return binary.BigEndian.Uint64(unsafe.Slice(unsafe.StringData(s), len(s)))
}

// Values yields the values of the current key, the first time it is called.
// An error ends them early, so check Err before trusting a result.
func (g *Groups[K, V]) Values(yield func(V) bool) {
	if !g.fresh {
		return
	}
	g.fresh = false
	for g.yieldSpan(yield) && g.more() && !g.spans[0].first {
		g.take()
	}
}

func (g *Groups[K, V]) yieldSpan(yield func(V) bool) bool {
	var v V
	switch s := g.values; g.valueForm {
	case isRaw:
		for _, v := range unsafe.Slice((*V)(unsafe.Pointer(unsafe.StringData(s))), uintptr(len(s))/unsafe.Sizeof(v)) {
			if !yield(v) {
				return false
			}
		}
	case isWord:
		for mask := g.valueMask; len(s) >= 8; s = s[8:] {
			w := bigEndian(s) ^ mask
			if !yield(*(*V)(unsafe.Pointer(&w))) {
				return false
			}
		}
	case isEmpty:
		for range len(s) {
			if !yield(v) {
				return false
			}
		}
	default:
		for c := g.shuffle.cfg.Value; len(s) > 0; {
			s = c.UnpackString(s, &g.value)
			if !yield(g.value) {
				return false
			}
		}
	}
	return true
}

// Err returns what ended the keys or values early, if anything did.
func (g *Groups[K, V]) Err() error { return g.err }

// Close releases the partition's buffers and goroutines.
func (g *Groups[K, V]) Close() {
	if g.cancel == nil {
		return
	}
	g.cancel()
	g.ahead.stop()
	g.feed.free()
	_ = g.scratch.Clear() // nothing in it is wanted
	g.cancel, g.spans, g.fresh, g.done = nil, nil, false, true
	g.shuffle.mu.Lock()
	defer g.shuffle.mu.Unlock()
	delete(g.shuffle.open, g)
}
