package streaming

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
)

func runFlowCommand(f *flow.Flow, g graph.Graph) *cli.Command {
	return flowCommand(f, g, localFlags(), localEngine)
}

func submitFlowCommand(f *flow.Flow, g graph.Graph) *cli.Command {
	return flowCommand(f, g, hadoopFlags(), hadoopEngine)
}

func flowCommand[E mapreduce.Engine](f *flow.Flow, g graph.Graph, flags []cli.Flag, engine func(*cli.Command) (E, error)) *cli.Command {
	if param.CheckFlags(g.Params, g.Files, g.Sources) != nil {
		return faulty(g.Fault)
	}
	return &cli.Command{Flags: append(flags, flowFlags(g)...), Action: func(ctx context.Context, c *cli.Command) error {
		e, err := engine(c)
		if err != nil {
			return err
		}
		return runFlow(ctx, c, f, g, e)
	}}
}

// flowFlags are what run and submit take for a flow.
func flowFlags(g graph.Graph) []cli.Flag {
	return slices.Concat(commonFlags(), []cli.Flag{
		countFlag("parallel", "run `N` steps at once", "4"),
		&cli.BoolFlag{Name: "overwrite", Usage: "let a rerun remove folders that it does not write again"},
		&cli.BoolFlag{Name: "force", Usage: "run the steps that are up to date too"},
		&cli.BoolFlag{Name: "dry-run", Usage: "say what would run, and why"},
		&cli.StringFlag{Name: "junit", Usage: "write each step's outcome to `FILE`, as JUnit XML"},
		&cli.StringFlag{Name: "step", OnlyOnce: true, Usage: "run only the step `NAME`, once those that it needs are up to date"},
		&cli.BoolFlag{Name: "no-retry", Usage: "try each step once, for a scheduler that tries again itself"},
		&cli.StringFlag{Name: "limits", OnlyOnce: true, Usage: "share each Limit with all runs that name the same zk:// `URL`"},
	}, inputFlags(g.Input, g.Sources), declaredFlags(g.Params, g.Files))
}

func runFlow(ctx context.Context, c *cli.Command, f *flow.Flow, g graph.Graph, engine mapreduce.Engine) (err error) {
	opts := flow.Options{Parallel: c.Int("parallel"), Force: c.Bool("force"), DryRun: c.Bool("dry-run")}
	if opts.Options, err = readCommon(c, g.Sources); err != nil {
		return err
	}
	opts.Overwrite, opts.NoRetry = c.Bool("overwrite"), builtinSwitch(c, "no-retry")
	if opts.Step, err = nonEmpty(c, "step"); err != nil {
		return err
	}
	if opts.Limits, err = nonEmpty(c, "limits"); err != nil {
		return err
	}
	if err := readDeclared(ctx, c, g.Params, g.Files, &opts.Options); err != nil {
		return err
	}
	if err := connect(&opts.Options); err != nil {
		return err
	}
	if opts.DryRun {
		statuses, err := f.Run(ctx, engine, opts)
		return errors.Join(err, printPlan(opts.Stdout, statuses))
	}
	inputs := append(inputsOf(c, opts.Options, g.Params), g.Reads...)
	asJSON, err := openReport(ctx, c, "report", opts.Output, inputs)
	if err != nil {
		return err
	}
	asJUnit, err := openReport(ctx, c, "junit", opts.Output, inputs)
	if err != nil {
		return err
	}
	profiled, err := startProfiles(ctx, c, &engine, opts.Output, inputs)
	if err != nil {
		return err
	}
	if opts.Step != "" {
		g.Steps = slices.DeleteFunc(slices.Clone(g.Steps), func(s graph.Step) bool { return s.Name != opts.Step })
	}
	table := newStepTable(g, c.Bool("quiet"))
	opts.Watch, opts.Logger = table.watch, table.logger()
	start := time.Now()
	statuses, err := f.Run(ctx, engine, opts)
	table.freeze()
	r := newFlowReport(g.Name, start, statuses, err)
	if r.Sample = opts.Sample; !c.Bool("quiet") {
		printCounters(table, r.Counters)
		fmt.Fprint(table, r.skewNotes(), r.localityNote())
	}
	for _, s := range r.Steps {
		fmt.Fprint(table, s.badNote(storage.Join(opts.Output, s.Name)))
		if err == nil && s.Outcome == string(flow.Blocked) {
			fmt.Fprintf(table, "%s: not run, since %s\n", strings.TrimSpace(s.Name+" "+s.Partition), s.Reason)
		}
	}
	fmt.Fprint(table, r.sampleNote())
	return errors.Join(err, profiled(), asJSON.write(r.asJSON), asJUnit.write(r.asJUnit))
}

func printPlan(w io.Writer, statuses []flow.Status) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range statuses {
		fmt.Fprintln(table, strings.TrimSuffix(fmt.Sprintf("%s\t%s: %s", strings.TrimSpace(s.Name+" "+s.Partition), s.Outcome, s.Reason), ": "))
	}
	return table.Flush()
}
