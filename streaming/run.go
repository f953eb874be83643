package streaming

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/local"
	"github.com/sluice/sluice/streaming/internal/stdout"
)

func localFlags() []cli.Flag {
	return []cli.Flag{
		countFlag("workers", "run `N` tasks at once", "one for each core"),
		memoryFlag(""),
		&cli.StringFlag{Name: "temp-dir", Usage: "`DIR` for what does not fit in memory", DefaultText: "$TMPDIR", Validator: isFolder},
	}
}

// isFolder spares a run from finding out at its first spill.
func isFolder(path string) error {
	if info, err := os.Stat(path); path != "" && (err != nil || !info.IsDir()) {
		return errors.New("want an existing folder")
	}
	return nil
}

func localEngine(c *cli.Command) (local.Engine, error) {
	memory, err := readMemory(c)
	return local.Engine{Workers: c.Int("workers"), Memory: memory, TempDir: c.String("temp-dir")}, err
}

func runCommand(j *jobdef.Job) *cli.Command {
	return &cli.Command{Flags: append(jobFlags(j), localFlags()...), Action: func(ctx context.Context, c *cli.Command) error {
		engine, err := localEngine(c)
		if err != nil {
			return err
		}
		return runJob(ctx, c, j, engine)
	}}
}

// runJob is run and submit: they differ only in the engine.
func runJob(ctx context.Context, c *cli.Command, j *jobdef.Job, engine mapreduce.Engine) error {
	opts, err := openJob(ctx, c, j)
	if err != nil {
		return err
	}
	for _, p := range j.Params {
		// The engine guards the other inputs, but is given only a secret's value.
		if p.Secret && c.IsSet(p.Flag()) && isInside(ctx, c.String(p.Flag()), opts.Output) {
			return usage.Errorf("-%s %s lies in the output, where a run would remove it: keep it elsewhere", p.Flag(), c.String(p.Flag()))
		}
	}
	if path, set := builtin(c, "params"); set && isInside(ctx, path, opts.Output) {
		return usage.Errorf("-params %s lies in the output, where a run would remove it: keep it elsewhere", path)
	}
	file, err := openReport(ctx, c, "report", opts.Output, inputsOf(c, opts, j.Params))
	if err != nil {
		return err
	}
	profiled, err := startProfiles(ctx, c, &engine, opts.Output, inputsOf(c, opts, j.Params))
	if err != nil {
		return err
	}
	screen := newDisplay(j, c.Bool("quiet"), opts.Output == "")
	opts.Progress, opts.Logger = screen.progress, screen.logger()
	start := time.Now()
	result, err := engine.Run(ctx, jobdef.Hold(j), opts)
	screen.finish(result, err)
	r := newReport(j.Name, start, result, err)
	if r.Sample = opts.Sample; !c.Bool("quiet") {
		fmt.Fprint(screen, r.skewNotes(), r.localityNote())
	}
	days, home := r.Steps, opts.Output
	if days == nil {
		r.Partition = opts.Partition
		days = []stepReport{{report: r}}
	}
	if len(j.Named) > 0 && opts.Partition != "" {
		home = storage.Join(home, j.Table())
	}
	for _, day := range days {
		fmt.Fprint(screen, day.badNote(home))
	}
	fmt.Fprint(screen, r.sampleNote())
	return errors.Join(err, profiled(), file.write(r.asJSON))
}

// openJob reads a job's options from its flags, and connects them.
func openJob(ctx context.Context, c *cli.Command, j *jobdef.Job) (opts mapreduce.Options, err error) {
	if opts, err = readJob(ctx, c, j); err == nil {
		err = connect(&opts)
	}
	return opts, err
}

// connect gives opts the process's stdout and the storage that it can open.
func connect(opts *mapreduce.Options) error {
	file, err := stdout.Take()
	opts.Stdout, opts.Storage = results{file}, storages
	return err
}

// results marks a closed pipe, to tell it from one of user code's own.
type results struct{ file *os.File }

// Stat lets a run refuse results that would land in its input.
func (r results) Stat() (fs.FileInfo, error) { return r.file.Stat() }

type closedStdout struct{ error }

func (r results) Write(p []byte) (int, error) {
	n, err := r.file.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		err = closedStdout{err}
	}
	return n, err
}
