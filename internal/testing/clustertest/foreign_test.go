package clustertest

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

// besideHDFS has HDFS, the local job runner, and web, which gives the name by
// which only Hadoop can open a folder of HDFS.
func besideHDFS(t *testing.T, pkg string) (h *hadooptest.Hadoop, p Program, web func(string) string) {
	t.Parallel()
	h = hadooptest.HDFS(t)
	return h, Build(t, h, pkg), func(dir string) string { return strings.Replace(dir, "hdfs://"+h.NameNode, "webhdfs://"+h.WebHDFS, 1) }
}

const localRunner = "-D=mapreduce.framework.name=local"

func TestHadoopFeedsAndWritesForeignStorage(t *testing.T) {
	h, p, web := besideHDFS(t, probe)
	dir := Write(t, h, Folder(h), map[string]string{
		"in/a,b/é.gz": "file\n\ufeffno tab\n", "in/_skipped": "junk\n", "bad": "panic\n", "out/_SUCCESS": "", "out/part-00007": "old\n",
	})
	before := Read(t, h, dir)
	submit := func(args ...string) Outcome {
		return p.Try(t, append([]string{"submit", "obey", localRunner}, args...)...)
	}
	for want, args := range map[string][]string{
		"use -overwrite":       {"-input", web(dir + "/in"), "-output", web(dir + "/out")},
		"no job wrote it":      {"-input", web(dir + "/bad"), "-output", web(dir + "/in"), "-overwrite"},
		"holds, the input":     {"-input", dir + "/out/part-00007", "-output", web(dir + "/out"), "-overwrite"},
		"holds, the input web": {"-input", web(dir + "/o*/part*"), "-output", dir + "/out", "-overwrite"},
		"panic: told to":       {"-input", web(dir + "/bad"), "-output", web(dir + "/out"), "-overwrite"},
		"does not exist":       {"-input", web(dir + "/nope"), "-output", "out"},
	} {
		o := submit(args...)
		assert.Equal(t, 1, o.Code)
		assert.Contains(t, o.Stderr, want)
	}
	same(t, before, Read(t, h, dir))

	o := submit("-input", web(dir+"/in"), "-output", web(dir+"/out"), "-overwrite")
	same(t, byRun(t, h, p, "obey", "-input", dir+"/in"), resultOf(t, h, o, dir+"/out"))
	assert.NotContains(t, o.Stderr, "copying")
	assert.Equal(t, []string{"bad", "in", "out"}, names(t, h, dir))
}

// A header, a side file and compressed output all need more than Hadoop's lines.
func TestHeavyForeignStorageIsCopiedWhereLinesWillNotDo(t *testing.T) {
	testjob.Heavy(t)
	h, p, web := besideHDFS(t, "examples/movies")
	files := movieFiles()
	dir := Write(t, h, Folder(h), map[string]string{
		"movies.csv": files["movies.csv"], "in/1/r [x].csv": files["ratings.csv"], "in/2/r.csv.gz": files["ratings.csv"], "in/_tmp/r.csv": "junk",
	})
	o := p.Try(t, "submit", "years", localRunner, "-movies", web(dir+"/movies.csv"), "-input", web(dir+"/in/*/r*"), "-output", web(dir+"/out"), "-compress", "gzip")
	same(t, byRun(t, h, p, "years", "-movies", dir+"/movies.csv", "-input", dir+"/in/*/r*", "-compress", "gzip"), resultOf(t, h, o, dir+"/out"))
	assert.Equal(t, []string{"in", "movies.csv", "out"}, names(t, h, dir))

	o = Build(t, h, probe).Try(t, "submit", "days", "-input", dir+"/in", "-output", web(dir+"/days"), "-replace-folders")
	assert.Equal(t, 2, o.Code)
	assert.Contains(t, o.Stderr, "-replace-folders cannot be made all or nothing")
}

// Hadoop cannot read zstd here, and a flow cannot see whether such input has changed.
func TestAFlowOnForeignStorage(t *testing.T) {
	h, p, web := besideHDFS(t, "internal/testing/binarytest/probe")
	in, out := Write(t, h, Folder(h), map[string]string{"a.zst": "x\nx\n"}), t.TempDir()
	args := []string{"submit", "count", localRunner, "-input", web(in), "-output", out}
	p.Must(t, args...)
	assert.Equal(t, "x\t2\n", Read(t, h, out+"/top")["part-00000"])
	assert.Contains(t, p.Must(t, append(args, "-dry-run")...).Stdout, "would run: only Hadoop can see whether "+web(in)+" has changed")
}

func TestHeavyForeignStorageOnYARN(t *testing.T) {
	testjob.Heavy(t)
	hadooptest.Cluster(t)
	h, p, web := besideHDFS(t, "examples/wordcount")
	dir := Write(t, h, Folder(h), map[string]string{"in/é": prose(3000)})
	o := p.Try(t, "submit", "-input", web(dir+"/in"), "-output", web(dir+"/new/out"), "-reducers", "2")
	same(t, byRun(t, h, p, "-input", dir+"/in", "-reducers", "2"), resultOf(t, h, o, dir+"/new/out"))
	require.NotContains(t, o.Report.ID, "local")
}

func TestHeavyAKilledMoveOnForeignStorageIsFinishedByTheNextRun(t *testing.T) {
	testjob.Heavy(t)
	h, p, web := besideHDFS(t, "examples/wordcount")
	dir := Write(t, h, Folder(h), map[string]string{"in/a": "new\n", "out/_SUCCESS": "", "out/part-00007": "old\n"})
	args := []string{"submit", localRunner, "-input", dir + "/in", "-output", web(dir + "/out")}
	running, store := p.Start(t, nil, append(args, "-overwrite")...), Storage(t, h)
	require.Eventually(t, func() bool {
		_, err := store.Stat(t.Context(), dir+"/out/_SUCCESS")
		return errors.Is(err, fs.ErrNotExist)
	}, 5*time.Minute, 10*time.Millisecond)
	require.NoError(t, running.Process.Kill())
	require.Error(t, running.Wait())

	assert.Contains(t, p.Try(t, "submit", localRunner, "-input", web(dir+"/out"), "-output", t.TempDir()).Stderr, "a commit to it is unfinished")
	assert.Contains(t, p.Try(t, args...).Stderr, "use -overwrite")
	assert.Equal(t, map[string]string{"_SUCCESS": "", "part-00000": "new\t1\n"}, Read(t, h, dir+"/out"))
	assert.Equal(t, []string{"in", "out"}, names(t, h, dir))
}
