package clustertest

import (
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

// changeInMidRun runs obey on dir/a and dir/b, and calls change after the first
// has been opened and before the second is.
func changeInMidRun(t *testing.T, h *hadooptest.Hadoop, p Program, dir string, change func(), args ...string) (Outcome, string) {
	marker, out := t.TempDir()+"/waits", t.TempDir()+"/out"
	Write(t, h, dir, map[string]string{"a": "wait " + marker + "\n", "b": "old\nhal"})
	r := p.Start(t, nil, slices.Concat(args, []string{"-output", out})...)
	require.Eventually(t, func() bool { _, err := os.Stat(marker); return err == nil }, 8*time.Minute, 50*time.Millisecond)
	change()
	require.NoError(t, os.Remove(marker))
	return r.End(t), out
}

func TestSubmitReadsALogAsItWasListed(t *testing.T) {
	h, p := onLocalRunner(t, probe)
	dir := t.TempDir()
	grow := func() { require.NoError(t, os.WriteFile(dir+"/b", []byte("old\nhalf\nnew\n"), 0o666)) }
	o, out := changeInMidRun(t, h, p, dir, grow, "submit", "obey", "-input", dir)
	_, rest, _ := strings.Cut(resultOf(t, h, o, out).Files["part-00000"], "\n")
	assert.Equal(t, "old\nhalf\n", rest)
}

func TestAnInputReplacedOnHDFSFailsTheJob(t *testing.T) {
	h, p, _ := besideHDFS(t, probe)
	for _, c := range []struct {
		command, scheme, want string
	}{
		{"run", "hdfs://" + h.NameNode, "/b was replaced"},
		{"submit", "hdfs://" + h.NameNode, "/b was replaced"},
		{"submit", "webhdfs://" + h.WebHDFS, "changed while Hadoop read it"},
	} {
		dir := Folder(h)
		replace := func() {
			require.NoError(t, Storage(t, h).RemoveAll(t.Context(), dir+"/b"))
			Write(t, h, dir, map[string]string{"b": "new\nand longer\n"})
		}
		option := map[string]string{"run": "-workers=1", "submit": "-D=mapreduce.framework.name=local"}[c.command]
		input := c.scheme + strings.TrimPrefix(dir, "hdfs://"+h.NameNode)
		o, out := changeInMidRun(t, h, p, dir, replace, c.command, "obey", "-input", input, option)
		assert.Equal(t, 1, o.Code, c)
		assert.Contains(t, o.Stderr, c.want)
		assert.NoDirExists(t, out)
	}
}

func TestTaskPathIsTheOriginalOfACopy(t *testing.T) {
	h, p := onYARN(t, probe)
	out := Folder(h)
	in := Write(t, h, t.TempDir(), map[string]string{"dt=1/a.gz": "path\nside\n"})
	side := Write(t, h, t.TempDir(), map[string]string{"s": "shipped"})
	o := p.Try(t, "submit", "obey", "-input", in, "-side", side, "-output", out)
	assert.Equal(t, in+"/dt=1/a.gz\nshipped\n", resultOf(t, h, o, out).Files["part-00000"])
}

func TestAKilledSubmitLeavesNoSecretAndNoTask(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *hadooptest.Hadoop{"local": hadooptest.Local, "YARN": hadooptest.Cluster} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, marker, tmp := start(t), t.TempDir()+"/held", t.TempDir()
			p, args := Build(t, h, probe).With("TMPDIR="+tmp, "API_KEY="+rand.Text()), []string{"submit", "obey", "-input", "in", "-output", "out"}
			staging := tmp
			if h.NameNode != "" {
				staging = Folder(h)
				args = append(args, "-D", "sluice.staging.dir="+staging)
			}
			Write(t, h, p.Dir, map[string]string{"in": "hold " + marker})
			r := p.Start(t, nil, args...)
			_, pid := held(t, marker)
			task, err := os.FindProcess(pid)
			require.NoError(t, err)
			defer task.Kill() //nolint:errcheck // it should have ended
			left := func() bool {
				return slices.ContainsFunc(append(names(t, h, tmp), names(t, h, staging)...), func(name string) bool { return strings.HasPrefix(name, "sluice-") })
			}
			require.True(t, left())
			require.NoError(t, r.Process.Kill())
			r.End(t)
			assert.Eventually(t, func() bool { return !left() && task.Signal(syscall.Signal(0)) != nil }, 2*time.Minute, 200*time.Millisecond)
		})
	}
}

// A race makes submit, or the worker and so its job, exit with 66.
func TestHeavyEngineAndWorkerHaveNoRace(t *testing.T) {
	testjob.Heavy(t)
	h := hadooptest.Local(t)
	p := Build(t, h, probe, "CGO_ENABLED=1", "GOFLAGS=-race "+os.Getenv("GOFLAGS")).With("GORACE=halt_on_error=1 atexit_sleep_ms=0")
	in := Write(t, h, t.TempDir(), map[string]string{"a": visits(20_000, "01", "02"), "b.gz": visits(3000, "02", "03")})
	// The short timeout has the worker send counters while its task runs.
	agree(t, h, p, t.TempDir()+"/out", []string{"days", "-input", in, "-reducers", "2", "-max-bad", "99"}, splitsOf(60_000), "-D=sluice.hang.limit=0", "-D=mapreduce.task.timeout=400")

	o := p.Start(t, strings.NewReader("count a\npanic\n"), "submit", "obey", "-input", "-", "-output", "out").End(t)
	assert.Equal(t, 1, o.Code)
	assert.Contains(t, o.Stderr, "told to")
	assert.NotContains(t, o.Stderr, "DATA RACE")
}
