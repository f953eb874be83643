package storage

import (
	"math"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/mapreduce"
)

// Split is the part of a file that one map task reads. The last split of a file
// ends at math.MaxInt64.
type Split struct {
	File
	Start, End int64
	// Stride is about how far apart the file's splits start.
	Stride int64
	// Whole is whether the file is read as one thing, rather than as a series of records.
	Whole  bool
	Sample spec.Sample
	// Narrowed is whether only some windows of the file are read, to sample its keys.
	Narrowed bool

	series *series // see [InOrder]
	place  int     // in series
}

// Sample says which of the split's records are to be read.
func (s *Source) Sample() spec.Sample { return s.split.Sample }

// Plan divides each file evenly, into splits of as near to size bytes as that
// allows. Streams, compressed files and the files of a ByFile format stay whole.
func Plan(files []File, s mapreduce.Splitting, size int64) []Split {
	splits := make([]Split, 0, len(files))
	for _, f := range files {
		n := int64(1)
		if s != mapreduce.ByFile && size > 0 && f.Size > size && !Compressed(f.Path) {
			n = (f.Size + size/2) / size
		}
		split := Split{File: f, Stride: f.Size / n, Whole: s == mapreduce.ByFile}
		for ; n > 1; n-- {
			split.End = split.Start + (f.Size-split.Start)/n
			splits = append(splits, split)
			split.Start = split.End
		}
		split.End = math.MaxInt64
		splits = append(splits, split)
	}
	return splits
}

// Len is the number of stored bytes in the split, and 0 for a stream.
func (s Split) Len() int64 { return max(0, min(s.End, s.Size)-s.Start) }
