package hadoop

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/mapreduce"
)

const (
	// submitTime is how long an interrupt waits for a job that is just being submitted.
	submitTime = 15 * time.Second
	maxLine    = 64 << 10
)

// launch runs the Hadoop job to its end.
func (s *submission) launch(parent context.Context) (mapreduce.Result, error) {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	// The client is ended only once it is known whether there is a job to kill.
	clientCtx, endClient := context.WithCancel(context.WithoutCancel(ctx))
	defer endClient()
	log := &clientLog{hide: s.Hide, local: s.hadoop.local, verbose: s.tuning.verbose, stderr: cmp.Or[io.Writer](s.engine.Stderr, os.Stderr)}
	cmd := s.hadoop.exec(clientCtx, s.hadoop.command, s.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.ship.dir, log, log
	cmd.Env = append(cmd.Env, "HADOOP_ROOT_LOGGER=INFO,console")
	if options := os.Getenv("HADOOP_CLIENT_OPTS"); s.lightForJava() && !strings.Contains(options+os.Getenv("HADOOP_OPTS"), "Tiered") {
		cmd.Env = append(cmd.Env, "HADOOP_CLIENT_OPTS=-XX:TieredStopAtLevel=1 "+options)
	}
	if err := cmd.Start(); err != nil {
		return mapreduce.Result{}, err
	}
	s.janitor.set("client", []string{"kill", "-TERM", strconv.Itoa(-cmd.Process.Pid)}, []string{"sleep", "1"})
	if !s.hadoop.local {
		s.janitor.set("job", s.killByTag())
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	go s.watchStorage(ctx, stop)

	err := s.follow(ctx, stop, log, exited, endClient)
	s.janitor.set("client")
	defer s.janitor.set("job")
	state := log.state()
	if err == nil && ctx.Err() == nil {
		state.Map, state.Reduce = 1, 1
		s.report(state.Progress)
		return mapreduce.Result{ID: state.ID, URL: state.URL}, nil
	}
	return s.giveUp(ctx, state, cmd.ProcessState.String())
}

// giveUp explains a job that has failed or is unwanted, and kills it if it still runs.
func (s *submission) giveUp(ctx context.Context, state jobState, exit string) (mapreduce.Result, error) {
	var lookUpErr error
	if state.quiet = state.ID == ""; state.quiet && !s.hadoop.local {
		state.ID, state.ended, lookUpErr = s.findByTag(ctx)
	}
	result, err := mapreduce.Result{ID: state.ID, URL: state.URL}, context.Cause(ctx)
	if err == nil {
		err = s.failure(ctx, state, exit)
	}
	if lookUpErr != nil {
		return result, fmt.Errorf("%w\nif a job was submitted, `yarn application -list -appTags %s` finds it: %w", err, s.tag, lookUpErr)
	}
	if state.ID != "" && !state.ended && !isLocal(state.ID) {
		if killErr := s.kill(ctx, state.ID); killErr != nil {
			return result, fmt.Errorf("%w\n%s may still be running, so run `mapred job -kill %[2]s`: %w", err, state.ID, killErr)
		}
		err = fmt.Errorf("%w; %s was killed", err, state.ID)
	}
	return result, err
}

// lightForJava reports whether the client's JVM will have too little to do for its
// optimising compiler to earn back the cores that it takes.
func (s *submission) lightForJava() bool {
	return !s.hadoop.local || s.manifest.HadoopInputs == nil && s.Size() <= 2<<30
}

func isLocal(id string) bool { return strings.HasPrefix(id, "job_local") }

// follow reports progress until the client exits.
func (s *submission) follow(ctx context.Context, stop context.CancelCauseFunc, log *clientLog, exited <-chan error, endClient func()) error {
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for lastWanted, id := time.Now(), ""; ; {
		select {
		case err := <-exited:
			return err
		case <-tick.C:
		}
		state := log.state()
		if state.ID != id && !isLocal(state.ID) {
			id = state.ID
			commands := s.killCommands(id)
			s.janitor.set("job", commands[:]...)
		}
		if s.hadoop.local && state.ID != "" && !isLocal(state.ID) {
			stop(fmt.Errorf("the configuration files seemed to choose the local job runner, but the job went to a cluster: give -D %s=yarn", framework))
		}
		if ctx.Err() == nil {
			lastWanted = time.Now()
			if state.running {
				s.report(state.Progress)
			}
		} else if state.ID == "" || state.running || time.Since(lastWanted) > submitTime {
			endClient()
		}
	}
}

func (s *submission) report(p mapreduce.Progress) {
	if s.Options.Progress != nil {
		s.Options.Progress(p)
	}
}

// watchStorage stops a run whose HDFS has gone, for which Hadoop would wait for hours.
func (s *submission) watchStorage(ctx context.Context, stop context.CancelCauseFunc) {
	if !s.FS.OnCluster(s.staging) || s.tuning.outage <= 0 {
		return
	}
	for answered := time.Now(); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-time.After(s.tuning.outage / 10):
		}
		limited, cancel := context.WithDeadline(ctx, answered.Add(s.tuning.outage))
		_, err := s.FS.Stat(limited, s.staging)
		if err == nil {
			answered = time.Now()
		} else if limited.Err() != nil {
			stop(fmt.Errorf("HDFS has not answered for %s (-D %s sets that limit): %w", s.tuning.outage, outageSetting, err))
		}
		cancel()
	}
}

// jobState is what the client has said.
type jobState struct {
	mapreduce.Progress
	running, ended bool
	quiet          bool     // whether it never named the job, as when its log level is WARN
	failedTask     string   // the one that failed the job, without "task_"
	complaints     []string // the last few
}

// clientLog reads what the streaming jar prints.
type clientLog struct {
	hide           func(string) string
	local, verbose bool
	stderr         io.Writer

	mu      sync.Mutex
	job     jobState
	partial []byte
	inJava  bool // whether the last line was Hadoop's
}

var (
	logLine     = regexp.MustCompile(`^(?:\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d+|\d\d/\d\d/\d\d \d\d:\d\d:\d\d) +(?:\[.*?\] +)?([A-Z]+) `)
	javaLine    = regexp.MustCompile(`^(?:Caused by: |Exception in thread |Streaming Command Failed|packageJobJar: |SLF4J|Picked up |(?:[a-z]\w*\.)+[A-Z][\w$]*(?:Exception|Error))`)
	idLine      = regexp.MustCompile(`(Submitting tokens for job|Running job): (job_\w+)`)
	urlLine     = regexp.MustCompile(`The url to track the job: (\S+)`)
	percentLine = regexp.MustCompile(` map (\d+)% reduce (\d+)%`)
	endLine     = regexp.MustCompile(`Job job_\w+ (?:completed successfully|failed with state)`)
	failedLine  = regexp.MustCompile(`Task failed task_(\w+)`)
)

// logLevel gives the level of a line of Hadoop's log, and "" for any other.
func logLevel(line string) string {
	if m := logLine.FindStringSubmatch(line); m != nil {
		return m[1]
	}
	return ""
}

func (c *clientLog) state() jobState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.job
}

func (c *clientLog) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for rest := p; len(rest) > 0; {
		line, after, ended := bytes.Cut(rest, []byte{'\n'})
		c.partial, rest = append(c.partial, line[:min(len(line), maxLine-len(c.partial))]...), after
		if ended {
			c.read(c.hide(strings.TrimSuffix(string(c.partial), "\r")))
			c.partial = c.partial[:0]
		}
	}
	return len(p), nil
}

func (c *clientLog) read(line string) {
	level, indented := logLevel(line), strings.HasPrefix(line, "\t")
	if line == "" {
		return
	}
	if !indented {
		// Only the local job runner mixes what tasks print with its own log.
		c.inJava = !c.local || level != "" || javaLine.MatchString(line)
	}
	if c.verbose || !c.inJava {
		fmt.Fprintln(c.stderr, line)
	}
	if !c.inJava || indented {
		return
	}
	job := &c.job
	if m := idLine.FindStringSubmatch(line); m != nil {
		job.ID, job.running = m[2], m[1] == "Running job"
	} else if m := urlLine.FindStringSubmatch(line); m != nil && !c.local {
		job.URL = m[1]
	} else if m := percentLine.FindStringSubmatch(line); m != nil {
		mapped, _ := strconv.ParseFloat(m[1], 64)
		reduced, _ := strconv.ParseFloat(m[2], 64)
		job.Map, job.Reduce = mapped/100, reduced/100
	}
	if m := failedLine.FindStringSubmatch(line); m != nil {
		job.failedTask = m[1]
	}
	ends := endLine.MatchString(line)
	job.ended = job.ended || ends
	if (ends || level != "INFO" && level != "WARN") && !strings.HasPrefix(line, "packageJobJar") && !strings.HasPrefix(line, "Streaming Command") {
		job.complaints = append(last(job.complaints, 11), logLine.ReplaceAllString(line, ""))
	}
}
