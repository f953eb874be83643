package clustertest

import (
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/streaming/hdfs"
)

func onYARN(t *testing.T, pkg string, env ...string) (*hadooptest.Hadoop, Program) {
	t.Parallel()
	h := hadooptest.Cluster(t)
	return h, Build(t, h, pkg, env...)
}

// staging gives a run a staging folder of its own, which must be empty in the end.
func staging(t *testing.T, h *hadooptest.Hadoop) (option string, check func()) {
	dir := Folder(h)
	return "-D=sluice.staging.dir=" + dir, func() { assert.Empty(t, names(t, h, dir)) }
}

type application struct{ Name, FinalStatus string }

func applicationOf(t *testing.T, h *hadooptest.Hadoop, job string) application {
	t.Helper()
	response, err := http.Get("http://" + h.ResourceManager + "/ws/v1/cluster/apps/" + strings.Replace(job, "job_", "application_", 1))
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	var page struct{ App application }
	require.NoError(t, json.NewDecoder(response.Body).Decode(&page))
	return page.App
}

func TestWordsOnYARNAndRunOnHDFS(t *testing.T) {
	h, p := onYARN(t, "examples/wordcount")
	text, dir := prose(100_000), Folder(h)
	local := Write(t, h, t.TempDir(), map[string]string{"words": text})
	put, err := h.Command(t, "fs", "-D", "dfs.blocksize=524288", "-put", local, strings.Replace(dir, "/test/", "/", 1)).CombinedOutput()
	require.NoError(t, err, "%s", put)
	in := strings.Replace(dir, "/test/", "/", 1)
	want := byRun(t, h, p, "-input", local, "-reducers", "2")

	o := p.Try(t, "submit", "-input", in, "-output", dir+"/submitted", "-reducers", "2", splitsOf(len(text)/2))
	same(t, want, resultOf(t, h, o, dir+"/submitted"))
	assert.Equal(t, application{"wordcount", "SUCCEEDED"}, applicationOf(t, h, o.Report.ID))
	assert.Contains(t, o.Stderr, o.Report.ID+" http://")

	// With no Java in reach.
	o = p.With("JAVA_HOME=/no", "PATH=/no").Try(t, "run", "-input", in, "-output", dir+"/ran", "-reducers", "2")
	same(t, want, resultOf(t, h, o, dir+"/ran"))
	assert.Equal(t, []string{"ran", "submitted"}, names(t, h, dir))

	store := hdfs.New(hdfs.Options{ConfDir: h.ConfDir})
	defer func() { _ = store.Close() }()
	small := Write(t, h, Folder(h), map[string]string{"a/b": "text"})
	assert.NoError(t, fstest.TestFS(store.FS(t.Context(), small), "a/b"))
	name := strings.TrimPrefix(small, "hdfs://"+h.NameNode+"/") + "/a/b"
	assert.Equal(t, name+"\ttext\n", Build(t, h, probe).Start(t, strings.NewReader(name), "run", "peek", "-input", "-").End(t).Stdout)
}

// Everything is local here, and the binary is linked to libc.
func TestYearsOnYARN(t *testing.T) {
	h, p := onYARN(t, "examples/movies", "CGO_ENABLED=1")
	Write(t, h, p.Dir, movieFiles())
	stage, cleaned := staging(t, h)
	o := agree(t, h, p, p.Dir+"/out", []string{"years", "-movies", "movies.csv", "-input", "ratings.csv", "-min-year", "1960"}, splitsOf(70_000), stage, "-D", uber)
	assert.Contains(t, o.Stderr, "built a static binary")
	assert.EqualValues(t, 6000, o.Report.Counters["years"]["numMoviesRequested"])
	cleaned()
}

func TestGapsOnYARN(t *testing.T) {
	h, p := onYARN(t, "examples/movies")
	in := Write(t, h, Folder(h), movieFiles())
	agree(t, h, p, t.TempDir()+"/out", []string{"gaps", "-input", in + "/ratings.csv", "-reducers", "2"}, splitsOf(70_000))
}

// TestYearsOnYARN runs a rebuilt binary. This one is empty, because compiling a
// whole job for another system takes a minute.
func TestABinaryForAMacIsRebuilt(t *testing.T) {
	h, p := onYARN(t, "examples/wordcount")
	tmp := t.TempDir()
	o := p.With("TMPDIR="+tmp).Must(t, "submit", "-dry-run", "-input", Write(t, h, Folder(h), map[string]string{"in": "a"}), "-output", Folder(h),
		"-D", "sluice.binary="+Build(t, h, "internal/testing/clustertest/empty", "GOOS=darwin").Path)
	assert.Contains(t, o.Stderr, "it is built for darwin/")
	var systems []string
	require.NoError(t, filepath.WalkDir(tmp, func(path string, _ fs.DirEntry, err error) error {
		if info, notGo := buildinfo.ReadFile(path); notGo == nil {
			systems = append(systems, info.String())
		}
		return err
	}))
	require.Len(t, systems, 1)
	assert.Contains(t, systems[0], "GOOS=linux")
	assert.Contains(t, systems[0], "CGO_ENABLED=0")
}

// One map attempt dies of SIGKILL, and Hadoop is told to kill one reduce attempt.
func TestKilledAttemptsWithFoldersAndTotalOrder(t *testing.T) {
	h, p := onYARN(t, probe)
	in, out, markers := Write(t, h, Folder(h), map[string]string{"log": visits(4000, "01", "02", "03")}), Folder(h)+"/é out", t.TempDir()
	args := []string{"days", "-input", in, "-reducers", "2", "-max-bad", "4"}
	r := p.Start(t, nil, slices.Concat([]string{"submit"}, args, []string{
		"-output", out, "-markers", markers, splitsOf(18_000), "-D", "mapreduce.reduce.speculative=false",
	})...)
	held(t, markers+"/map")
	attempt, _ := held(t, markers+"/reduce")
	log, err := h.Tool(t, "mapred", "job", "-kill-task", attempt).CombinedOutput()
	require.NoError(t, err, "%s", log)
	got := resultOf(t, h, r.End(t), out)
	same(t, byRun(t, h, p, args...), got)
	assert.Len(t, got.Files, 3*2+2)
}

func TestPanicOnYARN(t *testing.T) {
	h, p := onYARN(t, probe)
	Write(t, h, p.Dir, map[string]string{"in": "fine\npanic at once\n"})
	dir := Folder(h)
	Write(t, h, dir, map[string]string{"other": ""})
	o := p.Try(t, "submit", "obey", "-input", "in", "-output", dir+"/out")
	assert.Equal(t, 1, o.Code)
	lines := strings.Split(o.Stderr, "\n")
	screen := strings.Join(lines[max(0, len(lines)-24):], "\n")
	for _, want := range []string{"/in: line 2: panic: told to", "probe/obey.go:", "record: `panic at once`"} {
		assert.Contains(t, screen, want)
	}
	assert.NotContains(t, o.Stderr, "java.")
	assert.Equal(t, []string{"other"}, names(t, h, dir))
}

func TestCrashOnYARN(t *testing.T) {
	h, p := onYARN(t, probe)
	Write(t, h, p.Dir, map[string]string{"in": "crash\n"})
	o := p.Try(t, "submit", "obey", "-input", "in", "-output", "out")
	assert.Equal(t, 1, o.Code)
	assert.Contains(t, o.Stderr, "panic: told to, in a goroutine")
	assert.Contains(t, o.Stderr, "probe/obey.go:")
}

func TestSIGTERMKillsTheApplicationAndSecretsStayPrivate(t *testing.T) {
	h, p := onYARN(t, probe)
	marker := t.TempDir() + "/held"
	Write(t, h, p.Dir, map[string]string{"in": "secret\nhold " + marker + "\n"})
	stage, cleaned := staging(t, h)
	r := p.With("API_KEY="+secret).Start(t, nil, "submit", "obey", "-input", "in", "-output", "out", stage)
	attempt, pid := held(t, marker)
	job := "job_" + strings.Join(strings.Split(attempt, "_")[1:3], "_")

	for _, file := range []string{"environ", "cmdline", "cwd/job.xml"} {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
		require.NoError(t, err)
		assert.Contains(t, string(text), "obey")
		assert.NotContains(t, string(text), "s3cr3t", file)
	}
	assert.NoFileExists(t, fmt.Sprintf("/proc/%d/cwd/sluice-secret-apiKey", pid), "Hadoop has no copy to leave behind")
	staged, err := Storage(t, h).List(t.Context(), strings.TrimPrefix(stage, "-D=sluice.staging.dir="))
	require.NoError(t, err)
	assert.Zero(t, staged[0].Mode()&0o077, "the secret and the copy of the input are private")

	require.NoError(t, r.Process.Signal(syscall.SIGTERM))
	o := r.End(t)
	assert.Equal(t, 1, o.Code)
	assert.Contains(t, o.Stderr, job+" was killed")
	assert.Equal(t, "KILLED", applicationOf(t, h, job).FinalStatus)
	assert.Equal(t, []string{"in"}, names(t, h, p.Dir))
	cleaned()
}

// One record takes longer than Hadoop's timeout, and there is no second attempt.
func TestHeavyDryRunAndSlowRecordOnYARN(t *testing.T) {
	testjob.Heavy(t)
	h, p := onYARN(t, probe)
	p = p.With("API_KEY="+secret, "LC_ALL=C")
	Write(t, h, p.Dir, map[string]string{"in é": "file\ntext\nsecret\nside\nsleep 25s\n", "a b#c.gz": "beside"})
	stage, cleaned := staging(t, h)
	script := p.Must(t, "submit", "obey", "-input", "in é", "-side", "a b#c.gz", "-text", awkward, "-output", "new/out", "-dry-run", stage,
		"-D", "mapreduce.task.timeout=20000", "-D", "mapreduce.task.timeout.check-interval-ms=500").Stdout
	assert.NotContains(t, script+paste(t, p, script), "s3cr3t")
	assert.Equal(t, fmt.Sprintf("in é\n=%q\n%sbeside\nsleep 25s\n", awkward, hashOfSecret()), Read(t, h, p.Dir+"/new/out")["part-00000"])
	cleaned()
}

// Not parallel: it freezes the NameNode that all tests share.
func TestHeavyNameNodeFrozenOrDown(t *testing.T) {
	testjob.Heavy(t)
	h := hadooptest.Cluster(t)
	p, marker, dir := Build(t, h, probe), t.TempDir()+"/held", Folder(h)
	Write(t, h, dir, map[string]string{"in": "hold " + marker})
	args := func(verb, out string) []string {
		return []string{verb, "obey", "-input", dir + "/in", "-output", dir + out}
	}
	midway := p.Start(t, nil, append(args("submit", "/a"), "-D", "sluice.outage.limit=10s")...)
	held(t, marker)

	thaw := h.FreezeNameNode(t)
	submit, run := p.Start(t, nil, args("submit", "/b")...), p.Start(t, nil, args("run", "/c")...)
	for _, verb := range []string{"submit", "run"} {
		o := p.Try(t, verb, "obey", "-input", "hdfs://localhost:8021/in", "-output", "out") // nothing listens there
		assert.Equal(t, 1, o.Code)
		assert.Contains(t, o.Stderr, "connection refused")
	}
	for _, r := range []*Running{submit, run} {
		o := r.End(t)
		assert.Equal(t, 1, o.Code)
		assert.Regexp(t, h.NameNode+".* 30s", o.Stderr)
	}
	o := midway.End(t)
	thaw()
	assert.Equal(t, 1, o.Code)
	assert.Contains(t, o.Stderr, "HDFS has not answered for 10s")
	assert.NotContains(t, names(t, h, dir), "a")
}
