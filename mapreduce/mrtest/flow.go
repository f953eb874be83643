package mrtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"slices"
	"testing"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/files/memfs"
	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/local"
)

// Command gives what a flow's command step prints. A test never runs the program.
func Command(step, stdout string) Option {
	return func(s *settings) { s.commands[step] = stdout }
}

// Flow runs, once and in memory, the whole flow that result is a step of. It
// returns the output of result, and the counters of every step by its name.
//
// [InputText] gives the flow's input files, or the file of a join's source or
// that a step Reads, by that name. Overrides apply to every step.
func Flow[T any](t testing.TB, result *flow.Step[T], options ...Option) ([]T, map[string]Counters) {
	t.Helper()
	output, counters, err := runFlow(t, result, configure(nil, options))
	must(t, err)
	return output, counters
}

const (
	inputDir  = memfs.Root + "input"
	outputDir = memfs.Root + "output"
)

func runFlow[T any](t testing.TB, result *flow.Step[T], s *settings) (output []T, counters map[string]Counters, err error) {
	test := graph.Test{Override: s.override, Commands: s.commands, Result: result.Name(), Paths: memfs.Root + "paths"}
	f := *result.Flow()
	*graph.TestOf(&f) = test
	ctx, g, memory := t.Context(), graph.Of(&f, test), new(memfs.FS)
	if err := cmp.Or(g.Fault, unspent(g, s)); err != nil {
		return nil, nil, err
	}
	opts, err := stage(ctx, memory, g, test.Paths, s)
	if err != nil {
		return nil, nil, err
	}
	opts.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	statuses, err := f.Run(ctx, local.Engine{Workers: 1, Memory: math.MaxInt32}, flow.Options{Options: opts, Parallel: 1})
	if err != nil {
		return nil, nil, err
	}
	counters = map[string]Counters{}
	var format mapreduce.Input[T]
	for i, step := range g.Steps {
		if step.Wiring != nil {
			counters[step.Name] = statuses[i].Counters[step.Wiring.Job.Name]
		}
		if step.Name == result.Name() && step.Format != nil {
			if format, _ = step.Format.(mapreduce.Input[T]); format == nil {
				return nil, nil, fmt.Errorf("the output format of %s cannot be read back", step.Name)
			}
		}
	}
	files, err := storage.List(ctx, memory, []string{storage.Join(outputDir, result.Name())})
	if err != nil {
		return nil, nil, err
	}
	for rec, err := range mapreduce.Records(plan.SideFile(ctx, memory, files), format) {
		if err != nil {
			return nil, nil, err
		}
		output = append(output, rec)
	}
	return output, counters, nil
}

// unspent reports the overrides and commands that no step uses.
func unspent(g graph.Graph, s *settings) error {
	var faults []error
	var unused []di.Binding
	first := true
	for _, step := range g.Steps {
		if w := step.Wiring; w != nil && first {
			unused, first = slices.Clone(w.UnusedOverrides), false
		} else if w != nil {
			unused = slices.DeleteFunc(unused, func(b di.Binding) bool { return !slices.ContainsFunc(w.UnusedOverrides, b.Shadows) })
		}
	}
	for _, b := range unused {
		faults = append(faults, fmt.Errorf("no step uses the override %s", b))
	}
	for name := range s.commands {
		if !slices.ContainsFunc(g.Steps, func(step graph.Step) bool { return step.Name == name && step.Wiring == nil }) {
			faults = append(faults, fmt.Errorf("flow %s has no command step %q", g.Name, name))
		}
	}
	return errors.Join(faults...)
}

// stage writes a test's files, and gives the options that name them.
func stage(ctx context.Context, memory *memfs.FS, g graph.Graph, paths string, s *settings) (mapreduce.Options, error) {
	opts := mapreduce.Options{
		Output: outputDir, Params: s.Params, MaxBad: s.MaxBad, Storage: map[string]mapreduce.Storage{memfs.Scheme: memory},
		Files: map[string]string{}, Sources: map[string][]string{},
	}
	faults := []error{memory.MkdirAll(ctx, inputDir)}
	write := func(path, text string) string {
		w, err := storage.Create(ctx, memory, path)
		if err == nil {
			_, err = io.WriteString(w, text)
			err = cmp.Or(err, w.Close())
		}
		faults = append(faults, err)
		return path
	}
	if g.Input {
		opts.Input = []string{inputDir}
	}
	for _, in := range s.inputs {
		switch file, isText := in.(textInput); {
		case !isText:
			faults = append(faults, fmt.Errorf("a flow reads files: give %q with mrtest.InputText", in.name()))
		case slices.Contains(g.Sources, file.file):
			opts.Sources[file.file] = []string{write(storage.Join(memfs.Root+"sources", file.file), file.text)}
		case g.Input && !slices.ContainsFunc(g.Reads, func(glob string) bool { return storage.Finds("/"+glob, "/"+file.file) }):
			write(storage.Join(inputDir, file.file), file.text)
		default:
			write(storage.Join(paths, file.file), file.text)
		}
	}
	for name, text := range s.files {
		opts.Files[name] = write(storage.Join(memfs.Root+"files", name), text)
	}
	return opts, errors.Join(faults...)
}
