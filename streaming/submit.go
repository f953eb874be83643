package streaming

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/streaming/hadoop"
	"github.com/sluice/sluice/streaming/hdfs"
)

func hadoopFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "D", Usage: "set the Hadoop property `KEY=VALUE`; may be repeated"},
		&cli.StringFlag{Name: "hadoop", Usage: "the hadoop `COMMAND`", DefaultText: "in $HADOOP_HOME, or on the PATH"},
		&cli.StringFlag{Name: "streaming-jar", Usage: "the `FILE` hadoop-streaming.jar", DefaultText: "that of the hadoop command"},
		memoryFlag(workerMemory),
	}
}

// hadoopEngine reads [hadoopFlags].
func hadoopEngine(c *cli.Command) (e hadoop.Engine, err error) {
	e = hadoop.Engine{Hadoop: c.String("hadoop"), StreamingJar: c.String("streaming-jar"), Settings: map[string]string{}}
	for _, setting := range c.StringSlice("D") {
		name, value, ok := strings.Cut(setting, "=")
		if !ok || name == "" {
			return e, usage.Errorf("-D %q: want key=value", setting)
		}
		e.Settings[name] = value
	}
	// A flow keeps its records on HDFS itself, and must do so as its jobs would.
	if store, ok := storages[hdfs.Scheme].(*hdfs.Storage); ok && len(e.Settings) > 0 {
		storages[hdfs.Scheme] = store.With(e.Settings)
	}
	if c.IsSet("memory") {
		e.Memory, err = readMemory(c)
	}
	return e, err
}

func submitCommand(j *jobdef.Job) *cli.Command {
	flags := append(append(jobFlags(j), hadoopFlags()...), &cli.BoolFlag{Name: "dry-run", Usage: "print the Hadoop command instead of running it"})
	return &cli.Command{Flags: flags, Action: func(ctx context.Context, c *cli.Command) error {
		engine, err := hadoopEngine(c)
		if err != nil {
			return err
		}
		if c.Bool("dry-run") {
			return dryRun(ctx, c, j, engine)
		}
		return runJob(ctx, c, j, engine)
	}}
}

func dryRun(ctx context.Context, c *cli.Command, j *jobdef.Job, engine hadoop.Engine) error {
	opts, err := openJob(ctx, c, j)
	if err != nil {
		return err
	}
	script, err := engine.DryRun(ctx, jobdef.Hold(j), opts)
	if err == nil {
		_, err = io.WriteString(opts.Stdout, script)
	}
	return err
}

var joinedDefine = regexp.MustCompile(`^-D[^=]+=`)

// splitDefines respells -Dkey=value, which Hadoop takes, as -D=key=value, unless it
// is the value of another flag.
func splitDefines(root *cli.Command, args []string) []string {
	if len(args) < 2 || args[1] != "submit" && args[1] != "export" || root.Command(args[1]) == nil {
		return args
	}
	switches := map[string]bool{}
	for below := []*cli.Command{root.Command(args[1])}; len(below) > 0; below = append(below[1:], below[0].Commands...) {
		for _, flag := range below[0].Flags {
			_, switches[flagName(flag)] = flag.(*cli.BoolFlag)
		}
	}
	args = slices.Clone(args)
	for i := 2; i < len(args); i++ {
		if arg := args[i]; joinedDefine.MatchString(arg) {
			args[i] = "-D=" + arg[len("-D"):]
		} else if strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") && !switches[strings.TrimLeft(arg, "-")] {
			i++
		}
	}
	return args
}
