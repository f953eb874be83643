package hadoop

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
)

// Map tasks are few and large: each costs a JVM on YARN, and sends every key that
// it has combined through the shuffle once more.
const (
	clusterSplit  = 256 << 20
	minLocalSplit = 8 << 20
	maxLocalSplit = 1 << 30
	filesPerTask  = 2000
	// expansion is about how much more work a compressed byte is.
	expansion = 4
)

// assign gives the map tasks their work, a line each.
func (s *submission) assign() io.Reader {
	size := int64(clusterSplit)
	if s.hadoop.local {
		var total int64
		for _, f := range slices.Concat(s.Inputs...) {
			total += weight(storage.Split{File: f, End: f.Size})
		}
		size = min(max(total/int64(s.tuning.slots)+1, minLocalSplit), maxLocalSplit)
	}
	size = cmp.Or(s.tuning.splitSize, size)
	var lines bytes.Buffer
	s.manifest.Assignments = pack(s.Splits(size), size)
	for _, a := range s.manifest.Assignments {
		lines.Write(append(contract.Encode(a), '\n'))
		s.tasks++
		s.manifest.Splits += len(a.Pieces)
	}
	return &lines
}

func weight(s storage.Split) int64 {
	if storage.Compressed(s.Path) {
		return expansion * s.Len()
	}
	return s.Len()
}

// pack gathers neighbouring splits into tasks of about size bytes. There is always
// one, since Hadoop needs a map task.
func pack(splits []plan.Split, size int64) []contract.Assignment {
	tasks := []contract.Assignment{{}}
	var load int64
	for i, split := range splits {
		a, w := &tasks[len(tasks)-1], weight(split.Split)
		if len(a.Pieces) > 0 && (a.Source != split.From || load+w/2 > size || len(a.Pieces) == filesPerTask) {
			tasks, load = append(tasks, contract.Assignment{Number: len(tasks)}), 0
			a = &tasks[len(tasks)-1]
		}
		a.Source, load = split.From, load+w
		a.Pieces = append(a.Pieces, contract.Piece{Split: split.Split, Number: i})
	}
	return tasks
}
