package worker

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"

	"github.com/sluice/sluice/internal/hadoop/bundle"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/hadoop/partition"
	"github.com/sluice/sluice/internal/jobdef"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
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

func (w *worker) bundleFormat() bundle.Format {
	return bundle.Format{Packer: w.Job.Middle.Packer(w.Job), Layout: w.Job.Layout(), SortValues: w.Job.SortValues}
}

// toBundles runs body with a sink that sorts its records, and then writes them to stdout.
func (w *worker) toBundles(ctx context.Context, source int, body func(task.Sink) error) (err error) {
	router := partition.Router(w.Job, w.manifest.Routing)
	sorter := w.Job.Middle.Shuffle(ctx, w.Job, router, jobdef.Budget{Memory: w.Memory, Workers: 1})
	defer func() { err = cmp.Or(err, sorter.Close()) }()
	sink := sorter.Collector()
	if err := sink.StartTask(ctx, source); err != nil {
		return err
	}
	if err := body(sink); err != nil {
		return err
	}
	sink.EndTask()
	if err := guard.Protect(sink.Close); err != nil {
		return err
	}
	w.process.Load().NoteKeys(sorter)

	out := bundle.NewWriter(w.Options.Stdout, w.bundleFormat(), source, max(w.env.int("mapreduce.job.maps", 1), 1))
	for reducer, route := range router.Fields() {
		groups := sorter.Groups(reducer)
		err := out.Send(groups, reducer, route)
		if groups.Close(); err != nil {
			return err
		}
	}
	return nil
}
