package shuffle

import "unsafe"

// Groups reads one partition, key by key. It belongs to one goroutine, and must
// be closed. Next and Values panic with a *codec.Error if a marshaler fails.
type Groups[K, V any] struct {
	shuffle *Shuffle[K, V]
	fresh   bool // Values has not been called for this key
	value   V    // the codec's argument would escape to the heap from anywhere else
	reader
}

// Open opens a partition, which can be done only once, after all collectors are closed.
// If fewer are open than there are cores, lanes is told how many this one can keep
// busy. It may return a lane for each, and there is then a Groups for each, with its
// own share of the keys. Otherwise there is one, and the spare cores merge and sort ahead of it.
func (s *Shuffle[K, V]) Open(n int, lanes func(cores int) []Lane) (all []*Groups[K, V]) {
	atOnce, l := s.MaxOpen(), layoutOf(s.cfg)
	p := openPartition(s.ctx, l, s.index, n, s.pool, share(s.cfg.Memory/2, atOnce), s.cores/atOnce)
	var feeds []feed
	for _, lane := range lanes(p.cores) {
		feeds = append(feeds, &laneFeed{partition: p, lane: lane})
	}
	if feeds == nil {
		feeds = []feed{newPrefetcher(p)}
	} else {
		p.divide(len(feeds))
	}
	p.readers.Store(int32(len(feeds)))
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range feeds {
		g := &Groups[K, V]{shuffle: s, reader: reader{layout: l, ctx: s.ctx, partition: p, feed: f}}
		all, s.open[&g.reader] = append(all, g), struct{}{}
	}
	return all
}

// Groups is Open for one reader.
func (s *Shuffle[K, V]) Groups(partition int) *Groups[K, V] {
	return s.Open(partition, func(int) []Lane { return nil })[0]
}

// Next moves to the next key, in order, and stores it in *key. It returns false
// at the end, or after an error.
func (g *Groups[K, V]) Next(key *K) bool {
	if g.fresh = g.nextKey(); !g.fresh {
		return false
	}
	switch packed := g.batch.keyText[g.before.keyEnd:g.taken.keyEnd]; g.keyForm {
	case isString:
		*(*string)(unsafe.Pointer(key)) = packed
	case isWord:
		*(*uint64)(unsafe.Pointer(key)) = g.word
	default:
		g.shuffle.cfg.Key.UnpackString(packed, key)
	}
	return true
}

// Values yields the values of the current key, the first time it is called.
// An error ends them early, so check Err before trusting a result.
func (g *Groups[K, V]) Values(yield func(V) bool) {
	if !g.fresh || g.done {
		return
	}
	g.fresh = false
	for g.yieldSpan(yield) {
		if !g.nextValues() {
			return
		}
	}
}

func (g *Groups[K, V]) yieldSpan(yield func(V) bool) bool {
	var v V
	switch s := g.batch.valueText[g.before.valueEnd:g.taken.valueEnd]; g.valueForm {
	case isRaw, isWord:
		for _, v := range unsafe.Slice((*V)(unsafe.Pointer(unsafe.StringData(s))), uintptr(len(s))/unsafe.Sizeof(v)) {
			if !yield(v) {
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
	g.close()
	g.shuffle.mu.Lock()
	defer g.shuffle.mu.Unlock()
	delete(g.shuffle.open, &g.reader)
}
