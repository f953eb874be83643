package streaming

import (
	"context"
	"io"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/streaming/hadoop"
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
	opts, err := openJob(c, j)
	if err != nil {
		return err
	}
	script, err := engine.DryRun(ctx, jobdef.Hold(j), opts)
	if err == nil {
		_, err = io.WriteString(opts.Stdout, script)
	}
	return err
}
