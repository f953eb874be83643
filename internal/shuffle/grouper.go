package shuffle

import (
	"encoding/binary"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/shuffle/table"
)

const (
	// piece is roughly the most bytes of values in one entry of a run, so that a
	// group of any size can be merged through small buffers.
	piece = 4 << 10
	// cacheLog is the size of a log that can be scattered within the cache.
	cacheLog = 4 << 20
)

// grouper is the store of a collector without a Combine. It gives each key an
// id, and logs each value with the id of its key. A flush sorts the distinct
// keys alone, and then moves each value straight to its place.
type grouper struct {
	*runWriter
	groups *table.Table
	size   int // of a stored value, or -1

	ids     mem.Buffer[uint32]
	lengths mem.Buffer[uint32] // if size is -1
	log     mem.Buffer[byte]

	places  mem.Buffer[uint32] // by id: where the group's next value goes
	cuts    mem.Buffer[uint32] // by piece: where the value that ends it ends
	grouped mem.Buffer[byte]
	largest [4]int // needs, since the buffers were last freed
}

// group is what the table holds for a key.
type group struct{ id, bytes uint32 }

func newGrouper(o *runWriter) *grouper {
	o.bypassed, o.keysRepeat = nil, false
	o.queue.table.Init(unsafe.Sizeof(group{}), o.budget()/spareShare)
	return &grouper{runWriter: o, groups: &o.queue.table, size: o.queue.size}
}

func (g *grouper) addBatch(n int) (full bool, err error) {
	in := g.queue
	if g.bypassed != nil {
		return g.addToSorter(n), nil
	}
	next := uint32(g.groups.Len())
	g.groups.Find(&in.keys, n)
	ids := g.ids.Extend(n)
	size := uint32(max(g.size, 0))
	for i, found := range g.groups.Found[:n] {
		p := (*group)(g.groups.Value(found))
		if found.Added() {
			p.id = next
			next++
		}
		ids[i] = p.id
		p.bytes += size
	}
	if g.size < 0 {
		lengths := g.lengths.Extend(n)
		for i, found := range g.groups.Found[:n] {
			lengths[i] = uint32(in.ends[i+1] - in.ends[i])
			(*group)(g.groups.Value(found)).bytes += lengths[i]
		}
	}
	g.log.Append(in.stored(n))

	// A longer log is worth its cache misses if keys are many.
	keys := g.groups.Len()
	due := len(g.log.S) >= g.flushSize(cacheLog) && len(g.ids.S) >= 16*keys
	needed, held := g.usage()
	return due || needed > g.budget() || held > g.budget()/8*9 || !g.keysRepeat && keys >= trialKeys && g.mostlyDistinct(), nil
}

// needs returns the memory that a flush would need now, by kinds of buffer.
func (g *grouper) needs() [4]int {
	return [...]int{2 * len(g.log.S), 4 * (len(g.ids.S) + len(g.lengths.S)), g.groups.KeyBytes(), g.groups.Len() * (run.Overhead + 12)}
}

// usage returns the memory that a flush would need now, and the memory that would
// then be held, since each buffer keeps its largest size.
func (g *grouper) usage() (needed, held int) {
	needed, held = g.groups.Size(), g.groups.Size()
	for i, n := range g.needs() {
		needed, held = needed+n, held+max(n, g.largest[i])
	}
	return needed, held
}

// mostlyDistinct reports whether the logged keys are nearly all distinct.
func (g *grouper) mostlyDistinct() bool {
	return g.groups.Len() > max(len(g.ids.S)-len(g.ids.S)/8, table.BatchSize)
}

func (g *grouper) flush() error {
	switch {
	case g.bypassed != nil:
		// A table would be drained at each flush, so only repeats within one count.
		err := g.flushBypassed(3)
		if g.bypassed != nil {
			g.bypass()
		}
		return err
	case len(g.ids.S) == 0:
		return nil
	}
	if g.mostlyDistinct() {
		g.bypass()
		defer g.groups.Free()
	}
	if _, held := g.usage(); g.bypassed != nil || held > g.budget()/8*9 {
		defer g.free() // the buffers no longer suit the records
	}
	for i, n := range g.needs() {
		g.largest[i] = max(g.largest[i], n)
	}

	places := g.places.Resize(g.groups.Len())
	g.groups.Drain(func(key []byte, p unsafe.Pointer) { g.sorter.Add(key, (*[8]byte)(p)[:]) })
	if err := g.sort(); err != nil {
		return err
	}
	var at uint32
	_ = g.sorter.Each(func(_ int, _, p []byte) error {
		places[binary.NativeEndian.Uint32(p)] = at
		at += binary.NativeEndian.Uint32(p[4:])
		return nil
	})
	g.scatter()

	at = 0
	defer g.sorter.Reset()
	return g.endRun(g.sorter.Each(func(partition int, key, p []byte) error {
		for end := at + binary.NativeEndian.Uint32(p[4:]); at < end; {
			// A piece is at least as long as the key that is repeated for it.
			cut := at
			for cut < end && int(cut-at) <= len(key) {
				cut = min(g.cuts.S[cut/piece], end)
			}
			if err := g.writer.Add(partition, key, g.grouped.S[at:cut]); err != nil {
				return err
			}
			at = cut
		}
		return nil
	}))
}

// scatter moves the logged values to their places, and empties the log.
func (g *grouper) scatter() {
	log, ids, places := g.log.S, g.ids.S, g.places.S
	grouped, cuts := g.grouped.Resize(len(log)), g.cuts.Resize(len(log)/piece+1)
	for i := range cuts {
		cuts[i] = uint32(i+1) * piece
	}
	// Each id becomes its value's place first, so that places can be prefetched.
	size := uint32(g.size)
	for i, id := range ids {
		if g.size < 0 {
			size = g.lengths.S[i]
		}
		ids[i] = places[id]
		places[id] += size
	}
	if g.size == 8 {
		from, to := mem.View[uint64](log)[:len(ids)], mem.View[uint64](grouped)
		for i, start := range ids {
			to[start/8] = from[i]
		}
	} else {
		for i, start := range ids {
			mem.Prefetch(&grouped[ids[min(i+24, len(ids)-1)]])
			if g.size < 0 {
				size = g.lengths.S[i]
			}
			end := start + size
			log = log[copy(grouped[start:end], log):]
			if start/piece != end/piece {
				cuts[start/piece] = end
			}
		}
	}
	g.log.S, g.ids.S, g.lengths.S = g.log.S[:0], g.ids.S[:0], g.lengths.S[:0]
}

func (g *grouper) free() {
	clear(g.largest[:])
	g.sorter.Free()
	g.log.Free()
	g.grouped.Free()
	for _, b := range []*mem.Buffer[uint32]{&g.ids, &g.lengths, &g.places, &g.cuts} {
		b.Free()
	}
}
