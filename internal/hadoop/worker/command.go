package worker

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/hadoop/contract"
	spec "github.com/sluice/sluice/internal/spec"
)

// needs is what a hand-typed jar command must say, and what of that it does not.
type needs struct {
	env          env
	all, lacking []string
}

// set requires a property that is not the default.
func (n *needs) set(property, value string, excused bool) {
	option := "-D " + property + "=" + value
	n.add(option, excused || n.env.get(property) == value)
}

func (n *needs) add(option string, present bool) {
	if n.all = append(n.all, option); !present {
		n.lacking = append(n.lacking, option)
	}
}

// checkCommand refuses a jar command under which the result would be wrong. Both
// phases check all of it, so that the first task to run says everything.
func (w *worker) checkCommand() error {
	j, e, reducers := w.Job, w.env, w.env.int(contract.Reduces, 1)
	if e.runs("combine", spec.Reduce) || w.Phase == spec.Reduce && e.get("mapreduce.task.ismap") == "true" {
		return errors.New("reduce cannot be a -combiner, because what it writes is not what it reads: leave -combiner out, and give the job a Combine, which runs inside the mapper")
	}
	if j.TotalOrder && reducers > 1 {
		return fmt.Errorf("job %s uses TotalOrder, which with several reducers needs a sample of the input: use submit, or -D %s=1", j.Name, contract.Reduces)
	}
	n := &needs{env: e}
	switch {
	case j.Reducer == nil:
		n.set(contract.Reduces, "0", false)
	case j.Reducers > 0:
		n.set(contract.Reduces, strconv.Itoa(j.Reducers), false)
	case reducers == 0:
		n.set(contract.Reduces, "1", false)
	}
	shuffle := contract.ShuffleSettings(j)
	for _, property := range slices.Sorted(maps.Keys(shuffle)) {
		n.set(property, shuffle[property], reducers == 1 && property != contract.KeyFields)
	}
	plumbing := contract.Plumbing(j)
	if w.Phase == contract.LastPhase(j) || e.runs("reduce", spec.Reduce) {
		w.outputNeeds(n, plumbing)
	}
	var faults []error
	for _, property := range slices.Sorted(maps.Keys(plumbing)) {
		if got := cmp.Or(e.get(property), plumbing[property]); got != plumbing[property] && shuffle[property] == "" {
			faults = append(faults, fmt.Errorf("job %s cannot run with %s=%q: leave it at %q", j.Name, property, got, plumbing[property]))
		}
	}
	if len(n.lacking) > 0 {
		faults = append(faults, fmt.Errorf("the jar command lacks %s\njob %s needs these, with each -D before any other option (submit gives them by itself):\n  %s",
			strings.Join(n.lacking, " "), j.Name, strings.Join(n.all, " ")))
	}
	return errors.Join(append(faults, w.checkStorage(), w.checkRecovery())...)
}

// checkRequired refuses a job in which what submit has set did not hold.
func (w *worker) checkRequired() error {
	for _, property := range slices.Sorted(maps.Keys(w.manifest.Required)) {
		want := w.manifest.Required[property]
		if got := cmp.Or(w.env.get(property), want); got != want && want != "" {
			return fmt.Errorf("job %s needs %s=%q, but its task has %q: is that property final in a site file?", w.Job.Name, property, want, got)
		}
	}
	return nil
}

func (w *worker) outputNeeds(n *needs, plumbing map[string]string) {
	property, keyOnly := contract.KeyOnly(w.Job)
	switch phase := contract.LastPhase(w.Job); {
	case w.writesFiles():
		n.add("-lazyOutput", strings.HasSuffix(w.env.get("mapred.output.format.class"), ".LazyOutputFormat"))
	case !w.Job.End.HasTab():
		n.set(property, keyOnly, false)
	case w.env.get(property) != keyOnly:
		// Hadoop cuts each line in two, and must put it together as it was.
		plumbing[property], plumbing["stream.num."+phase+".output.key.fields"] = "text", "1"
	}
}

// checkRecovery fails a job whose master was restarted, if that may have lost files
// that its map tasks wrote. The second commit algorithm has published them by then.
func (w *worker) checkRecovery() error {
	e := w.env
	mapperWrites := len(w.Job.Named) > 0 || slices.ContainsFunc(e.command("map"), func(word string) bool { return strings.Contains(word, "-max-bad") })
	if w.Phase != spec.Reduce || !mapperWrites || e.int("mapreduce.job.application.attempt.id", 1) <= 1 ||
		e.get(contract.Recovery) == "false" || e.int("mapreduce.fileoutputcommitter.algorithm.version", 1) != 1 {
		return nil
	}
	return fmt.Errorf("the job's master was restarted, and has lost any files that its map tasks wrote: run it again, with -D %s=false", contract.Recovery)
}

// checkStorage refuses to start on work whose files could not be written.
func (w *worker) checkStorage() error {
	var what string
	switch {
	case w.Phase == contract.LastPhase(w.Job) && w.writesFiles():
		what = "its output"
	case w.Phase == spec.Map && w.manifest.MaxBad > 0:
		what = "bad records"
	default:
		return nil
	}
	dir, err := w.attemptDir()
	if err == nil {
		_, err = w.fs.For(dir)
	}
	if err != nil {
		return fmt.Errorf("job %s writes %s as files: %w", w.Job.Name, what, err)
	}
	return nil
}
