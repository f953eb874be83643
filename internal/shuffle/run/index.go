package run

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"
)

// A run ends with a directory: for each partition that has entries, its number
// and its start. A last line gives the end.
const lineSize = 4 + 8

// maxBlocks bounds the reads of one run's directory, and the memory to find them.
const maxBlocks = 256

// Index finds each partition's segments in many runs. It reads their directories
// for a block of neighbouring partitions at a time, so that the work grows with
// the segments, not with runs times partitions. It is safe for concurrent use.
type Index struct {
	partitions, blockSize int

	mu      sync.Mutex
	runs    []indexed
	blocks  map[int]*block // those that are partly taken
	largest int
}

type indexed struct {
	Segment
	firstLine []uint32 // by block
}

type block struct {
	segments [][]Segment // by partition
	taken    int
}

// NewIndex returns an empty index of so many partitions.
func NewIndex(partitions int) *Index {
	return &Index{partitions: partitions, blockSize: partitions/maxBlocks + 1, blocks: map[int]*block{}}
}

// Add ends the run that w is writing, and adds it.
func (x *Index) Add(w *Writer, source int) (err error) {
	r := indexed{firstLine: make([]uint32, (x.partitions-1)/x.blockSize+2)}
	w.startPartition(len(r.firstLine) * x.blockSize)
	line := 0
	for b := range r.firstLine {
		for int(binary.LittleEndian.Uint32(w.directory[line*lineSize:])) < b*x.blockSize {
			line++
		}
		r.firstLine[b] = uint32(line)
	}
	size := int64(len(w.directory))
	w.buf = append(w.buf, w.directory...)
	r.Segment, err = w.Segment(source)
	r.End -= size
	x.mu.Lock()
	defer x.mu.Unlock()
	x.runs, x.largest = append(x.runs, r), max(x.largest, w.largest)
	return err
}

// Size returns the number of runs, and the bytes of the largest of their large entries.
func (x *Index) Size() (runs, largest int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	return len(x.runs), x.largest
}

// Segments returns the segments of a partition, sorted by source.
func (x *Index) Segments(partition int) (_ []Segment, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	n := partition / x.blockSize
	b := x.blocks[n]
	if b == nil {
		if b, err = x.readBlock(n); err != nil {
			return nil, err
		}
		x.blocks[n] = b
	}
	if b.taken++; b.taken == x.blockSize {
		delete(x.blocks, n)
	}
	segments := b.segments[partition%x.blockSize]
	slices.SortStableFunc(segments, func(a, b Segment) int { return cmp.Compare(a.Source, b.Source) })
	return segments, nil
}

func (x *Index) readBlock(n int) (*block, error) {
	b := &block{segments: make([][]Segment, x.blockSize)}
	buf := make([]byte, (x.blockSize+1)*lineSize)
	for _, r := range x.runs {
		first, end := r.firstLine[n], r.firstLine[n+1]
		lines := buf[:(end-first+1)*lineSize]
		if err := r.Spool.Read(lines, r.End+int64(first)*lineSize); err != nil {
			return nil, err
		}
		for ; len(lines) > lineSize; lines = lines[lineSize:] {
			s, i := r.Segment, int(binary.LittleEndian.Uint32(lines))%x.blockSize
			s.Start, s.End = int64(binary.LittleEndian.Uint64(lines[4:])), int64(binary.LittleEndian.Uint64(lines[lineSize+4:]))
			b.segments[i] = append(b.segments[i], s)
		}
	}
	return b, nil
}
