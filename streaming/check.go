package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/streaming/internal/check"
	"github.com/sluice/sluice/streaming/internal/stdout"
)

func checkCommand(j *jobdef.Job) *cli.Command {
	g := graph.Graph{Name: j.Name, Input: !j.IsJoin(), Sources: j.SourceNames(), Params: j.Params, Files: j.Files, Jobs: []*jobdef.Job{j}}
	return checking(g, func(ctx context.Context, e *check.Engine, opts mapreduce.Options) error {
		_, err := e.Run(ctx, jobdef.Hold(j), opts)
		return err
	})
}

func checkFlowCommand(f *flow.Flow, g graph.Graph) *cli.Command {
	if param.CheckFlags(g.Params, g.Files, g.Sources) != nil {
		return faulty(g.Fault)
	}
	return checking(g, func(ctx context.Context, e *check.Engine, opts mapreduce.Options) error {
		jobs := *f
		*graph.TestOf(&jobs) = graph.Test{JobsOnly: true, Commands: map[string]string{}}
		statuses, err := jobs.Run(ctx, e, flow.Options{Options: opts, Parallel: 1})
		for _, step := range g.Steps {
			if err == nil && !slices.ContainsFunc(statuses, func(s flow.Status) bool { return s.Name == step.Name }) {
				fmt.Fprintf(e.Log, "%s.%s: not checked, since it is, or needs what comes from, a function or a command\n", g.Name, step.Name)
			}
		}
		return err
	})
}

// checking is check for the jobs of g, which run starts.
func checking(g graph.Graph, run func(context.Context, *check.Engine, mapreduce.Options) error) *cli.Command {
	flags := slices.Concat(inputFlags(g.Input, g.Sources), declaredFlags(g.Params, g.Files), []cli.Flag{
		&cli.StringFlag{Name: "records", Usage: "read about `N` records of each input", DefaultText: "10000"},
		&cli.StringFlag{Name: "may-vary", Usage: "the `JOBS`, or steps, that have several right results, separated by commas"},
		onePartitionFlag(),
		paramsFlag(),
		&cli.StringFlag{Name: "max-bad", Usage: "let `N` bad records of the sample through, or a share such as 0.1%"},
	})
	return &cli.Command{Flags: flags, Action: func(ctx context.Context, c *cli.Command) error {
		e := &check.Engine{Log: os.Stderr}
		opts, err := readCommon(c, g.Sources)
		if err == nil {
			e.Records, err = builtinCount(c, "records", 10_000)
		}
		_, rangeErr := param.OnePartition(opts.Partition)
		if err := cmp.Or(err, rangeErr, readDeclared(ctx, c, g.Params, g.Files, &opts), connect(&opts)); err != nil {
			return err
		}
		names, _ := builtin(c, "may-vary")
		for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' }) {
			i := slices.IndexFunc(g.Jobs, func(j *jobdef.Job) bool { return j.ID == name || j.ID == g.Name+"."+name })
			if i < 0 {
				return usage.Errorf("-may-vary: %s has no job %q", g.Name, name)
			}
			e.MayVary = append(e.MayVary, g.Jobs[i].ID)
		}
		if e.Dir, err = os.MkdirTemp("", "sluice-check-"); err != nil {
			return err
		}
		opts.Output = filepath.Join(e.Dir, "output")
		fmt.Fprintf(e.Log, "%s: running its code several times on a sample: no output is kept, but its calls to services are real\n", g.Name)
		return errors.Join(run(ctx, e, opts), os.RemoveAll(e.Dir))
	}}
}

// orCheckTask stands in for a worker's command in the processes that check starts.
func orCheckTask(worker func(*jobdef.Job) *cli.Command) func(*jobdef.Job) *cli.Command {
	if os.Getenv(check.Var) == "" {
		return worker
	}
	return func(j *jobdef.Job) *cli.Command {
		return &cli.Command{Action: func(ctx context.Context, _ *cli.Command) error {
			out, err := stdout.Take()
			if err != nil {
				return err
			}
			return check.Serve(ctx, j, storages, os.Stdin, out)
		}}
	}
}

func onePartitionFlag() cli.Flag {
	return &cli.StringFlag{Name: "partition", OnlyOnce: true, Usage: "read only the folders `NAME=VALUE`, such as dt=2027-01-03"}
}

// builtinCount is [builtin] for a number of 1 or more.
func builtinCount(c *cli.Command, name string, otherwise int64) (int64, error) {
	text, set := builtin(c, name)
	if !set {
		return otherwise, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 {
		return 0, usage.Errorf("-%s: want a whole number of 1 or more", name)
	}
	return n, nil
}
