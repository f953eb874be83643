package clustertest

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/hadoop"
)

// onLocalRunner builds pkg for the local job runner, and checks in the end that
// submit has left nothing in its temporary folder.
func onLocalRunner(t *testing.T, pkg string) (*hadooptest.Hadoop, Program) {
	t.Parallel()
	h := hadooptest.Local(t)
	tmp, err := os.MkdirTemp("", "tmp")
	require.NoError(t, err)
	t.Cleanup(func() {
		left, _ := os.ReadDir(tmp)
		for _, entry := range left {
			assert.NotContains(t, entry.Name(), "sluice")
		}
		assert.NoError(t, os.RemoveAll(tmp))
	})
	return h, Build(t, h, pkg).With("TMPDIR=" + tmp)
}

func TestFormats(t *testing.T) {
	h, p := onLocalRunner(t, probe)
	rows := noteRows(t, 400)
	in := Write(t, h, t.TempDir(), map[string]string{"a.csv": rows + "many,x,y\n", "deep/b.csv.zst": rows + "few,x,y\n", "_meta": "junk"})
	args := []string{"notes", "-input", in, "-reducers", "3", "-max-bad", "2"}

	// Avro files differ by their random sync marks, so they are compared as read.
	submitted, ran := t.TempDir()+"/out", t.TempDir()+"/out"
	got := resultOf(t, h, p.Try(t, slices.Concat([]string{"submit"}, args, []string{"-output", submitted, splitsOf(3000)})...), submitted)
	want := resultOf(t, h, p.Try(t, slices.Concat([]string{"run"}, args, []string{"-output", ran})...), ran)
	same(t, want.Counters, got.Counters)
	assert.EqualValues(t, 802, got.Counters[task.Group][task.InputRecords])
	assert.Equal(t, want.Files["_bad"], got.Files["_bad"])
	assert.Contains(t, got.Files["_bad"], "deep/b.csv.zst")
	assert.Len(t, got.Files, 5)
	for n := range 3 {
		part := "/" + output.PartName(n) + ".avro"
		assert.Equal(t, p.Must(t, "run", "recount", "-input", ran+part).Stdout, p.Must(t, "run", "recount", "-input", submitted+part).Stdout)
	}

	agree(t, h, p, t.TempDir()+"/out", []string{"recount", "-input", submitted, "-reducers", "2", "-compress", "zstd"}, splitsOf(700))
}

func TestJoin(t *testing.T) {
	h, p := onLocalRunner(t, "examples/movies")
	in := Write(t, h, t.TempDir(), movieFiles())
	agree(t, h, p, t.TempDir()+"/out", []string{"titles", "-movies", in + "/movies.csv", "-ratings", in + "/ratings.csv", "-reducers", "3"}, splitsOf(50_000))
}

func TestReplaceFoldersAndMaxBad(t *testing.T) {
	h, p := onLocalRunner(t, probe)
	in := Write(t, h, t.TempDir(), map[string]string{"old": visits(500, "01", "02"), "new": visits(3000, "02", "03")})
	submitted, ran := t.TempDir()+"/out", t.TempDir()+"/out"
	for _, out := range []string{submitted, ran} {
		p.Must(t, "run", "days", "-input", in+"/old", "-max-bad", "1", "-output", out)
	}
	before := Read(t, h, submitted)
	again := []string{"days", "-input", in + "/new", "-replace-folders", "-reducers", "2"}

	// No task has more than one of the three bad records.
	o := p.Try(t, slices.Concat([]string{"submit"}, again, []string{"-output", submitted, "-max-bad", "2", splitsOf(9000)})...)
	assert.Equal(t, 1, o.Code)
	assert.Contains(t, o.Stderr, "3 bad records, more than -max-bad 2")
	same(t, before, Read(t, h, submitted))

	again = append(again, "-max-bad", "3", "-output")
	got := resultOf(t, h, p.Try(t, slices.Concat([]string{"submit"}, again, []string{submitted, splitsOf(9000)})...), submitted)
	same(t, resultOf(t, h, p.Try(t, slices.Concat([]string{"run"}, again, []string{ran})...), ran), got)
	assert.Equal(t, before["dt=01/part-00000"], got.Files["dt=01/part-00000"])
	assert.Len(t, got.Counters["days"], 201)
}

func TestThousandsOfPathsAndAwkwardNames(t *testing.T) {
	h, p := onLocalRunner(t, probe)
	files, want := map[string]string{}, ""
	args := []string{"submit", "obey", "-text", awkward, "-input", "-"}
	for i := range 3000 {
		name := fmt.Sprintf("a, é{%04d} 100%% %s", i, strings.Repeat("x", 40))
		files[name], want = "file\n", want+name+"\n"
		args = append(args, "-input", name)
	}
	Write(t, h, p.Dir, files)
	side := Write(t, h, t.TempDir(), map[string]string{"a b#c,d.gz": "first ", "e": "second"})
	out := t.TempDir() + "/out, é [1] 100%"
	o := p.With("LC_ALL=C").Start(t, strings.NewReader("text\nside\nprint debug\nenv mapreduce_map_speculative\n"), append(args, "-side", side, "-output", out)...).End(t)
	got := resultOf(t, h, o, out).Files
	assert.Len(t, got, 3, "small files share a task")
	assert.Equal(t, fmt.Sprintf("=%q\nfirst second\nprint debug\nfalse\n", awkward)+want, got["part-00000"]+got["part-00001"])
	assert.Contains(t, o.Stderr, "\ndebug\n")
	assert.NotContains(t, o.Stderr, "INFO", "Hadoop's log is not shown")
	assert.Empty(t, o.Stdout)
}

func TestEmptyInput(t *testing.T) {
	h, p := onLocalRunner(t, "examples/wordcount")
	out := t.TempDir() + "/out"
	p.Must(t, "submit", "-input", t.TempDir(), "-output", out, "-reducers", "2")
	same(t, map[string]string{"_SUCCESS": "", "part-00000": "", "part-00001": ""}, Read(t, h, out))
}

const secret = "s3cr3t 'key' é"

func hashOfSecret() string { return fmt.Sprintf("%x\n", sha256.Sum256([]byte(secret))) }

func TestFailuresKeepTheOldOutput(t *testing.T) {
	for name, c := range map[string]struct {
		input string
		more  []string
		want  []string
	}{
		"an error holds a secret": {"secret\nleak\n", []string{"-D", "sluice.verbose=true"}, []string{"in: line 2: refused the key [secret]", "key=[secret]", "INFO mapreduce.Job"}},
		"a task hangs":            {"sleep 1h\n", []string{"-D", "sluice.hang.limit=1s"}, []string{"the task hangs", "sluice.hang.limit", "probe/obey.go:"}},
		"a goroutine panics":      {"crash\n", nil, []string{"panic: told to, in a goroutine", "probe/obey.go:", "failed with code 2"}},
	} {
		t.Run(name, func(t *testing.T) {
			h, p := onLocalRunner(t, probe)
			old := map[string]string{"in": c.input, "out/_SUCCESS": "", "out/part-00000": "old\n"}
			Write(t, h, p.Dir, old)
			o := p.With("API_KEY="+secret).Try(t, append([]string{"submit", "obey", "-input", "in", "-output", "out", "-overwrite"}, c.more...)...)
			assert.Equal(t, 1, o.Code)
			assert.Equal(t, "failed", o.Report.Outcome)
			for _, want := range c.want {
				assert.Contains(t, o.Stderr, want)
			}
			assert.NotContains(t, o.Stderr+o.Report.Error, "s3cr3t")
			same(t, old, Read(t, h, p.Dir))
		})
	}
}

func TestInterruptEndsLocalTasks(t *testing.T) {
	h, p := onLocalRunner(t, probe)
	marker := t.TempDir() + "/held"
	Write(t, h, p.Dir, map[string]string{"in": "hold " + marker})
	r := p.Start(t, nil, "submit", "obey", "-input", "in", "-output", "out")
	_, pid := held(t, marker)
	require.NoError(t, r.Process.Signal(os.Interrupt))
	assert.Equal(t, 1, r.End(t).Code)
	assert.Equal(t, []string{"in"}, names(t, h, p.Dir))
	task, err := os.FindProcess(pid)
	require.NoError(t, err)
	assert.Eventually(t, func() bool { return task.Signal(syscall.Signal(0)) != nil }, time.Minute, 20*time.Millisecond)
}

// Without submit's receipts, Hadoop would succeed and drop every counter.
func TestHandTypedCountersOverSeveralTasks(t *testing.T) {
	for each, want := range map[int]string{54: "\t\tb53=1\n", 55: "at least 110 counters, and Hadoop's limit of 120"} {
		t.Run(fmt.Sprint(each), func(t *testing.T) {
			h, p := onLocalRunner(t, probe)
			counts := func(prefix string) string {
				return lines(each, func(i int, _ *rand.Rand) string { return fmt.Sprint("count ", prefix, i) })
			}
			Write(t, h, p.Dir, map[string]string{"a": counts("a"), "b": counts("b")})
			log, err := h.Command(t, "jar", h.StreamingJar, "-D", "stream.map.output=keyonlytext", "-numReduceTasks", "0",
				"-input", p.Dir, "-output", "out", "-mapper", p.Path+" map obey").CombinedOutput()
			assert.Equal(t, each == 54, err == nil)
			assert.Contains(t, string(log), want)
		})
	}
}

// paste runs what -dry-run printed, from another folder.
func paste(t *testing.T, p Program, script string) string {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "sh", "-c", script)
	shell.Env, shell.Dir = append(os.Environ(), p.Env...), t.TempDir()
	log, err := shell.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, log)
	return string(log)
}

func TestDryRun(t *testing.T) {
	h, p := onLocalRunner(t, "examples/movies")
	Write(t, h, p.Dir, movieFiles())
	args := []string{"gaps", "-input", "ratings.csv", "-reducers", "3"}
	script := p.Must(t, slices.Concat([]string{"submit"}, args, []string{"-output", "it's out", "-dry-run"})...).Stdout
	assert.Len(t, names(t, h, p.Dir), 2)
	assert.Contains(t, paste(t, p, script), "input records=6000")
	got := Read(t, h, p.Dir+"/it's out")
	delete(got, "._SUCCESS.crc")
	same(t, byRun(t, h, p, args...).Files, got)
}

func TestRefusalsBeforeHadoopStarts(t *testing.T) {
	h, p := onLocalRunner(t, probe)
	Write(t, h, p.Dir, map[string]string{"in": "x\n", "done/_SUCCESS": ""})
	require.NoError(t, os.WriteFile(p.Dir+"/done/a.lzo", []byte("words\n"), 0o666))
	yarn := []string{"-D", "mapreduce.framework.name=yarn"}
	for name, c := range map[string]struct {
		args []string
		code int
		want string
	}{
		"no output":           {nil, 2, "submit needs -output"},
		"output exists":       {[]string{"-output", "done"}, 1, "-overwrite"},
		"missing input":       {[]string{"-output", "out", "-input", "nope"}, 1, "input nope: no such file"},
		"half a setting":      {[]string{"-output", "out", "-D", "x"}, 2, "want key=value"},
		"a needed setting":    {[]string{"-output", "out", "-D", "mapreduce.job.reduces=4"}, 2, "use -reducers"},
		"its old name":        {[]string{"-output", "out", "-D", "mapred.reduce.tasks=4"}, 2, "use -reducers"},
		"joined to its flag":  {[]string{"-output", "out", "-Dmapreduce.job.reduces=4"}, 2, "use -reducers"},
		"LZO":                 {[]string{"-output", "out", "-input", "done/a.lzo"}, 1, "cannot read LZO"},
		"another line ending": {[]string{"-output", "out", "-D", "textinputformat.record.delimiter=b"}, 2, `needs it to be ""`},
		"a secret setting":    {[]string{"-output", "out", "-D", "key=" + secret}, 2, "key=[secret]: a setting is public"},
		"a bad limit":         {[]string{"-output", "out", "-D", "sluice.hang.limit=5"}, 2, "want a time"},
		"no hadoop":           {[]string{"-output", "out", "-hadoop", "/no/hadoop"}, 1, "-hadoop"},
		"no jar":              {[]string{"-output", "out", "-streaming-jar", "/no.jar"}, 1, "-streaming-jar"},
		"nowhere to stage":    {append([]string{"-output", "out"}, yarn...), 1, "sluice.staging.dir"},
		"cannot be built":     {append([]string{"-output", "out", "-D", "sluice.arch=z80"}, yarn...), 1, "CGO_ENABLED=0 GOOS=linux GOARCH=z80 go build -ldflags=-s github.com/sluice/sluice/" + probe},
		"not a Go program":    {[]string{"-output", "out", "-D", "sluice.binary=in"}, 1, "the binary to ship"},
	} {
		t.Run(name, func(t *testing.T) {
			o := p.With("API_KEY="+secret).Try(t, append([]string{"submit", "obey", "-input", "in"}, c.args...)...)
			assert.Equal(t, c.code, o.Code)
			assert.Contains(t, o.Stderr, c.want)
			assert.Len(t, names(t, h, p.Dir), 2)
		})
	}
}

// echo stands for the job of the same name in the binary that is shipped.
type echo struct {
	Text string `inject:""`
}

func (echo) Map(line string, emit mapreduce.Emit[string, mapreduce.None]) error {
	emit(line, mapreduce.None{})
	return nil
}

func TestEngineRunsSeveralJobsAtOnce(t *testing.T) {
	h := hadooptest.Local(t)
	engine := hadoop.Engine{Binary: Build(t, h, probe).Path, Stderr: t.Output()}
	h.Setenv(t)
	job := mapreduce.MapOnly("obey", echo{}).Param("text", "", "")
	dir := Write(t, h, t.TempDir(), map[string]string{"in": "text\n"})
	var wg sync.WaitGroup
	for _, text := range []string{"a", "b"} {
		wg.Go(func() {
			var last mapreduce.Progress
			result, err := engine.Run(t.Context(), job, mapreduce.Options{
				Input: []string{dir + "/in"}, Output: dir + "/" + text, Params: map[string]string{"text": text},
				Progress: func(p mapreduce.Progress) { last = p },
			})
			assert.NoError(t, err)
			assert.Contains(t, result.ID, "job_local")
			assert.Equal(t, mapreduce.Progress{Map: 1, Reduce: 1, ID: result.ID}, last)
		})
	}
	wg.Wait()
	same(t, map[string]string{"in": "text\n", "a/_SUCCESS": "", "a/part-00000": "=\"a\"\n", "b/_SUCCESS": "", "b/part-00000": "=\"b\"\n"}, Read(t, h, dir))
}
