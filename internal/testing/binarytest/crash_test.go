//go:build unix

package binarytest

import (
	"encoding/xml"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/clustertest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

// numbered has each number below n once, and what a count of them times factor gives.
func numbered(n, factor int) (text, counts string) {
	var in, out strings.Builder
	for i := range n {
		fmt.Fprintf(&in, "%06d\n", i)
		fmt.Fprintf(&out, "%06d\t%d\n", i, factor)
	}
	return in.String(), out.String()
}

func entries(t *testing.T, dir string) (names []string) {
	list, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, e := range list {
		names = append(names, e.Name())
	}
	return names
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	p, dir := build(t, "examples/wordcount"), t.TempDir()
	stdin, feed, err := os.Pipe()
	require.NoError(t, err)
	defer func() { _, _ = stdin.Close(), feed.Close() }()
	running := p.With("TMPDIR="+dir).Start(t, stdin, "run", "-input", "-", "-output", dir+"/out", "-memory", "64K")
	// Once this much has gone through the pipe, the job has spilled, and waits for more.
	text, _ := numbered(200_000, 1)
	_, err = io.WriteString(feed, text)
	require.NoError(t, err)
	require.NoError(t, running.Process.Signal(os.Interrupt))
	o := running.End(t)
	assert.Equal(t, 1, o.Code)
	assert.Contains(t, o.Report.Error, "interrupt")
	assert.Empty(t, entries(t, dir))
}

func TestAFullDiskKeepsTheOldOutput(t *testing.T) {
	p := build(t, "examples/wordcount")
	text, _ := numbered(100_000, 1)
	in, disk := testjob.Write(t, files{"small": "a", "large": text}), t.TempDir()
	_, stderr, err := shell(t, p, "$PROG run -input "+in+" >/dev/full")
	if _, missing := os.Stat("/dev/full"); missing == nil {
		require.Error(t, err)
		assert.Contains(t, stderr, "no space left")
	}
	mount := "mount -t tmpfs -o size=64k none " + disk
	if exec.Command("unshare", "-rm", "sh", "-c", mount).Run() != nil {
		t.Skip("cannot mount a small disk")
	}
	stdout, stderr, err := shell(t, p, fmt.Sprintf(`unshare -rm sh -ec '%s; cd %s; $PROG run -quiet -input %s/small -output out
		if $PROG run -input %[3]s/large -output out -overwrite; then exit 1; fi; ls -A; cat out/*'`, mount, disk, in))
	require.NoError(t, err, stderr)
	assert.Contains(t, stderr, "no space left")
	assert.Equal(t, "out\na\t1\n", stdout)
}

// killer ends commands with kill -9 at random moments of their running time.
type killer struct {
	clustertest.Program
	random *rand.Rand
	span   time.Duration
	killed int
}

func newKiller(t *testing.T, p clustertest.Program, args ...string) *killer {
	start := time.Now()
	p.Must(t, args...)
	return &killer{Program: p, random: rand.New(rand.NewPCG(9, 9)), span: time.Since(start)}
}

func (k *killer) kill(t *testing.T, args ...string) {
	running := k.Start(t, nil, args...)
	time.Sleep(time.Duration(k.random.Int64N(int64(k.span))))
	_ = running.Process.Signal(syscall.SIGKILL) // it may have ended
	if running.Wait() != nil {
		k.killed++
	} else {
		k.span -= k.span / 4
	}
}

func TestKillDuringOverwriteLeavesOneWholeOutput(t *testing.T) {
	text, once := numbered(20_000, 1)
	_, twice := numbered(20_000, 2)
	in, dir := testjob.Write(t, files{"1": text, "2": text + text}), t.TempDir()
	args := func(n int) []string {
		return []string{"run", "-input", fmt.Sprint(in, "/", 1+n%2), "-output", dir + "/out", "-overwrite"}
	}
	k := newKiller(t, build(t, "examples/wordcount"), args(0)...)
	for n := 1; k.killed < 25; n++ {
		k.kill(t, args(n)...)
		got := testjob.Read(t, dir+"/out", "")
		require.Len(t, got, 2)
		require.True(t, got["part-00000"] == once || got["part-00000"] == twice, "the output is torn")
		k.Must(t, args(n)...)
		require.Equal(t, []string{"out"}, entries(t, dir))
	}
}

func TestAFlowSurvivesKillsAtFiftyMoments(t *testing.T) {
	in, out := t.TempDir(), filepath.Join(t.TempDir(), "out")
	args := []string{"run", "diamond", "-input", in, "-output", out}
	change := func(n int) (want string) {
		text, want := numbered(300+n, 10)
		require.NoError(t, os.WriteFile(in+"/text", []byte(text), 0o666))
		return want
	}
	change(0)
	k := newKiller(t, build(t, probe), args...)
	for n := 1; k.killed < 50; n++ {
		want := change(n)
		if n%5 == 0 {
			require.NoError(t, os.RemoveAll(out))
		}
		k.kill(t, args...)
		k.Must(t, args...)
		require.Equal(t, want, testjob.Read(t, out, "")["bottom/part-00000"])
		require.Equal(t, []string{"_SUCCESS", "_flow", "bottom", "gate", "left", "right", "top"}, entries(t, out))
	}
}

func TestAFlowOnTheCommandLine(t *testing.T) {
	p, dir := build(t, probe), t.TempDir()
	args := []string{"run", "diamond", "-input", testjob.Write(t, files{"in": "a\n"}), "-output", dir + "/out", "-junit", dir + "/junit.xml"}
	ran := func(o clustertest.Outcome) (steps []string) {
		for _, m := range regexp.MustCompile(`(?m)^(\w+): (?:succeeded|failed)`).FindAllStringSubmatch(o.Stderr, -1) {
			steps = append(steps, m[1])
		}
		return slices.Sorted(slices.Values(steps))
	}

	o := p.With("GATE=shut").Try(t, args...)
	assert.Equal(t, 1, o.Code)
	assert.Equal(t, []string{"gate", "left", "top"}, ran(o))
	assert.Contains(t, o.Stderr, "bottom: blocked, gate failed")
	var suite struct {
		Tests    int    `xml:"tests,attr"`
		Skipped  int    `xml:"skipped,attr"`
		Failures string `xml:"testcase>failure"`
	}
	require.NoError(t, xml.Unmarshal([]byte(testjob.Read(t, dir, "")["junit.xml"]), &suite))
	assert.Equal(t, "{5 2 sh: exit status 1}", fmt.Sprint(suite))

	assert.Regexp(t, `(?m)^left +up to date\ngate +would run: it has not run yet, or did not finish\nright +would run: gate would run`, p.Must(t, append(args, "-dry-run")...).Stdout)
	assert.Equal(t, []string{"bottom", "gate", "right"}, ran(p.Must(t, args...)))
	assert.Empty(t, ran(p.Must(t, args...)))
	rebuilt := build(t, probe, "GOFLAGS="+os.Getenv("GOFLAGS")+" -ldflags=-X=main.version=2")
	assert.Equal(t, []string{"bottom", "left", "right", "top"}, ran(rebuilt.Must(t, args...)))
}
