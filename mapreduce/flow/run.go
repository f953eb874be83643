package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/internal/wiring/secret"
	"github.com/sluice/sluice/mapreduce"
)

// Options describe one run of a flow.
type Options struct {
	// Options gives the inputs, parameters and side files that steps do not get
	// from each other. Output is required. Overwrite lets a rerun remove folders
	// that it does not write again; without it, such a rerun fails.
	mapreduce.Options
	// Parallel is how many steps run at once; 4 by default.
	Parallel int
	// Force runs steps that are up to date too.
	Force bool
	// DryRun changes nothing, and says what would run, and why.
	DryRun bool
	// Step names the one step to run, for a scheduler that runs the graph itself. It is
	// refused unless the steps that it needs are up to date. Runs of steps that do
	// not need each other may overlap. "_SUCCESS" runs none, and fails unless the flow is complete.
	Step string
	// NoRetry ignores [Step.Retry], for a scheduler that tries again itself.
	NoRetry bool
	// Limits is a folder on a [Limiter]. All runs that name it share each [Flow.Limit].
	Limits string
	// Watch is called when a step's status changes, from one goroutine at a time.
	Watch func(Status)
}

const (
	defaultParallel = 4
	successFile     = "_SUCCESS"
)

// run is one run of a flow.
type run struct {
	*compiled
	Options
	engine  mapreduce.Engine
	fs      storage.Mux
	secrets *secret.Hider
	all     *semaphore.Weighted
	kinds   map[string]*semaphore.Weighted
	// removeSuccess is called before the first change to the output.
	removeSuccess func() error
	// beforeCommit is called before the first change to a partition's data.
	beforeCommit func() error
	marks        sync.Mutex
	fresh        map[*node]bool // the steps that are known to be up to date

	// surveying says that steps are only being judged, on behalf of a run of one step.
	surveying bool

	inputs  versions
	readers int // the jobs that read what no step writes

	mu     sync.Mutex
	states map[*node]*state
}

type state struct {
	Status
	entry entry
	ended chan struct{}
}

// Run does the steps that are out of date, with jobs on engine, and returns the
// status of each. After a failure, steps that do not need the failed one still
// finish. An engine with a method Divide(n int) mapreduce.Engine, as the embedded
// one has, is divided between the jobs that can run at once. For a range of
// partitions, the statuses are those of each day in turn.
func (f *Flow) Run(ctx context.Context, engine mapreduce.Engine, opts Options) (statuses []Status, err error) {
	err = plan.EachPartition(ctx, opts.Options, func(partition param.Partition) error {
		opts.Partition = string(partition)
		more, err := f.run(ctx, engine, opts)
		statuses = append(statuses, more...)
		return err
	})
	return statuses, err
}

func (f *Flow) run(ctx context.Context, engine mapreduce.Engine, opts Options) (statuses []Status, err error) {
	test := *graph.TestOf(f)
	test.Partition = param.Partition(opts.Partition)
	c := f.compile(test)
	if c.Fault != nil {
		return nil, c.Fault
	}
	opts.Parallel, opts.Logger = cmp.Or(opts.Parallel, defaultParallel), cmp.Or(opts.Logger, slog.Default())
	if opts.Storage, err = c.storageOn(engine, opts.Storage); err != nil {
		return nil, err
	}
	r := &run{compiled: c, Options: opts, engine: engine, fs: opts.Storage, secrets: secret.New(c.Params, opts.Params)}
	defer func() { err = r.secrets.HideError(err) }()
	r.Logger = r.secrets.Logger(r.Logger)
	if err := r.check(ctx); err != nil {
		return nil, err
	}
	r.removeSuccess = sync.OnceValue(func() error {
		ctx := context.WithoutCancel(ctx)
		return cmp.Or(r.fs.RemoveAll(ctx, storage.Join(r.home(), successFile)), r.fs.Sync(ctx, r.home()))
	})
	r.states, r.fresh = map[*node]*state{}, map[*node]bool{}
	if r.Step == successFile {
		return nil, r.confirm(ctx)
	} else if r.Step != "" {
		return r.runOne(ctx, r.named(r.Step))
	}
	if e, ok := engine.(interface{ Divide(int) mapreduce.Engine }); ok {
		r.engine = e.Divide(min(opts.Parallel, c.width()))
	}
	if !opts.DryRun {
		unlock, err := commit.Lock(ctx, r.fs, r.home())
		if err != nil {
			return nil, err
		}
		defer unlock()
		if err := cmp.Or(r.fs.MkdirAll(ctx, r.ledger()), r.checkNoStepRuns(ctx)); err != nil {
			return nil, err
		}
	}
	r.beforeCommit = sync.OnceValue(func() error { return r.markStale(ctx) })
	if err := r.dropFormerSteps(ctx); err != nil {
		return nil, err
	}
	statuses, err = r.schedule(ctx, r.nodes)
	if err != nil || opts.DryRun || slices.ContainsFunc(statuses, func(s Status) bool { return s.Outcome == Blocked }) {
		return statuses, err
	}
	return statuses, r.writeSuccess(ctx)
}

func (r *run) writeSuccess(ctx context.Context) error {
	_, err := storage.WriteFile(ctx, r.fs, storage.Join(r.home(), successFile), strings.NewReader(""))
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	parent, _ := storage.Parent(r.home())
	return cmp.Or(err, r.fs.Sync(ctx, r.home(), parent))
}

// check finds the faults of the options, before any step runs.
func (r *run) check(ctx context.Context) (err error) {
	if r.Output == "" {
		return usage.Errorf("flow %s needs -output", r.Name)
	}
	if r.ReplaceFolders {
		return usage.Errorf("-replace-folders is for a single job: a step replaces its whole folder")
	}
	if r.Parallel < 0 {
		return usage.Errorf("-parallel cannot be negative")
	}
	if r.Step != "" && r.Step != successFile && r.named(r.Step) == nil {
		var names []string
		for _, n := range r.nodes {
			names = append(names, n.name)
		}
		return usage.Errorf("flow %s has no step %q: choose from %s", r.Name, r.Step, strings.Join(names, ", "))
	}
	if err := r.checkLimits(ctx); err != nil {
		return err
	}
	if r.fs.Foreign(r.Output) {
		return usage.Errorf("a flow keeps its records in its output, so %s, which only Hadoop can open, will not do: write to a disk or hdfs://, and copy from there in a last step", r.Output)
	}
	if r.Output, err = r.fs.Abs(ctx, r.Output); err != nil {
		return err
	}
	faults := []error{r.checkNames()}
	for _, n := range r.nodes {
		c := r.callOf(n)
		if n.isJob() && len(c.outside) > 0 {
			r.readers++
		}
		if n.job != nil {
			_, err := plan.Check(n.withOutput(nil), c.Options, jobdef.Config{})
			faults = append(faults, err)
		}
		for _, paths := range c.outside {
			for _, path := range paths {
				if abs, err := r.fs.Abs(ctx, path); path == storage.Stdin || err == nil && (storage.Within(abs, r.Output) || storage.Within(r.Output, abs)) {
					return usage.Errorf("a flow cannot read %s: it must be able to read its input again, and must not write there", path)
				}
			}
		}
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	held, err := r.fs.List(ctx, r.Output)
	if len(held) > 0 && !slices.ContainsFunc(held, func(f fs.FileInfo) bool { return f.Name() == ledgerDir }) {
		return fmt.Errorf("the output %s holds files that no flow wrote: choose another folder", r.Output)
	}
	if err := cmp.Or(unlessMissing(err), r.checkLayout(ctx)); err != nil {
		return err
	}
	return r.checkPartition(ctx)
}

// checkNames refuses what was given but that no step takes.
func (r *run) checkNames() error {
	asks := func(name string) bool { return r.asked[name] }
	faults := []error{wiring.Unasked("flow "+r.Name, r.Graph.Params, r.Graph.Files, r.Options.Params, r.Options.Files, asks)}
	if len(r.test.Override) == 0 { // one may have replaced what asks
		faults = append(faults, wiring.Unclaimed(jobdef.Of(r.flow.own).Params, r.test.Partition, func(name string) bool {
			isSet := func(n *node) bool {
				return slices.ContainsFunc(n.params, func(s setting) bool { return s.name == name })
			}
			return asks(name) || slices.ContainsFunc(r.nodes, isSet)
		}))
	}
	unknown := func(kind, name string, known bool) {
		if !known {
			faults = append(faults, usage.Errorf("no step of flow %s takes the %s %q", r.Name, kind, name))
		}
	}
	for _, p := range r.args {
		if _, given := r.Options.Params[p.Name]; p.Required && !given {
			return usage.Errorf("flow %s needs -%s (%s)", r.Name, p.Flag(), p.Doc)
		}
	}
	for _, path := range r.Options.Input {
		unknown("input", path, r.Graph.Input)
	}
	for name := range r.Options.Sources {
		unknown("source", name, slices.Contains(r.Graph.Sources, name))
	}
	for name := range r.Options.Files {
		unknown("side file", name, slices.ContainsFunc(r.Graph.Files, func(f param.SideFile) bool { return f.Name == name }))
	}
	for name, text := range r.Options.Params {
		p, known := find(r.Graph.Params, name)
		if unknown("parameter", name, known); known {
			if _, err := p.Parse(text); err != nil {
				return usage.Errorf("-%s %q: %w", p.Flag(), text, err)
			}
		}
	}
	return errors.Join(faults...)
}
