//go:build linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/maphash"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
)

// race is one piece of work. Its first contender is Sluice.
type race struct {
	name string
	// contenders is a function so that only the races that run make their inputs.
	contenders func() []contender
	// ordered says how many leading fields must also come in the same order; -1 is all.
	ordered int
	// unlike races do different work, so their results are not compared.
	unlike bool
}

// contender is a command that writes the file or folder out().
type contender struct {
	name          string
	args, env     []string
	stdin, stdout string
	// settle is a shell command, not timed, that makes out() comparable.
	settle string
}

func out() string { return in("out") }

type timing struct {
	contender
	seconds []float64
	peakMB  int64
}

func (t timing) median() float64 { return slices.Sorted(slices.Values(t.seconds))[len(t.seconds)/2] }

type result struct {
	name    string
	timings []timing
}

func (r race) run() result {
	res := result{name: r.name}
	for _, c := range r.contenders() {
		if c.args != nil && !regexp.MustCompile(*skip).MatchString(c.name) {
			res.timings = append(res.timings, timing{contender: c})
		}
	}
	var want digest
	for round := range *runs {
		for i := range res.timings {
			t := &res.timings[i]
			if round > 0 && t.seconds[0] > 15 {
				continue
			}
			if t.once(); round > 0 || r.unlike {
				continue
			}
			if t.settle != "" {
				tool("sh", "-c", t.settle)
			}
			if got := digestOf(out(), r.ordered); i == 0 && got.lines > 0 {
				want = got
			} else if got != want || got.lines == 0 {
				log.Fatalf("%s: %s gave %+v in %s, and %s gave %+v", r.name, t.name, got, out(), res.timings[0].name, want)
			}
		}
	}
	return res
}

func (t *timing) once() {
	check(os.RemoveAll(out()))
	syscall.Sync() // so that no run pays for writing back another's files
	var stderr bytes.Buffer
	cmd := exec.Command(t.args[0], t.args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = *dir, append(os.Environ(), t.env...), &stderr
	if t.stdin != "" {
		// Through a pipe, as Hadoop feeds it.
		feed := exec.Command("cat", t.stdin)
		cmd.Stdin = must(feed.StdoutPipe())
		check(feed.Start())
		defer func() { check(feed.Wait()) }()
	}
	if t.stdout != "" {
		file := must(os.Create(t.stdout))
		defer func() { check(file.Close()) }()
		cmd.Stdout = file
	}
	// A child's peak starts from its parent's, so ours is reset first.
	forgetPeak()
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	t.seconds = append(t.seconds, time.Since(start).Seconds())
	t.peakMB = max(t.peakMB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss*1024/1e6)
}

func forgetPeak() {
	debug.FreeOSMemory()
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}

func (r result) print() {
	for i, t := range r.timings {
		ratio := ""
		if i > 0 {
			ratio = fmt.Sprintf("%.2fx", t.median()/r.timings[0].median())
		}
		fmt.Printf("| %s | %s | %.3f | %.3f–%.3f | %d | %s |\n", r.name, t.name, t.median(), slices.Min(t.seconds), slices.Max(t.seconds), t.peakMB, ratio)
	}
}

// digest sums up the lines of a result, each with its folder, however they are
// divided between files.
type digest struct{ lines, content, order uint64 }

var seed = maphash.MakeSeed()

func digestOf(root string, ordered int) (d digest) {
	check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.ContainsAny(entry.Name()[:1], "._") {
			return err
		}
		folder, _ := filepath.Split(strings.TrimPrefix(strings.TrimPrefix(path, root), "/"))
		file, place := must(os.Open(path)), maphash.String(seed, folder)|1
		lines := bufio.NewScanner(file)
		lines.Buffer(nil, 1<<30)
		for lines.Scan() {
			line := lines.Bytes()
			d.lines, d.content = d.lines+1, d.content+place*maphash.Bytes(seed, line)
			if ordered > 0 {
				line = bytes.Join(bytes.SplitN(line, []byte("\t"), ordered+1)[:ordered], nil)
			}
			if ordered != 0 {
				d.order = 31*d.order + maphash.Bytes(seed, line)
			}
		}
		check(lines.Err())
		return file.Close()
	}))
	return d
}
