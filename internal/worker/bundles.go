package worker

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/contract"
	"github.com/sluice/sluice/internal/task"
)

// meddlers are the properties that put other code between mapper and reducer.
var meddlers = []string{
	"stream.combine.streamprocessor", "mapred.combiner.class",
	"mapreduce.job.output.key.comparator.class", "mapreduce.job.output.group.comparator.class",
}

// bundles reports whether records cross Hadoop's shuffle in bundles: where both
// ends are this program, and Hadoop sorts and routes as we would. It looks only at
// what both phases know, so that they agree.
func (w *worker) bundles() bool {
	e := w.env
	ours := func(phase string) bool {
		return e.runs(phase, phase) && filepath.Base(e.command(phase)[0]) == filepath.Base(os.Args[0])
	}
	return e.hadoop() && (w.submitted || ours(task.Map) && ours(task.Reduce)) &&
		!slices.ContainsFunc(meddlers, func(property string) bool { return e.get(property) != "" }) &&
		(w.manifest.Routing.Reducers == 1 || e.get(contract.Partitioner) == contract.ShuffleSettings(w.Job)[contract.Partitioner])
}
