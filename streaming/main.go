// Package streaming is the command line of a job's binary, and the worker end
// of Hadoop Streaming.
//
//	prog run     [job] -input PATH... [-output DIR]   on this machine
//	prog submit  [job] -input PATH... -output DIR     on a Hadoop cluster
//	prog map     [job]                                stdin to stdout, as a streaming mapper
//	prog reduce  [job]                                the same, as a streaming reducer
//	prog explain [job]                                check the wiring, and show it
//	prog head    [job] -input PATH...                 show the first records
//	prog check   [job] -input PATH...                 run a sample several ways, and compare
//	prog bad -input DIR/_bad -output DIR              write bad records as files to mend
//	prog export SCHEDULER [flow] -to DIR FLAGS...     write a flow for Airflow, Oozie or Azkaban
//
// The exit code is 0 for success, 1 for failure and 2 for wrong usage. Only
// results go to stdout: anything else that is printed there lands on stderr.
package streaming

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/graph"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/internal/wiring/secret"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/streaming/internal/crash"
)

// Program is a [mapreduce.Job] of any types, or a [flow.Flow].
type Program = mapreduce.AnyJob

// Main runs the command that os.Args names, and exits. The command line names
// one of programs only if there are several.
func Main(programs ...Program) {
	cli.HelpPrinter, secret.CrashGuard = printHelp, crash.Hide
	exitAfter(func(ctx context.Context) error {
		defer closeStorages()
		if err := checkNoKeys(os.Args[1:]); err != nil {
			return err
		}
		root := command(programs)
		return root.Run(ctx, splitDefines(root, os.Args))
	})
}

// keysInURL matches s3a://KEY:SECRET@bucket, which older releases of Hadoop took. A secret may hold slashes.
var keysInURL = regexp.MustCompile(`(?i)\b(s3[an]?://)[^/:@\s]+:[^@\s]+@`)

// checkNoKeys refuses such a URL before any log or report can repeat it.
func checkNoKeys(args []string) error {
	for _, arg := range args {
		if keysInURL.MatchString(arg) {
			return usage.Errorf("%s: keys in a URL would show in logs and reports: give them in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
				keysInURL.ReplaceAllString(arg, "${1}[secret]@"))
		}
	}
	return nil
}

func programName() string { return filepath.Base(os.Args[0]) }

// verb is one command of the binary.
type verb struct {
	name, usage string
	job         func(*jobdef.Job) *cli.Command
	// flow is nil for a worker's verb, which names one of a flow's jobs.
	flow func(*flow.Flow, graph.Graph) *cli.Command
}

func verbs() []verb {
	return []verb{
		{"run", "Run on this machine", runCommand, runFlowCommand},
		{"submit", "Run on a Hadoop cluster", submitCommand, submitFlowCommand},
		{spec.Map, "Map stdin to stdout, as a streaming mapper", orCheckTask(workerCommand(spec.Map)), nil},
		{spec.Reduce, "Reduce sorted stdin to stdout, as a streaming reducer", orCheckTask(workerCommand(spec.Reduce)), nil},
		{"explain", "Check the wiring, and show which binding fills which field", explainCommand, explainFlowCommand},
		{"head", "Show the first records as a mapper gets them", headCommand, headFlowCommand},
		{"check", "Run a sample of the input in several ways, and compare the results", checkCommand, checkFlowCommand},
	}
}

// leaves gives the command for each thing in p that v can name.
func (v verb) leaves(p Program) (leaves []*cli.Command) {
	add := func(name string, c *cli.Command) {
		c.Name, c.Usage, c.Flags, leaves = name, v.usage, yield(c.Flags), append(leaves, c)
	}
	switch p := p.(type) {
	default:
		add(jobdef.Of(p).ID, v.forJob(jobdef.Of(p)))
	case *flow.Flow:
		g := graph.Of(p, graph.Test{})
		if v.flow != nil {
			add(g.Name, v.flow(p, g))
			break
		}
		for _, j := range g.Jobs {
			add(j.ID, v.forJob(j))
		}
	}
	return leaves
}

// forJob keeps a job whose flags clash from disabling the binary's other jobs.
func (v verb) forJob(j *jobdef.Job) *cli.Command {
	if param.CheckFlags(j.Params, j.Files, j.SourceNames()) != nil {
		_, fault := j.Explain(jobdef.Config{})
		return faulty(fault)
	}
	return v.job(j)
}

// faulty is a command that fails whatever its arguments are.
func faulty(fault error) *cli.Command {
	return &cli.Command{SkipFlagParsing: true, Action: func(context.Context, *cli.Command) error { return fault }}
}

func command(programs []Program) *cli.Command {
	root := &cli.Command{
		Name: programName(), Usage: "Map-reduce jobs, on this machine or on Hadoop",
		HideHelpCommand: true, Action: choose("command"),
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	}
	if err := checkPrograms(programs); err != nil {
		root.SkipFlagParsing, root.Action = true, func(context.Context, *cli.Command) error { return err }
		return root
	}
	for _, v := range verbs() {
		root.Commands = append(root.Commands, v.command(programs))
	}
	root.Commands, root.OnUsageError = append(append(root.Commands, badCommand()), exportCommands(programs)...), usageError
	return root
}

// command is v for all programs. Where it can name only one thing, that need not be named.
func (v verb) command(programs []Program) *cli.Command {
	var leaves []*cli.Command
	for _, p := range programs {
		leaves = append(leaves, v.leaves(p)...)
	}
	c := &cli.Command{Action: choose("job"), Commands: leaves}
	if len(leaves) == 1 {
		c = leaves[0]
	}
	for _, leaf := range leaves {
		strict(leaf)
	}
	c.Name, c.Usage, c.OnUsageError, c.HideHelpCommand = v.name, v.usage, usageError, true
	return c
}

func checkPrograms(programs []Program) error {
	if len(programs) == 0 {
		return errors.New("streaming.Main was given no job")
	}
	seen := map[string]bool{}
	for _, p := range programs {
		if seen[p.Name()] {
			return fmt.Errorf("streaming.Main was given two jobs named %s", p.Name())
		}
		seen[p.Name()] = true
	}
	return nil
}

// strict makes a leaf refuse any argument but its own name.
func strict(leaf *cli.Command) {
	name, action := leaf.Name, leaf.Action
	leaf.OnUsageError, leaf.HideHelpCommand, leaf.DisableSliceFlagSeparator = usageError, true, true
	leaf.Action = func(ctx context.Context, c *cli.Command) error {
		for i, arg := range c.Args().Slice() {
			switch {
			case c.SkipFlagParsing || i == 0 && arg == name:
			case arg == "true" || arg == "false":
				return usage.Errorf("unexpected argument %q: a switch takes its value as -flag=%[1]s", arg)
			default:
				return usage.Errorf("unexpected argument %q: the job is %s, and each path needs a flag of its own (quote a glob)", arg, name)
			}
		}
		return action(ctx, c)
	}
}

// choose is the action of a command whose subcommand is missing or unknown.
func choose(kind string) cli.ActionFunc {
	return func(_ context.Context, c *cli.Command) error {
		var names []string
		for _, sub := range c.VisibleCommands() {
			names = append(names, sub.Name)
		}
		if c.Args().First() == "help" {
			printHelp(os.Stdout, "", c)
			return nil
		}
		if c.Args().Present() {
			return usage.Errorf("there is no %s %q: choose from %s", kind, c.Args().First(), strings.Join(names, ", "))
		}
		return usage.Errorf("name a %s, before any flag: %s (-help says more)", kind, strings.Join(names, ", "))
	}
}

func usageError(ctx context.Context, c *cli.Command, err error, _ bool) error {
	if len(c.Commands) > 0 {
		return c.Action(ctx, c)
	}
	// The parser's error has no cause to unwrap, only strconv's text.
	text, _, notNumber := strings.Cut(err.Error(), "strconv.ParseInt")
	if notNumber {
		text += "want a whole number"
	}
	return usage.Errorf("%s (see `%s -help`)", text, c.FullName())
}
