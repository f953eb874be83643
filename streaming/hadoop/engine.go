// Package hadoop runs jobs on a Hadoop cluster, through the streaming jar.
//
// It ships the running program, whose main must hand the same jobs to
// streaming.Main when it is started with the argument map or reduce. Hadoop
// schedules, shuffles and retries; the program reads and writes the records.
//
// Plain paths are on this machine, as for the embedded engine: inputs are copied
// to the cluster, and an output is copied back. Storage that Sluice cannot open,
// such as gs://, is left to Hadoop.
package hadoop

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/hadoop/conf"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/hdfs"
)

// Engine submits jobs. The zero value is ready to use, by many runs at once.
type Engine struct {
	// Hadoop is the hadoop command. By default it is sought in $HADOOP_HOME, on
	// the PATH, and where the usual distributions put it.
	Hadoop string
	// StreamingJar is by default the one that belongs to Hadoop.
	StreamingJar string
	// Binary is the program to ship; by default this one. If it cannot run on the
	// nodes it is built again from its source, or else refused.
	Binary string
	// Settings are Hadoop properties, as -D gives them. They replace the job's own.
	// One that would change the result is refused.
	Settings map[string]string
	// Memory bounds the bytes that each task holds beside its JVM; 128 MiB by default.
	Memory int64
	// Stderr gets what tasks print under the local job runner; os.Stderr by default.
	Stderr io.Writer
	// Profile, if set, gets Go's profiles of each task of a job, once all have succeeded.
	Profile func(took time.Duration, cpu, memory []byte)
}

var _ mapreduce.Engine = Engine{}

// Run runs job, and needs opts.Output. Once ctx is done, or if this process is
// killed, it kills the job. If a task fails, the error is that task's own.
func (e Engine) Run(ctx context.Context, job mapreduce.AnyJob, opts mapreduce.Options) (mapreduce.Result, error) {
	return plan.Backfill(ctx, job, opts, e.runOnce)
}

func (e Engine) runOnce(ctx context.Context, job mapreduce.AnyJob, opts mapreduce.Options) (result mapreduce.Result, err error) {
	s, err := e.start(job, opts)
	if err != nil {
		return result, err
	}
	defer s.end(ctx)
	defer func() { err = s.HideError(err) }()
	if err := s.prepare(ctx); err != nil {
		return result, cmp.Or(context.Cause(ctx), err)
	}
	if result, err = s.launch(ctx); err != nil {
		return result, err
	}
	if err := s.sumCounters(ctx, &result); err != nil {
		return result, err
	}
	if err := s.checkUnchanged(ctx); err != nil {
		return result, err
	}
	return result, s.out.publish(ctx)
}

// DryRun returns shell commands that run job without this program's help, and
// runs nothing. They use a folder that it leaves in os.TempDir. They neither
// replace an output nor publish it all or nothing, and read secrets from the
// environment.
func (e Engine) DryRun(ctx context.Context, job mapreduce.AnyJob, opts mapreduce.Options) (script string, err error) {
	s, err := e.start(job, opts)
	if err != nil {
		return "", err
	}
	defer s.end(ctx)
	if s.dry = true; opts.MaxBadShare > 0 {
		return "", usage.Errorf("-dry-run has no command that holds all tasks to a share: give -max-bad a number")
	}
	if err := s.prepare(ctx); err != nil {
		return "", err
	}
	s.keepShipDir = true
	return s.script(), nil
}

// submission is one run of a job.
type submission struct {
	*plan.Plan
	engine   Engine
	hadoop   *installation
	settings map[string]string // the job's and the user's
	tuning   tuning
	dry      bool
	tag      string // marks the job on YARN

	ship        shipDir // on this machine; the hadoop command runs in it
	keepShipDir bool
	staging     string // where both this process and the tasks can read and write
	out         output
	janitor     janitor

	manifest   contract.Manifest
	hadoopOnly map[string]bool // the paths that only Hadoop can read
	sawHidden  bool            // whether Hadoop's wildcards would enter a hidden folder
	copies     int
	listings   []listing
	tasks      int      // of the map phase, unless Hadoop decides
	located    bool     // whether map tasks ask for the hosts that hold their input
	args       []string // of the hadoop command
	cleanups   []func(context.Context)
}

func (e Engine) start(job mapreduce.AnyJob, opts mapreduce.Options) (*submission, error) {
	if os.Getenv(contract.SubmitVar) != "" {
		return nil, errors.New("a task cannot submit a job: when its first argument is map or reduce, the program must call streaming.Main")
	}
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	p, err := plan.Check(jobdef.Of(job), opts, jobdef.Config{})
	if err != nil {
		return nil, err
	}
	if opts.Output == "" {
		return nil, usage.Errorf("submit needs -output")
	}
	if e.Memory < 0 {
		return nil, usage.Errorf("-memory cannot be negative")
	}
	s := &submission{Plan: p, engine: e, tag: "sluice-" + strings.ToLower(rand.Text()), settings: conf.Merge(p.Job.Settings, e.Settings)}
	if s.hadoop, err = find(e, s.settings); err != nil {
		return nil, err
	}
	if s.tuning, err = readTuning(s.hadoop.conf); err != nil {
		return nil, err
	}
	if err := s.checkSettings(); err != nil {
		return nil, err
	}
	s.configureHDFS()
	return s, nil
}

// configureHDFS has this process use HDFS as the job's tasks will.
func (s *submission) configureHDFS() {
	store, ours := s.FS[hdfs.Scheme].(*hdfs.Storage)
	switch {
	case s.FS[hdfs.Scheme] == nil:
		store = hdfs.New(hdfs.Options{ConfDir: s.hadoop.confDir, Settings: s.settings})
	case ours && len(s.settings) > 0:
		store = store.With(s.settings)
	default:
		return
	}
	given := s.FS
	s.FS = map[string]mapreduce.Storage{}
	maps.Copy(s.FS, given)
	s.FS[hdfs.Scheme] = store
	s.atEnd(func(context.Context) { _ = store.Close() })
}

func (s *submission) prepare(ctx context.Context) (err error) {
	if err := s.settleStorage(); err != nil {
		return err
	}
	s.startJanitor()
	if s.ship.dir, err = os.MkdirTemp("", "sluice-"); err != nil {
		return err
	}
	s.janitor.set("local", []string{"rm", "-rf", s.ship.dir})
	s.atEnd(func(context.Context) {
		if !s.keepShipDir {
			_ = os.RemoveAll(s.ship.dir)
		}
	})
	// The steps that cost least and fail most come first.
	for _, step := range []func(context.Context) error{s.listInputs, s.packBinary, s.claimOutput, s.guardStaging, s.fetchInputs, s.route, s.stageInputs, s.delegate, s.packManifest} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	s.args = s.command()
	return nil
}

func (s *submission) route(ctx context.Context) (err error) {
	s.manifest.Routing, err = s.Route(ctx)
	return err
}

func (s *submission) atEnd(cleanup func(context.Context)) { s.cleanups = append(s.cleanups, cleanup) }

func (s *submission) end(ctx context.Context) {
	for _, cleanup := range slices.Backward(s.cleanups) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
		cleanup(ctx)
		cancel()
	}
}
