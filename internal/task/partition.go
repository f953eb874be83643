package task

import (
	"bytes"
	"math"
	"sort"
	"strconv"
	"strings"
)

// Routing decides which reducer gets a key.
type Routing struct {
	Reducers int
	// Bounds holds, under TotalOrder, the first packed key of each partition
	// but the first.
	Bounds [][]byte
}

// Layout is the shape of a job's wire lines: [route TAB] key TAB [source]value.
type Layout struct {
	// Routed lines start with a field that Hadoop hashes to the chosen reducer.
	Routed bool
	// Sourced values start with a letter for their source.
	Sourced bool
	// Sorted lines are sorted whole, not by key alone.
	Sorted bool
}

// Layout gives the shape of the job's wire lines. The job must have a reducer.
func (j *Job) Layout() Layout {
	return Layout{Routed: j.TotalOrder || j.Middle.partitions(), Sourced: j.IsJoin(), Sorted: j.SortValues || j.IsJoin()}
}

// KeyFields is how many fields of a line Hadoop must sort by. Where that is
// more than one, it must partition by the first alone, and the line is ASCII.
func (l Layout) KeyFields() int {
	n := 1
	if l.Routed {
		n++
	}
	if l.Sorted {
		n++
	}
	return n
}

func (l Layout) ascii() bool { return l.KeyFields() > 1 }

// SortKey is the part of a line that Hadoop sorts by.
func (l Layout) SortKey(line string) string {
	end := -1
	for range l.KeyFields() {
		n := strings.IndexByte(line[end+1:], '\t')
		if n < 0 {
			return line
		}
		end += n + 1
	}
	return line[:end]
}

// Partitioner gives the reducer to which Hadoop sends a line.
func (l Layout) Partitioner(reducers int) func(line []byte) int {
	if reducers == 1 {
		return func([]byte) int { return 0 }
	}
	seed := l.seed()
	return func(line []byte) int {
		first, _, _ := bytes.Cut(line, []byte{'\t'})
		return hadoopHash(seed, first, reducers)
	}
}

// seed is where Hadoop's hash starts: at 1 in its default partitioner, and at 0 in
// its key-field partitioner.
func (l Layout) seed() int32 {
	if l.KeyFields() > 1 {
		return 0
	}
	return 1
}

// hadoopHash is the partition that Hadoop gives text.
func hadoopHash[S string | []byte](h int32, text S, reducers int) int {
	for i := range len(text) {
		h = 31*h + int32(int8(text[i]))
	}
	return int(h&math.MaxInt32) % reducers
}

// routes gives, for each reducer, a field that Hadoop hashes to it.
func routes(reducers int) []string {
	fields := make([]string, reducers)
	for n, left := int64(0), reducers; left > 0; n++ {
		field := strconv.FormatInt(n, 36)
		if p := hadoopHash(0, field, reducers); fields[p] == "" {
			fields[p] = field
			left--
		}
	}
	return fields
}

func (r Routing) search(packed []byte) int {
	return sort.Search(len(r.Bounds), func(i int) bool { return bytes.Compare(packed, r.Bounds[i]) < 0 })
}

// Partitioner returns a function, for one goroutine, that gives a key's reducer.
func (m *Keyed[K, V]) Partitioner(j *Job, r Routing) func(*K) int {
	c, ascii := m.config(j).Key, j.Layout().ascii()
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
			return hadoopHash(1, m.PartitionBy(*canonical), r.Reducers)
		}
	}
	seed := j.Layout().seed()
	return func(key *K) int {
		buf = c.AppendWire(buf[:0], key, ascii)
		return hadoopHash(seed, buf, r.Reducers)
	}
}

func (m *Keyed[K, V]) packedPartitioner(j *Job, r Routing) func([]byte) int {
	if j.TotalOrder {
		return r.search
	}
	c, partition, key := m.config(j).Key, m.Partitioner(j, r), new(K)
	return func(packed []byte) int {
		c.Unpack(packed, key)
		return partition(key)
	}
}
