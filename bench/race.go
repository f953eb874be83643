//go:build linux

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
)

// race is one piece of work, named suite/name. Its first contender is Sluice.
type race struct {
	name string
	// contenders is a function so that only the races that run make their inputs.
	contenders func() []contender
	// ordered, numbers and rounding are those of a comparison.
	ordered, numbers int
	rounding         float64
	// unlike races do different work, so their results are not compared.
	unlike bool
	// sized races report how large each result is.
	sized bool
}

// contender writes the file or folder out(). It is a command, or else a request to the engine of its name.
type contender struct {
	name          string
	args, env     []string
	stdin, stdout string
	dir           string
	request       *request
	// settle is not timed, and makes out() comparable.
	settle func()
}

func out() string { return in("out") }

// timing is what was measured of one contender. One that failed has no Seconds.
type timing struct {
	Name, Version    string
	Seconds, CPU     []float64
	PeakMB, ResultMB float64
	Failed           bool
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	if len(sorted) == 0 {
		return math.NaN()
	}
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (t timing) median() float64 { return median(t.Seconds) }

type result struct {
	Name    string
	Timings []timing
}

// fastestEngine is the least median among the engines, or +Inf if none ran.
func (r result) fastestEngine() float64 {
	best := math.Inf(1)
	for _, t := range r.Timings {
		if slices.Contains(engineNames, t.Name) && t.median() < best {
			best = t.median()
		}
	}
	return best
}

// outpaced is how many times slower than the fastest engine another may be, and still run again.
const outpaced = 1.5

func (r race) run() result {
	contenders := slices.DeleteFunc(r.contenders(), func(c contender) bool {
		return c.args == nil && c.request == nil || regexp.MustCompile(*skip).MatchString(c.name)
	})
	res := result{Name: r.name, Timings: make([]timing, len(contenders))}
	// Sluice checksums an input that was written minutes ago. Against the engines it always pays for that.
	written := time.Now()
	if !slices.ContainsFunc(contenders, func(c contender) bool { return c.request != nil }) {
		written = written.Add(-time.Hour)
	}
	var want *digest
	for i, c := range contenders {
		t := &res.Timings[i]
		t.Name = c.name
		c.readyInputs(written)
		err := c.once(t)
		if err == nil && !r.unlike {
			want, err = r.verify(c, t, want)
		}
		t.note(r.name, err)
	}
	limit := outpaced * res.fastestEngine()
	for range *runs - 1 {
		for i, c := range contenders {
			t := &res.Timings[i]
			if len(t.Seconds) > 0 && t.Seconds[0] < long.Seconds() && (c.request == nil || t.Seconds[0] <= limit) {
				t.note(r.name, c.once(t))
			}
		}
	}
	return res
}

// note records a failure, after which the other contenders and races still run.
func (t *timing) note(race string, err error) {
	if err != nil && !errors.Is(err, errUnable) {
		log.Printf("%s: %s FAILED: %v", race, t.Name, err)
		t.Seconds, t.CPU, t.Failed = nil, nil, true
	}
}

// verify compares the result of c with want. The first result becomes want.
func (r race) verify(c contender, t *timing, want *digest) (*digest, error) {
	if r.sized {
		check(eachFile(out(), func(_ string, size int64) error { t.ResultMB += float64(size) / 1e6; return nil }))
	}
	if c.settle != nil {
		c.settle()
	}
	got, err := comparison{r.ordered, r.numbers, r.rounding}.digestOf(out())
	if err != nil {
		return want, err
	} else if want == nil {
		want = got
	}
	return want, got.differsFrom(want)
}

// readyInputs dates and reads the inputs of Sluice, which runs first, so that it does not wait for the disk on behalf of all.
func (c contender) readyInputs(written time.Time) {
	for _, arg := range c.args[min(1, len(c.args)):] {
		if strings.HasPrefix(arg, in("inputs")) && strings.HasPrefix(c.name, "Sluice") && !strings.Contains(arg, " ") {
			check(eachFile(arg, func(path string, _ int64) error {
				file := must(os.Open(path))
				must(io.Copy(io.Discard, file))
				return errors.Join(file.Close(), os.Chtimes(path, written, written))
			}))
		}
	}
}

func (c contender) once(t *timing) error {
	check(os.RemoveAll(out()))
	syscall.Sync() // so that no run pays for writing back another's files
	if c.request == nil {
		return c.command(t)
	}
	e := engineNamed(c.name)
	seconds, err := e.ask(*c.request)
	if t.Version = e.version; err == nil {
		t.Seconds = append(t.Seconds, seconds)
	}
	return err
}

func (c contender) command(t *timing) error {
	var stderr bytes.Buffer
	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = cmp.Or(c.dir, *dir), append(os.Environ(), c.env...), &stderr
	if c.stdin != "" {
		// Through a pipe, as Hadoop feeds it.
		feed := exec.Command("cat", c.stdin)
		pipe := must(feed.StdoutPipe())
		cmd.Stdin = pipe
		check(feed.Start())
		defer func() { check(errors.Join(pipe.Close(), feed.Wait())) }()
	}
	if c.stdout != "" {
		file := must(os.Create(c.stdout))
		defer func() { check(file.Close()) }()
		cmd.Stdout = file
	}
	// A child's peak starts from its parent's, so ours is reset first.
	forgetPeak()
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	t.Seconds = append(t.Seconds, time.Since(start).Seconds())
	t.CPU = append(t.CPU, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	t.PeakMB = max(t.PeakMB, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6)
	return nil
}

func forgetPeak() {
	debug.FreeOSMemory()
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}
