package jobdef

import (
	"bytes"
	"sort"

	"github.com/sluice/sluice/internal/jobdef/wire"
)

// Routing decides which reducer gets a key.
type Routing struct {
	Reducers int
	// Bounds holds, under TotalOrder, the first packed key of each partition
	// but the first.
	Bounds [][]byte
}

// Router is a [Routing] with the hash of an engine.
type Router struct {
	Routing
	// ByKey takes a key in its wire form, and ByGroup what PartitionBy gave.
	ByKey   func(key []byte) int
	ByGroup func(group string) int
	// Fields gives, for each reducer, a field that sends a wire line to it.
	Fields func() []string
}

// Layout gives the shape of the job's wire lines. The job must have a reducer.
func (j *Job) Layout() wire.Layout {
	return wire.Layout{Routed: j.TotalOrder || j.Middle.partitions(), Sourced: j.IsJoin(), Sorted: j.SortValues || j.IsJoin()}
}

func (r Routing) search(packed []byte) int {
	return sort.Search(len(r.Bounds), func(i int) bool { return bytes.Compare(packed, r.Bounds[i]) < 0 })
}

// Partitioner returns a function, for one goroutine, that gives a key's reducer.
func (m *Keyed[K, V]) Partitioner(j *Job, r Router) func(*K) int {
	c, ascii := m.config(j).Key, j.Layout().ASCII()
	var buf []byte
	switch {
	case r.Reducers == 1:
		return func(*K) int { return 0 }
	case j.TotalOrder:
		return func(key *K) int {
			buf = c.Pack(buf[:0], key)
			return r.search(buf)
		}
	case m.PartitionBy != nil:
		// The function sees the key as the reducer will: -0 as 0, a time in UTC.
		canonical := new(K)
		return func(key *K) int {
			buf = c.Pack(buf[:0], key)
			c.Unpack(buf, canonical)
			return r.ByGroup(m.PartitionBy(*canonical))
		}
	}
	return func(key *K) int {
		buf = c.AppendWire(buf[:0], key, ascii)
		return r.ByKey(buf)
	}
}

func (m *Keyed[K, V]) packedPartitioner(j *Job, r Router) func([]byte) int {
	if j.TotalOrder {
		return r.search
	}
	c, partition, key := m.config(j).Key, m.Partitioner(j, r), new(K)
	return func(packed []byte) int {
		c.Unpack(packed, key)
		return partition(key)
	}
}
