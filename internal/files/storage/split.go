package storage

import (
	"math"

	"github.com/sluice/sluice/mapreduce"
)

// Split is the part of a file that one map task reads. The last split of a file
// ends at math.MaxInt64.
type Split struct {
	File
	Start, End int64
}

// Plan divides each file evenly, into splits of as near to size bytes as that
// allows. Streams, compressed files and the files of a ByFile format stay whole.
func Plan(files []File, s mapreduce.Splitting, size int64) []Split {
	splits := make([]Split, 0, len(files))
	for _, f := range files {
		n := int64(1)
		if s != mapreduce.ByFile && size > 0 && f.Size > size && !Compressed(f.Path) {
			n = (f.Size + size/2) / size
		}
		var start int64
		for ; n > 1; n-- {
			end := start + (f.Size-start)/n
			splits, start = append(splits, Split{f, start, end}), end
		}
		splits = append(splits, Split{f, start, math.MaxInt64})
	}
	return splits
}

// Len is the number of stored bytes in the split, and 0 for a stream.
func (s Split) Len() int64 { return max(0, min(s.End, s.Size)-s.Start) }
