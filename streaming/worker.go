package streaming

import (
	"context"
	"os"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/hadoop/worker"
	"github.com/sluice/sluice/internal/jobdef"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/internal/stdout"
)

// workerMemory fits beside the JVM in a container of Hadoop's default size.
const workerMemory = "128M"

// workerCommand is map or reduce. Both take the same flags, so that a script can
// give them the same.
func workerCommand(phase string) func(*jobdef.Job) *cli.Command {
	return func(j *jobdef.Job) *cli.Command {
		flags := append(declaredFlags(j.Params, j.Files), partitionFlag(), maxBadFlag(), compressFlag(), memoryFlag(workerMemory))
		for _, s := range j.Sources {
			if j.IsJoin() {
				flags = append(flags, &cli.StringSliceFlag{
					Name: param.Flag(s.Name), Category: ownCategory, Usage: "`PATH` that Hadoop reads this source from; in a pipe, - for the source on stdin",
				})
			}
		}
		return &cli.Command{Flags: flags, Action: func(ctx context.Context, c *cli.Command) error { return runWorker(ctx, c, j, phase) }}
	}
}

func runWorker(ctx context.Context, c *cli.Command, j *jobdef.Job, phase string) error {
	if phase == spec.Reduce && j.Reducer == nil {
		return usage.Errorf("job %s is map-only: it has no reducer", j.Name)
	}
	memory, err := readMemory(c)
	if err != nil {
		return err
	}
	opts := mapreduce.Options{MaxBad: c.Int64("max-bad"), Compress: c.String("compress"), Sources: readSources(c, j.SourceNames()), Stdin: os.Stdin}
	if opts.Partition, err = readPartition(c); err != nil {
		return err
	}
	if err := readDeclared(ctx, c, j.Params, j.Files, &opts); err != nil {
		return err
	}
	if err := connect(&opts); err != nil {
		return err
	}
	file, err := stdout.Take()
	if err != nil {
		return err
	}
	opts.Stdout = pipe{results{file}, file}
	counters, err := worker.Run(ctx, worker.Config{Job: j, Phase: phase, Options: opts, Memory: memory, Stderr: os.Stderr, Getenv: os.Getenv})
	if err == nil && isTerminal(os.Stderr) {
		printCounters(os.Stderr, counters)
	}
	return err
}

// pipe is stdout with its descriptor in reach, for the worker to enlarge it.
type pipe struct {
	results
	syscall.Conn
}
