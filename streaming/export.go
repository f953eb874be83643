package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/streaming/internal/export"
)

// exportCommands is the command export, for a binary that has a flow.
func exportCommands(programs []Program) []*cli.Command {
	programs = slices.DeleteFunc(slices.Clone(programs), func(p Program) bool { _, isFlow := p.(*flow.Flow); return !isFlow })
	if len(programs) == 0 {
		return nil
	}
	c := &cli.Command{Name: "export", Usage: "Write a flow as a scheduler's own files", Action: choose("scheduler"), OnUsageError: usageError, HideHelpCommand: true}
	for _, e := range []exporter{{"airflow", "a DAG", export.Airflow}, {"oozie", "a workflow", export.Oozie}, {"azkaban", "a project", export.Azkaban}} {
		c.Commands = append(c.Commands, verb{name: e.name, usage: "Write " + e.product + " with a task for each step", flow: e.command}.command(programs))
	}
	return []*cli.Command{c}
}

type exporter struct {
	name, product string
	files         func(export.Flow) (export.Files, error)
}

func flagName(f cli.Flag) string { return f.Names()[0] }

func hasFlag(flags []cli.Flag, name string) bool {
	return slices.ContainsFunc(flags, func(f cli.Flag) bool { return flagName(f) == name })
}

func (e exporter) command(f *flow.Flow, g graph.Graph) *cli.Command {
	if param.CheckFlags(g.Params, g.Files, g.Sources) != nil {
		return faulty(g.Fault)
	}
	// The flags that tasks get. Left out are those that the export sets, or with which all would write one file.
	forHadoop := slices.DeleteFunc(hadoopFlags(), func(f cli.Flag) bool { return hasFlag(localFlags(), flagName(f)) })
	passed := slices.DeleteFunc(yield(slices.Concat(localFlags(), forHadoop, flowFlags(g))), func(f cli.Flag) bool {
		return !isOwn(f) && slices.Contains([]string{"step", "no-retry", "parallel", "dry-run", "report", "junit", "cpuprofile", "memprofile"}, flagName(f))
	})
	free := func(name string) string { // -to may well be a job's
		for hasFlag(passed, name) {
			name = "export-" + name
		}
		return name
	}
	to, submit, program, schedule := free("to"), free("submit"), free("program"), free("schedule")
	flags := []cli.Flag{
		&cli.StringFlag{Name: to, OnlyOnce: true, Usage: "`DIR` for the files"},
		&cli.BoolFlag{Name: submit, Usage: "have the tasks call submit, not run"},
		&cli.StringFlag{Name: program, Usage: "`PATH` of this binary where the tasks run"},
	}
	if e.name == "airflow" {
		flags = append(flags, &cli.StringFlag{Name: schedule, Usage: "when to run, as a `CRON` expression"})
	}
	return &cli.Command{Flags: append(flags, passed...), Action: func(_ context.Context, c *cli.Command) error {
		if c.String(to) == "" || storage.IsURL(c.String(to)) {
			return usage.Errorf("export needs -%s, and a local folder", to)
		}
		x, err := exportedFlow(c, f, passed, c.Bool(submit))
		if err != nil {
			return err
		}
		x.Program, x.Schedule = c.String(program), c.String(schedule)
		if x.Program == "" && e.name != "oozie" && strings.Contains(x.Binary, string(filepath.Separator)+"go-build") {
			return usage.Errorf("go run does not keep its binary: build one, or say with -%s where the tasks will find it", program)
		}
		files, err := e.files(x)
		if err != nil {
			return err
		}
		return x.Write(c.String(to), files)
	}}
}

// exportedFlow checks all that can be checked with no input, no secret and no cluster.
func exportedFlow(c *cli.Command, f *flow.Flow, passed []cli.Flag, submit bool) (x export.Flow, err error) {
	opts, err := readCommon(c, nil)
	partitions, partitionErr := param.Partitions(opts.Partition)
	_, hadoopErr := hadoopEngine(c)
	if err := cmp.Or(err, partitionErr, hadoopErr); err != nil {
		return x, err
	}
	if x.Graph = graph.Of(f, graph.Test{Partition: partitions[0]}); x.Fault != nil {
		return x, x.Fault
	}
	required := []string{"output"}
	if x.Input {
		required = append(required, "input")
	}
	for _, name := range x.Sources {
		required = append(required, param.Flag(name))
	}
	_, hasParams := builtin(c, "params")
	for _, p := range x.Params {
		if text := fmt.Sprint(c.Value(p.Flag())); c.IsSet(p.Flag()) && !p.Secret {
			if _, err := p.Parse(text); err != nil {
				return x, usage.Errorf("-%s %q: %w", p.Flag(), text, err)
			}
		} else if p.Required && !hasParams && !partitions[0].Fills(p.Name) {
			required = append(required, p.Flag())
		}
	}
	if i := slices.IndexFunc(required, func(name string) bool { return !c.IsSet(name) }); i >= 0 {
		return x, usage.Errorf("flow %s needs -%s", x.Name, required[i])
	}
	for _, name := range []string{"step", "no-retry"} {
		if hasOwn(c, name) {
			return x, fmt.Errorf("the tasks need Sluice's -%s, but flow %s has its own flag of that name: rename that", name, x.Name)
		}
	}
	verb, known := "run", localFlags()
	if submit {
		verb, known = "submit", hadoopFlags()
	}
	known, x.Args = append(known, flowFlags(x.Graph)...), []string{verb, x.Name, "-no-retry"}
	for _, flag := range passed {
		name := flagName(flag)
		if !c.IsSet(name) || name == "partition" && !isOwn(flag) {
			continue
		} else if !hasFlag(known, name) {
			return x, usage.Errorf("the tasks call %s, which has no flag -%s", verb, name)
		}
		args, err := spellFlag(c, flag, x.Params)
		if err != nil {
			return x, usage.Errorf("-%s: %w", name, err)
		}
		x.Args = append(x.Args, args...)
	}
	x.Partition = opts.Partition
	if x.Waits, err = sharesLimits(c); err != nil {
		return x, err
	}
	x.Steps = export.Tasks(x.Steps)
	x.Binary, err = os.Executable()
	return x, err
}

// sharesLimits reports whether -limits is given, and refuses a value that the tasks would.
func sharesLimits(c *cli.Command) (bool, error) {
	url, err := nonEmpty(c, "limits")
	if _, ok := storages[storage.Scheme(url)].(flow.Limiter); url != "" && !ok {
		return false, usage.Errorf("-limits: want a zk:// URL, in a program that has added package zookeeper with streaming.AddStorage")
	}
	return url != "", err
}

var (
	// secretSetting matches the properties that Hadoop keeps out of its own logs, and the like.
	// Those of Azure may end in an account's host name.
	secretSetting = regexp.MustCompile(`(?i)^([^=]*(password|secret|secret.?(access.?)?key|token|credential|\.pass|(encryption|private)\.key)(\.[^=.]+\.(dfs|blob)\.[^=]+)?|fs\.azure\.account\.key[^=]*)=`)
	passwordInURL = regexp.MustCompile(`://[^/@\s:]*:[^/@\s]+@`)
)

// spellFlag gives the arguments that set flag as it is set now, from any working folder.
func spellFlag(c *cli.Command, flag cli.Flag, params []param.Param) (args []string, err error) {
	name := flagName(flag)
	values, repeats := c.Value(name).([]string)
	if on, isSwitch := c.Value(name).(bool); isSwitch {
		return []string{fmt.Sprintf("-%s=%t", name, on)}, nil
	} else if !repeats {
		values = []string{fmt.Sprint(c.Value(name))}
	}
	isPath := slices.Contains([]string{"input", "output", "params", "temp-dir", "streaming-jar"}, name) || name == "hadoop" && strings.Contains(values[0], "/")
	if isOwn(flag) {
		isPath = !slices.ContainsFunc(params, func(p param.Param) bool { return p.Flag() == name && !p.Secret })
	}
	for _, value := range values {
		holdsSecret := func(p param.Param) bool {
			secret := os.Getenv(p.Env())
			return p.Secret && secret != "" && (value == secret || !isPath && strings.Contains(value, secret))
		}
		switch {
		case name == "D" && secretSetting.MatchString(value) || passwordInURL.MatchString(value) || slices.ContainsFunc(params, holdsSecret):
			return nil, errors.New("an export writes no secret: give it to the tasks as a Secret, or in Hadoop's own configuration")
		case isPath && (value == "" || value == storage.Stdin):
			return nil, fmt.Errorf("want a path that a task can open, not %q", value)
		case isPath && !storage.IsURL(value) && !filepath.IsAbs(value):
			dir, err := os.Getwd()
			if err != nil {
				return nil, err
			}
			value = storage.Join(dir, value)
		}
		args = append(args, "-"+name, value)
	}
	return args, nil
}
