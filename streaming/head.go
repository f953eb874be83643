package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/internal/value/json"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/streaming/internal/stdout"
)

// view is some files, and how their records are read.
type view struct {
	name     string
	patterns []string
	peek     task.Peeker
}

func headCommand(j *jobdef.Job) *cli.Command {
	return heading(inputFlags(!j.IsJoin(), j.SourceNames()), func(c *cli.Command) (views []view, _ error) {
		for _, s := range j.Sources {
			views = append(views, sourceView(c, s))
		}
		return views, nil
	})
}

func sourceView(c *cli.Command, s jobdef.Source) view {
	flag := cmp.Or(param.Flag(s.Name), "input")
	return view{flag, c.StringSlice(flag), s.Mapper.Peek()}
}

func headFlowCommand(_ *flow.Flow, g graph.Graph) *cli.Command {
	// No worker is wired here, so a fault of wiring, such as a missing partition, is no obstacle.
	if param.CheckFlags(g.Params, g.Files, g.Sources) != nil {
		return faulty(g.Fault)
	}
	flags := append(inputFlags(g.Input, g.Sources),
		&cli.StringFlag{Name: "output", Usage: "the `DIR` that the flow wrote"},
		&cli.StringFlag{Name: "step", Usage: "the `NAME` of the step, or named output, to show from -output"})
	return heading(flags, func(c *cli.Command) (views []view, _ error) {
		name, _ := builtin(c, "step")
		if (name == "") != (c.String("output") == "") {
			return nil, usage.Errorf("-output and -step go together")
		} else if name != "" {
			peek, err := stepOutput(g, name)
			return []view{{name, []string{storage.Join(c.String("output"), name)}, peek}}, err
		}
		for _, step := range g.Steps {
			for _, s := range step.Outside {
				v := sourceView(c, s)
				views = append(views, view{step.Name + ": " + v.name, v.patterns, v.peek})
			}
		}
		return views, nil
	})
}

// stepOutput reads what a step, or a named output, wrote.
func stepOutput(g graph.Graph, name string) (task.Peeker, error) {
	// A loop's output is written by its last job.
	for _, id := range []string{name + "+finish", name} {
		for _, j := range g.Jobs {
			if j.ID == g.Name+"."+id {
				return output.Inspect(j.End).Peek(j.ExactOutput), nil
			}
			if i := slices.IndexFunc(j.Named, func(n jobdef.Named) bool { return n.Name == id }); i >= 0 {
				return output.Inspect(j.Named[i].End).Peek(false), nil
			}
		}
	}
	if !slices.ContainsFunc(g.Steps, func(s graph.Step) bool { return s.Name == name }) {
		return nil, usage.Errorf("flow %s has no step or output %q", g.Name, name)
	}
	return output.PeekLines, nil
}

// heading is head for the views that the command line gives paths to.
func heading(flags []cli.Flag, views func(*cli.Command) ([]view, error)) *cli.Command {
	flags = append(flags, onePartitionFlag(), &cli.StringFlag{Name: "records", Usage: "show `N` records of each input", DefaultText: "10"})
	return &cli.Command{Flags: flags, Action: func(ctx context.Context, c *cli.Command) error {
		all, viewsErr := views(c)
		count, countErr := builtinCount(c, "records", 10)
		text, textErr := readPartition(c)
		partition, rangeErr := param.OnePartition(text)
		out, err := stdout.Take()
		if err := cmp.Or(viewsErr, countErr, textErr, rangeErr, err); err != nil {
			return err
		}
		if all = slices.DeleteFunc(all, func(v view) bool { return len(v.patterns) == 0 }); len(all) == 0 {
			return usage.Errorf("name an input (see `%s -help`)", c.FullName())
		}
		for _, v := range all {
			if len(all) > 1 {
				fmt.Fprintf(results{out}, "==> %s <==\n", v.name)
			}
			err = errors.Join(err, v.print(ctx, results{out}, partition, count))
		}
		return err
	}}
}

// print writes the first records, and goes on past a bad one.
func (v view) print(ctx context.Context, out io.Writer, partition param.Partition, left int64) error {
	store := storage.Mux(storages)
	files, err := storage.ListApart(ctx, store, v.patterns, "", storage.Select(partition))
	faults := []error{err}
	for _, split := range storage.Plan(files, mapreduce.ByLine, 0) {
		if left == 0 || err != nil {
			break
		}
		in := split.Source(ctx, store)
		err = cmp.Or(v.peek(in, func(p task.Peeked) bool {
			if left--; p.Bad != nil {
				faults = append(faults, fmt.Errorf("%s: %w", split.Path, p.Bad))
			} else if _, err := fmt.Fprintln(out, spell(p.Record)); err != nil {
				faults, left = append(faults, err), 0
			}
			return left > 0
		}), in.Close())
		faults = append(faults, guard.Prefix(split.Path, err))
	}
	return errors.Join(faults...)
}

// spell gives what pointer points to as JSON, if that can hold it.
func spell(pointer any) string {
	v := reflect.ValueOf(pointer)
	if codec, err := json.For(v.Type().Elem(), json.Printed); err == nil {
		if text, err := codec.Append(nil, codec.Root, v.UnsafePointer()); err == nil {
			return string(text)
		}
	}
	return printable(fmt.Sprintf("%+v", v.Elem()))
}
