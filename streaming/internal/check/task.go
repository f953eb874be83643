package check

import (
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"log/slog"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// Var is set for the map and reduce commands that check starts, which then call [Serve].
const Var = "SLUICE_CHECK"

// request is the work of one process. It travels by stdin, since it holds secrets.
type request struct {
	Params    map[string]string
	Files     map[string][]storage.File
	Access    map[string][]byte // see trial.access
	MaxBad    int64
	Partition param.Partition
	Zone      int // seconds east of UTC, unless 0

	Splits     []plan.Split
	First, All int // the number of the first task, and how many the phase has
	// Reduce says to reduce Emits, and what Splits give.
	Reduce           bool
	Emits            []emit
	Reverse, Combine bool
}

// emit is a mapper's, in wire form.
type emit struct {
	Key, Value string
	Source     int
}

// line is a record of any output, in the default text.
type line struct {
	Text string
	Key  string // that was being reduced, if any
}

type reply struct {
	Emits []emit
	Lines []line
	Err   string
	// Lost is the scheme of a storage on which the process could not find its files.
	Lost string
}

// Serve does the work that in asks for.
func Serve(ctx context.Context, j *jobdef.Job, store storage.Mux, in io.Reader, out io.Writer) error {
	w := &worker{job: j}
	if err := gob.NewDecoder(in).Decode(&w.request); err != nil {
		return err
	}
	if w.Zone != 0 { // TZ does nothing on Windows, or without a database of zones
		time.Local = time.FixedZone("", w.Zone)
	}
	store = withAccess(store, w.Access)
	if err := guard.Protect(func() error { return w.run(ctx, store) }); err != nil {
		w.out = reply{Err: err.Error(), Lost: w.lost(ctx, store)}
	}
	return gob.NewEncoder(out).Encode(w.out)
}

type worker struct {
	request
	job *jobdef.Job
	key string
	out reply
}

func (w *worker) run(ctx context.Context, store storage.Mux) (err error) {
	config := jobdef.Config{Params: w.Params, Partition: w.Partition, Files: map[string]mapreduce.File{}, Logger: slog.New(slog.DiscardHandler)}
	for name, parts := range w.Files {
		config.Files[name] = plan.SideFile(ctx, store, parts)
	}
	if w.MaxBad > 0 {
		config.MaxBad = math.MaxInt64 // the first run has judged them
	}
	checked, err := w.job.Prepare(config)
	if err != nil {
		return err
	}
	p, err := checked.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, p.Close()) }()
	for n, s := range w.Splits {
		in, out := s.Source(ctx, store), output.Inspect(w.job.End).Texts(w.keep(""))
		if w.job.Reducer != nil {
			out = jobdef.TextualOf(w.job).Sink(func(key, value string) { w.out.Emits = append(w.out.Emits, emit{key, value, s.From}) }, nil)
		}
		t := task.MapTask{Source: s.From, Partition: w.First + n, Tasks: w.All, Path: s.Path, In: in, Out: out, Also: w.also}
		if err := cmp.Or(p.Map(t), in.Close()); err != nil {
			return err
		}
	}
	if !w.Reduce {
		return nil
	}
	groups, err := w.group(append(w.Emits, w.out.Emits...))
	if err != nil {
		return err
	}
	keys := slices.Sorted(maps.Keys(groups))
	in := jobdef.TextualOf(w.job).Groups(func() (string, []string) {
		if w.key = ""; len(keys) == 0 {
			return "", nil
		}
		w.key, keys = keys[0], keys[1:]
		return w.key, groups[w.key]
	})
	return p.Reduce(task.ReduceTask{Partition: w.First, Tasks: w.All, In: in, Out: output.Inspect(w.job.End).Texts(w.keep("")), Also: w.also})
}

func (w *worker) keep(prefix string) func(string) {
	return func(text string) { w.out.Lines = append(w.out.Lines, line{prefix + text, w.key}) }
}

func (w *worker) also(n int) (task.Sink, error) {
	return output.Inspect(w.job.Named[n].End).Texts(w.keep(w.job.Named[n].Name + ":\t")), nil
}

// group gives each key's values, source by source.
func (w *worker) group(emits []emit) (groups map[string][]string, err error) {
	groups = map[string][]string{}
	for source := range w.job.Sources {
		own := map[string][]string{}
		for _, e := range emits {
			if e.Source == source {
				own[e.Key] = append(own[e.Key], e.Value)
			}
		}
		for key, values := range own {
			if w.Reverse {
				slices.Reverse(values)
			}
			if w.Combine {
				if values, err = jobdef.TextualOf(w.job).Fold(values, inHalves(len(values))); err != nil {
					return nil, err
				}
			}
			if w.job.SortValues {
				slices.SortFunc(values, strings.Compare)
			}
			groups[key] = append(groups[key], values...)
		}
	}
	return groups, nil
}

// inHalves folds the second half of n values, then the first, then the two results,
// so that the combiner gets folded values on both sides.
func inHalves(n int) func(left int) int {
	return func(left int) int {
		if left > n/2+1 {
			return n / 2
		}
		return min(left-2, 0)
	}
}
