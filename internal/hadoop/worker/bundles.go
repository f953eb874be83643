package worker

import (
	"os"
	"os/exec"
	"slices"

	"github.com/sluice/sluice/internal/hadoop/contract"
	spec "github.com/sluice/sluice/internal/spec"
)

// meddlers are the properties that put other code between mapper and reducer.
var meddlers = []string{
	"stream.combine.streamprocessor", "mapred.combiner.class",
	"mapreduce.job.output.key.comparator.class", "mapreduce.job.output.group.comparator.class",
}

// canBundle reports whether records may cross Hadoop's shuffle in bundles: where
// both ends are this program, and Hadoop sorts and routes as we would. It looks
// only at what both phases know, so that they agree.
func (w *worker) canBundle() bool {
	e := w.env
	ours := func(phase string) bool { return e.runs(phase, phase) && isThisProgram(e.command(phase)[0]) }
	return (w.submitted || ours(spec.Map) && ours(spec.Reduce)) &&
		!slices.ContainsFunc(meddlers, func(property string) bool { return e.get(property) != "" }) &&
		(w.manifest.Routing.Reducers == 1 || e.get(contract.Partitioner) == contract.ShuffleSettings(w.Job)[contract.Partitioner])
}

// isThisProgram looks for a command as Hadoop does: in the working folder first.
func isThisProgram(command string) bool {
	found, err := os.Stat(command)
	if err != nil {
		command, _ = exec.LookPath(command)
		found, _ = os.Stat(command)
	}
	path, _ := os.Executable()
	self, _ := os.Stat(path)
	return os.SameFile(found, self) // false for what could not be found
}
