package mrtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/files/memfs"
	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/internal/wiring"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
)

// Command gives what a flow's command step prints. A test never runs the program.
func Command(step, stdout string) Option {
	return option(func(s *settings) { s.commands[step] = stdout })
}

// ForStep applies [Invariant], [Once], [Compare] or [Seed] to one job of a [Flow].
func ForStep(step string, options ...Option) Option {
	return option(func(s *settings) {
		if rest := configure(nil, options); !reflect.DeepEqual(rest, rest.onlyExpectations()) {
			s.faults = append(s.faults, mistake("mrtest.ForStep takes only Invariant, Once, Compare and Seed: other options apply to the whole flow"))
			return
		}
		s.steps[step] = append(s.steps[step], options...)
	})
}

// Flow runs, in memory, the whole flow that result is a step of. It returns the
// output of result, and the counters of every step by its name.
//
// Each job is run in the scenarios of [Run], on what the steps before it wrote; of a
// loop, the first two rounds are. A function step runs once.
//
// [Input] and [InputText] give the flow's input files, or the file of a join's source
// or that a step Reads, by that name. Overrides apply to every step.
func Flow[T any](t testing.TB, result *flow.Step[T], options ...Option) ([]T, map[string]Counters) {
	t.Helper()
	s := configure(nil, options)
	output, counters, err := runFlow(t, result, s)
	must(t, s.judge(err, stateRecords(output)))
	return output, counters
}

const (
	inputDir  = memfs.Root + "input"
	outputDir = memfs.Root + "output"
)

func runFlow[T any](t testing.TB, result *flow.Step[T], s *settings) (output []T, counters map[string]Counters, err error) {
	test := graph.Test{Override: s.override, Commands: s.commands, Result: result.Name(), Partition: s.Partition, Paths: memfs.Root + "paths"}
	f := *result.Flow()
	*graph.TestOf(&f) = test
	ctx, g, memory := t.Context(), graph.Of(&f, test), new(memfs.FS)
	if err := cmp.Or(errors.Join(s.faults...), g.Fault, unspent(g, s, result.Name())); err != nil {
		return nil, nil, err
	}
	engine := &stepEngine{settings: s, t: t, log: &logWriter{t: t}, flow: g.Name, result: result.Name(), typed: map[string]input{}, ran: map[string]bool{}}
	opts, err := engine.stage(ctx, memory, g, test.Paths)
	if err != nil {
		return nil, nil, err
	}
	opts.Logger = engine.log.logger()
	statuses, err := f.Run(ctx, engine, flow.Options{Options: opts, Parallel: 1})
	if err = cmp.Or(engine.fault, err); err != nil {
		return nil, nil, err
	}
	counters = map[string]Counters{}
	var format mapreduce.Input[T]
	dir := storage.Join(outputDir, result.Name(), opts.Partition)
	for i, step := range g.Steps {
		if step.Wiring != nil {
			counters[step.Name] = statuses[i].Counters[step.Wiring.Job.Name]
		}
		if declared := formatOf(step, result.Name()); declared != nil {
			if format, _ = declared.(mapreduce.Input[T]); format == nil {
				return nil, nil, fmt.Errorf("the output format of %s cannot be read back", result.Name())
			}
		}
	}
	files, err := storage.List(ctx, memory, []string{dir})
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

// formatOf gives the format in which step writes the folder of that name, if it has one.
func formatOf(step graph.Step, name string) any {
	if step.Name == name {
		return step.Format
	}
	if step.Wiring != nil {
		if i := slices.Index(step.Wiring.Job.Tables(), name); i > 0 {
			return step.Wiring.Job.Named[i-1].End.Declaration()
		}
	}
	return nil
}

// unspent reports the options that no step uses.
func unspent(g graph.Graph, s *settings, result string) error {
	var faults []error
	var unused []di.Binding
	first := true
	for _, step := range g.Steps {
		if w := step.Wiring; w != nil && first {
			unused, first = slices.Clone(w.UnusedOverrides), false
		} else if w != nil {
			unused = slices.DeleteFunc(unused, func(b di.Binding) bool { return !wiring.Includes(w.UnusedOverrides, b) })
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
	for _, o := range s.readers {
		if !slices.ContainsFunc(g.Jobs, func(j *jobdef.Job) bool { return o.indexIn(j) >= 0 }) {
			faults = append(faults, fmt.Errorf("flow %s has no output %q", g.Name, o.name))
		}
	}
	varied := slices.Collect(maps.Keys(s.steps))
	if len(s.invariants) > 0 {
		varied = append(varied, result)
	}
	for _, name := range varied {
		if !slices.ContainsFunc(g.Jobs, func(j *jobdef.Job) bool { return j.ID == g.Name+"."+name }) {
			faults = append(faults, fmt.Errorf("flow %s has no job step %q", g.Name, name))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return mistake(err.Error())
	}
	return nil
}

// stage writes a test's files, and gives the options that name them.
func (e *stepEngine) stage(ctx context.Context, memory *memfs.FS, g graph.Graph, paths string) (mapreduce.Options, error) {
	s := e.settings
	opts := mapreduce.Options{
		Output: outputDir, Partition: string(s.Partition), Params: s.Params, MaxBad: s.MaxBad, Storage: map[string]mapreduce.Storage{memfs.Scheme: memory},
		Files: map[string]string{}, Sources: map[string][]string{},
	}
	faults := []error{memory.MkdirAll(ctx, storage.Join(inputDir, opts.Partition))}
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
		name, dir := in.name(), paths
		switch {
		case slices.Contains(g.Sources, name):
			dir = memfs.Root + "sources"
			opts.Sources[name] = []string{storage.Join(dir, opts.Partition, name)}
		case g.Input && !slices.ContainsFunc(g.Reads, func(glob string) bool { return storage.Finds("/"+glob, "/"+name) }):
			dir = inputDir
		}
		if dir != paths && !slices.Contains(strings.Split(name, "/"), opts.Partition) {
			dir = storage.Join(dir, opts.Partition)
		}
		// Typed records have an empty file, which only a job can read.
		file, isText := in.(textInput)
		if path := write(storage.Join(dir, name), file.text); !isText {
			e.typed[path] = in
		}
	}
	for name, text := range s.files {
		opts.Files[name] = write(storage.Join(memfs.Root+"files", name), text)
	}
	return opts, errors.Join(faults...)
}
