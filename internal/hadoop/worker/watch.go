package worker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/mapreduce"
)

const (
	defaultHangLimit = time.Hour
	slowestBeat      = 5 * time.Second
	grace            = time.Second // for a task that was told to stop
)

// watch runs body. Under Hadoop it sends counters and keeps the task alive
// meanwhile, for as long as records finish or bytes move.
func (w *worker) watch(ctx context.Context, body func() error) error {
	limit, tick, err := w.pulse()
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go guard.Run(func() error { return guard.Protect(body) }, func(err error) { done <- err })
	for life, since := int64(0), time.Now(); ; {
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			select {
			case err = <-done:
			case <-time.After(grace):
			}
			return cmp.Or(context.Cause(ctx), err)
		case <-tick:
		}
		now := w.moved.Load()
		if p := w.process.Load(); p != nil {
			now += p.Beats()
			p.Poke()
			if err := w.reporter.send(p.Counters()); err != nil {
				return err
			}
		}
		if now != life {
			life, since = now, time.Now()
		}
		if limit > 0 && time.Since(since) > limit {
			return fmt.Errorf("the task hangs: it finished no record and moved no byte for %s (-D %s sets that limit)\n%s",
				limit, contract.HangLimit, stuckAt())
		}
		fmt.Fprintf(w.Stderr, "reporter:status:%s %s: %d MB moved\n", w.Job.Name, w.Phase, w.moved.Load()>>20)
	}
}

// pulse gives the limit for a task that hangs, and the beat of its reports.
func (w *worker) pulse() (limit time.Duration, tick <-chan time.Time, err error) {
	if !w.env.hadoop() {
		return 0, nil, nil
	}
	if limit, err = time.ParseDuration(cmp.Or(w.env.get(contract.HangLimit), defaultHangLimit.String())); err != nil || limit < 0 {
		return 0, nil, fmt.Errorf("%s=%s: want a time such as 90m, or 0 for no limit", contract.HangLimit, w.env.get(contract.HangLimit))
	}
	beat := slowestBeat
	for _, d := range []time.Duration{limit, time.Duration(w.env.int("mapreduce.task.timeout", 0)) * time.Millisecond} {
		if d > 0 {
			beat = min(beat, max(d/8, time.Millisecond))
		}
	}
	return limit, time.Tick(beat), nil
}

// stuckAt gives the stack of the goroutine that runs the task.
func stuckAt() string {
	buf := make([]byte, 4<<20)
	for stack := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
		if strings.Contains(stack, "/internal/task/guard.Protect(") {
			own, _, _ := strings.Cut(stack, "\ngithub.com/sluice/sluice/internal/task/guard.Protect(")
			return own
		}
	}
	return ""
}

type countingReader struct {
	io.Reader
	n *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n.Add(int64(n))
	return n, err
}

type countingWriter struct {
	io.Writer
	n *atomic.Int64
}

func (c countingWriter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.n.Add(int64(n))
	return n, err
}

type countingStorage struct {
	mapreduce.Storage
	n *atomic.Int64
}

func (c countingStorage) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	file, err := c.Storage.Open(ctx, name, offset)
	return struct {
		io.Reader
		io.Closer
	}{countingReader{file, c.n}, file}, err
}
