package hadoop

import (
	"bytes"
	"cmp"
	"context"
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

// assign gives the map tasks their work, a line each, in a file of the folder staging.
func (s *submission) assign(ctx context.Context, staging string) error {
	where, err := s.locateInputs(ctx)
	if err != nil {
		return err
	}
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
	s.manifest.Assignments = pack(s.splits(where, size), size, where, s.Job.Reducer == nil)
	for _, a := range s.manifest.Assignments {
		lines.Write(append(contract.Encode(a), '\n'))
		s.tasks++
		s.manifest.Splits += len(a.Pieces)
	}
	if _, err := storage.WriteFile(ctx, s.FS, storage.Join(staging, assignmentsName), &lines); err != nil || len(where) == 0 {
		return err
	}
	return s.askForHosts(ctx, where, staging)
}

func weight(s storage.Split) int64 {
	if storage.Compressed(s.Path) {
		return expansion * s.Len()
	}
	return s.Len()
}

// pack gathers splits of one source and one host into tasks of about size bytes: only
// neighbours, if inOrder. There is always one task, since Hadoop needs a map task.
func pack(splits []plan.Split, size int64, where placement, inOrder bool) (tasks []contract.Assignment) {
	spread := where.spread()
	for i := 0; i < len(splits); {
		source, pieces := splits[i].From, []contract.Piece(nil)
		for ; i < len(splits) && splits[i].From == source; i++ {
			pieces = append(pieces, contract.Piece{Split: splits[i].Split, Number: i})
		}
		lists := [][]contract.Piece{pieces}
		if spread && inOrder {
			lists = where.runs(pieces, size)
		} else if spread {
			lists = where.share(pieces, size)
		}
		for _, list := range lists {
			for len(list) > 0 {
				n, load := 1, weight(list[0].Split)
				for ; n < min(len(list), filesPerTask) && load+weight(list[n].Split)/2 <= size; n++ {
					load += weight(list[n].Split)
				}
				tasks, list = append(tasks, contract.Assignment{Number: len(tasks), Source: source, Pieces: list[:n]}), list[n:]
			}
		}
	}
	if tasks == nil {
		return []contract.Assignment{{}}
	}
	return tasks
}
