// Package worker runs one phase of a job from stdin to stdout: in a pipe, under a
// hand-typed streaming jar command, or under submit.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/bundle"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/hadoop/partition"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/shuffle/mem"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/profile"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// Config is how a worker was called.
type Config struct {
	Job   *jobdef.Job
	Phase string
	// Options gives Stdin, Stdout and Storage, and what the flags said: Params,
	// Files, Sources, MaxBad and Compress.
	Options mapreduce.Options
	Memory  int64
	Stderr  io.Writer
	Getenv  func(string) string
}

type worker struct {
	Config
	env       env
	fs        storage.Mux
	stage     mapreduce.Storage // that the task's files are written on
	submitted bool
	manifest  contract.Manifest // from the flags, unless submitted
	ext       string
	wiring    *jobdef.Checked
	reporter  *reporter
	bundled   bool
	number    int // of the task, which names its files
	fed       []contract.FedSplit
	process   atomic.Pointer[jobdef.Process]
	profiles  profile.Profiles
	moved     atomic.Int64 // bytes
}

// Run runs the task, and returns its counters. Once ctx is done, or the task is
// found to hang, it returns without it: the process must then exit.
func Run(ctx context.Context, c Config) (contract.Counters, error) {
	defer mem.PadHeap(c.Memory)()
	enlarge(c.Options.Stdin)
	enlarge(c.Options.Stdout)
	w := &worker{Config: c, env: c.Getenv, fs: c.Options.Storage}
	w.Options.Stdin = countingReader{c.Options.Stdin, &w.moved}
	w.Options.Stdout = countingWriter{c.Options.Stdout, &w.moved}
	w.submitted = w.env.hadoop() && c.Getenv(contract.SubmitVar) != ""
	w.number = w.env.int("mapreduce.task.partition", 0)
	counters, err := w.run(ctx)
	if w.wiring != nil {
		err = w.wiring.HideError(err)
	}
	if err != nil && ctx.Err() == nil && w.manifest.Reports != "" {
		err = w.reportFailure(ctx, err)
	}
	return counters, err
}

func (w *worker) run(ctx context.Context) (contract.Counters, error) {
	if err := w.prepare(ctx); err != nil {
		return nil, err
	}
	err := w.watch(ctx, func() error {
		if w.manifest.Profile {
			stop, err := profile.Start()
			if err != nil {
				return err
			}
			defer func() { w.profiles = stop() }()
		}
		p, err := w.wiring.Start(ctx)
		if err != nil {
			return err
		}
		w.process.Store(p)
		return w.staging(ctx, func() error {
			if w.Phase == spec.Map {
				return cmp.Or(w.runMap(ctx, p), p.Close())
			}
			return cmp.Or(w.runReduce(ctx, p), p.Close())
		})
	})
	if err != nil {
		return nil, err
	}
	counters := w.process.Load().Counters()
	return counters, w.handIn(ctx, counters)
}

func (w *worker) prepare(ctx context.Context) (err error) {
	if w.submitted {
		err = w.readManifest(ctx)
		w.settleStorage()
	} else {
		w.settleStorage()
		err = w.readFlags(ctx)
	}
	if err != nil {
		return err
	}
	if w.ext, err = storage.Compression(w.manifest.Compress); err != nil {
		return usage.Errorf("-compress: %w", err)
	}
	partition, err := param.OnePartition(w.manifest.Partition)
	if err != nil {
		return err
	}
	files := map[string]spec.File{}
	for name, parts := range w.manifest.Files {
		files[name] = plan.SideFile(ctx, w.fs, parts)
	}
	w.wiring, err = w.Job.Prepare(jobdef.Config{
		Params: w.manifest.Params, Files: files, MaxBad: w.manifest.MaxBad, MaxBadShare: w.manifest.MaxBadShare, Only: w.Phase,
		Partition: partition, Logger: slog.New(slog.NewTextHandler(w.Stderr, nil)),
	})
	if err == nil && !w.submitted { // submit ships the defaults too, and has checked the rest
		err = w.wiring.Unasked()
	}
	if err != nil || !w.env.hadoop() {
		return err
	}
	w.reporter, w.bundled = newReporter(w), w.canBundle()
	if w.submitted {
		return w.checkRequired()
	}
	return w.checkCommand()
}

func (w *worker) readManifest(ctx context.Context) error {
	if version := w.Getenv(contract.SubmitVar); version != contract.Version {
		return fmt.Errorf("this binary has another version of Sluice than the one that submitted it (%s, not %s)", contract.Version, version)
	}
	data, err := os.ReadFile(contract.ManifestFile)
	if err == nil {
		w.manifest, err = contract.Decode[contract.Manifest](data)
	}
	if err != nil {
		return fmt.Errorf("reading what submit shipped: %w", err)
	}
	if w.manifest.Params == nil {
		w.manifest.Params = map[string]string{}
	}
	for name, path := range w.manifest.Secrets {
		secret, err := storage.ReadFile(ctx, w.fs, path)
		if err != nil {
			return err
		}
		w.manifest.Params[name] = string(secret)
	}
	return nil
}

func (w *worker) readFlags(ctx context.Context) (err error) {
	o := w.Options
	if o.MaxBad < 0 {
		return usage.Errorf("-max-bad cannot be negative")
	}
	w.manifest = contract.Manifest{
		Params: o.Params, MaxBad: o.MaxBad, Compress: o.Compress, Partition: o.Partition,
		Routing: jobdef.Routing{Reducers: max(w.env.int(contract.Reduces, 1), 1)},
	}
	w.manifest.Files, err = plan.ListSideFiles(ctx, o.Files, func(ctx context.Context, patterns []string, _ *storage.Selection) ([]storage.File, error) {
		files, err := storage.List(ctx, w.fs, patterns)
		return files, cmp.Or(err, storage.Pin(ctx, w.fs, files))
	})
	return err
}

func (w *worker) runMap(ctx context.Context, p *jobdef.Process) error {
	a, open, err := w.input(ctx)
	if errors.Is(err, errUnplanned) {
		return w.drain()
	} else if err != nil {
		return err
	}
	w.number = a.Number
	bad := output.BadFile{Create: w.creator(ctx), Part: w.number}
	mapEach := func(out task.Sink, also task.Opener) error {
		for _, piece := range a.Pieces {
			in := open(piece)
			t := task.MapTask{Source: a.Source, Partition: piece.Number, Attempt: w.env.attempt(), Path: piece.Shown(), In: in, Out: out, Also: also}
			t.Tasks, t.AtOnce = w.count("maps")
			if w.env.hadoop() {
				t.Keep = bad.Keep
			}
			if err := cmp.Or(p.Map(t), in.Close()); err != nil {
				return err
			}
		}
		return nil
	}
	mapAll := func(out task.Sink) error {
		return w.also(ctx, p, func(also task.Opener) error { return mapEach(out, also) })
	}
	switch {
	case w.Job.Reducer == nil:
		err = w.output(ctx, p, mapAll)
	case w.bundled:
		err = w.toBundles(ctx, a.Source, mapAll)
	default:
		err = w.toWire(a.Source, mapAll)
	}
	if err := cmp.Or(err, bad.Close()); err != nil {
		return err
	}
	return w.drain()
}

// toWire runs body with a sink that writes wire lines to stdout.
func (w *worker) toWire(source int, body func(task.Sink) error) error {
	wire := w.Job.Middle.WireWriter(w.Job, w.Options.Stdout, source, partition.Router(w.Job, w.manifest.Routing), w.Memory)
	if err := body(wire); err != nil {
		return err
	}
	if err := wire.Close(); err != nil {
		return err
	}
	w.process.Load().NoteKeys(wire.(interface{ Stats() spec.Stats }))
	return nil
}

// drain reads what is left of stdin: Hadoop fails a task whose pipe breaks.
func (w *worker) drain() (err error) {
	if w.env.hadoop() {
		_, err = io.Copy(io.Discard, w.Options.Stdin)
	}
	return err
}

func (w *worker) runReduce(ctx context.Context, p *jobdef.Process) error {
	var groups task.Groups
	if w.bundled {
		groups = bundle.NewReader(w.Options.Stdin, w.bundleFormat(), w.number)
	} else {
		groups = w.Job.Middle.WireReader(w.Job, w.Options.Stdin)
	}
	defer groups.Close()
	return w.output(ctx, p, func(out task.Sink) error {
		return w.also(ctx, p, func(also task.Opener) error {
			t := task.ReduceTask{Partition: w.number, Attempt: w.env.attempt(), In: groups, Out: out, Also: also}
			t.Tasks, t.AtOnce = w.count("reduces")
			return p.Reduce(t)
		})
	})
}

// count says how many tasks the phase has, and how many may run at once. kind is
// how Hadoop's properties name them.
func (w *worker) count(kind string) (tasks, atOnce int) {
	tasks = w.env.int("mapreduce.job."+kind, 1)
	limit := w.env.int("mapreduce.job.running."+w.Phase+".limit", 0)
	if strings.HasPrefix(w.env.get(attemptID), "attempt_local") {
		limit = w.env.int("mapreduce.local."+w.Phase+".tasks.maximum", 1)
	}
	if atOnce = tasks; limit > 0 {
		atOnce = min(tasks, limit)
	}
	if w.Phase == spec.Map {
		tasks = max(tasks, w.manifest.Splits) // one of Hadoop's tasks may read several
	}
	return tasks, atOnce
}

func (w *worker) reportFailure(ctx context.Context, cause error) error {
	name := storage.Join(w.manifest.Reports, contract.ErrorName(w.env.get(attemptID)))
	if _, err := storage.WriteFile(ctx, w.fs, name, strings.NewReader(cause.Error())); err != nil {
		return errors.Join(cause, fmt.Errorf("and submit cannot be told: %w", err))
	}
	if strings.HasPrefix(w.env.get(attemptID), "attempt_local") {
		return errors.New("the task failed") // this stderr is submit's, which says why
	}
	return cause
}

// injects reports whether a field of the job, at any depth, has the type T.
func injects[T any](w *jobdef.Checked, phase string) bool {
	return slices.ContainsFunc(w.Fields(phase), isField[T])
}
