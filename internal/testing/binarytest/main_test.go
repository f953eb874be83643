package binarytest

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/clustertest"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

type files = map[string]string

const probe = "internal/testing/binarytest/probe"

// build skips under -short, where the race detector runs: it cannot see into a
// binary that was built without it.
func build(t *testing.T, pkg string, env ...string) clustertest.Program {
	t.Helper()
	if testing.Short() {
		t.Skip("builds a binary, which -short leaves out")
	}
	return clustertest.Build(t, nil, pkg, env...)
}

// result is an output folder, and the job's own counters.
type result struct {
	Files    files
	Counters map[string]int64
}

func byRun(t *testing.T, p clustertest.Program, job string, args ...string) result {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	o := p.Must(t, slices.Concat([]string{"run", job, "-output", out}, args)...)
	return result{testjob.Read(t, out, ""), o.Report.Counters[job]}
}

// shell runs a script in which $PROG is p.
func shell(t *testing.T, p clustertest.Program, script string) (stdout, stderr string, err error) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", script)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "PROG="+p.Path), &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

// jar is a hand-typed streaming command.
type jar struct {
	job, input string
	flags      string   // of the mapper
	settings   []string // each given with -D
	options    []string
	reducers   int
	// mapper and reducer, if set, replace the program.
	mapper, reducer string
}

var sortedValues = []string{
	"stream.num.map.output.key.fields=2",
	"mapreduce.partition.keypartitioner.options=-k1,1",
	"mapred.partitioner.class=org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner",
}

func (j jar) run(t *testing.T, p clustertest.Program) (r result, log string, err error) {
	t.Helper()
	h, out := hadooptest.Local(t), filepath.Join(t.TempDir(), "out")
	args := []string{"jar", h.StreamingJar, "-D", "mapreduce.task.io.sort.mb=2"} // each map task clears that much memory
	for _, s := range j.settings {
		args = append(args, "-D", s)
	}
	args = append(args, "-input", j.input, "-output", out, "-numReduceTasks", strconv.Itoa(max(j.reducers, 1)),
		"-mapper", cmp.Or(j.mapper, strings.TrimSpace(fmt.Sprint(p.Path, " map ", j.job, " ", j.flags))),
		"-reducer", cmp.Or(j.reducer, p.Path+" reduce "+j.job))
	text, err := h.Command(t, append(args, j.options...)...).CombinedOutput()
	r = result{testjob.Read(t, out, ""), map[string]int64{}}
	if groups := regexp.MustCompile(`\n\t`+j.job+`((?:\n\t\t.*)+)`).FindAllStringSubmatch(string(text), -1); groups != nil {
		for _, m := range regexp.MustCompile(`\t\t(.*)=(\d+)`).FindAllStringSubmatch(groups[len(groups)-1][1], -1) {
			r.Counters[m[1]], _ = strconv.ParseInt(m[2], 10, 64)
		}
	}
	return r, string(text), err
}

func (j jar) must(t *testing.T, p clustertest.Program) result {
	t.Helper()
	r, log, err := j.run(t, p)
	require.NoError(t, err, log)
	return r
}

// outside gives a file of public data that the repository does not hold.
func outside(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs %s", path)
	}
	return path
}
