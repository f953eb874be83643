package clustertest

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

// edited gives the variable for a copy of h's configuration, with text replaced in one file.
func edited(t *testing.T, h *hadooptest.Hadoop, file, text, by string) string {
	files := testjob.Read(t, h.ConfDir, "")
	require.Contains(t, files[file], text)
	files[file] = strings.Replace(files[file], text, by, 1)
	return "HADOOP_CONF_DIR=" + testjob.Write(t, files)
}

func withQuietLog(t *testing.T, h *hadooptest.Hadoop) string {
	return edited(t, h, "log4j.properties", "rootLogger=INFO", "rootLogger=WARN")
}

func TestHeavyASiteCannotLoseRecords(t *testing.T) {
	testjob.Heavy(t)
	property := func(name, value string) string {
		return "<property><name>" + name + "</name><value>" + value + "</value></property>"
	}
	oldNames := property("mapred.max.map.failures.percent", "60") + property("mapred.output.compress", "true")
	for name, c := range map[string]struct{ site, second, want string }{
		"old names":                      {oldNames, "b\n", ""},
		"old names and a task that dies": {oldNames, "panic\n", "panic: told to"},
		"a line delimiter":               {property("textinputformat.record.delimiter", "b"), "abc\n", ""},
		"a filter": { // the history server's, which takes only *_conf.xml
			property("mapreduce.input.pathFilter.class", "org.apache.hadoop.mapreduce.v2.jobhistory.JobHistoryUtils$1"), "b\n", "no task read " + view + "/b from byte 0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, p := onLocalRunner(t, probe)
			more := testjob.Write(t, map[string]string{"more.xml": "<configuration>" + c.site + "</configuration>"})
			p = p.With(edited(t, h, "mapred-site.xml", "<configuration>",
				`<configuration xmlns:xi="http://www.w3.org/2001/XInclude"><xi:include href="`+more+`/more.xml"/>`))
			in := testjob.Write(t, map[string]string{"a_conf.xml": "a\n", "b": c.second, "c_conf.xml": "c\n"})
			o := p.Try(t, append([]string{"submit", "obey", "-input", view + "/*", "-output", "out"}, viewOf(in)...)...)
			if c.want != "" {
				assert.Contains(t, o.Stderr, c.want)
				assert.NoDirExists(t, p.Dir+"/out")
				return
			}
			require.Zero(t, o.Code, o.Stderr)
			same(t, map[string]string{"_SUCCESS": "", "": "a\n" + c.second + "c\n"}, tablesOf(t, h, p.Dir+"/out"))
		})
	}
}

func TestHeavyAQuietLogOnTheLocalRunner(t *testing.T) {
	testjob.Heavy(t)
	h, p := onLocalRunner(t, probe)
	p = p.With(withQuietLog(t, h))
	Write(t, h, p.Dir, map[string]string{"in": "fine\n"})
	assert.Contains(t, p.Must(t, "submit", "obey", "-input", "in", "-output", "out").Report.ID, "job_local")
}

func TestHeavyAQuietLogOnYARN(t *testing.T) {
	testjob.Heavy(t)
	t.Run("a panic", func(t *testing.T) {
		h, p := onYARN(t, probe)
		Write(t, h, p.Dir, map[string]string{"in": "panic\n"})
		o := p.With(withQuietLog(t, h)).Try(t, "submit", "obey", "-input", "in", "-output", "out", "-D", uber)
		assert.Contains(t, o.Stderr, "/in: line 1: panic: told to")
		assert.Equal(t, "FAILED", applicationOf(t, h, o.Report.ID).FinalStatus)
	})
	for name, signal := range map[string]os.Signal{"an interrupt": os.Interrupt, "kill -9": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			h, p := onYARN(t, probe)
			marker := t.TempDir() + "/held"
			Write(t, h, p.Dir, map[string]string{"in": "hold " + marker})
			r := p.With(withQuietLog(t, h)).Start(t, nil, "submit", "obey", "-input", "in", "-output", "out", "-D", uber)
			attempt, _ := held(t, marker)
			job := "job_" + strings.Join(strings.Split(attempt, "_")[1:3], "_")
			require.NoError(t, r.Process.Signal(signal))
			if o := r.End(t); signal == os.Interrupt {
				assert.Contains(t, o.Stderr, job+" was killed")
			}
			assert.Eventually(t, func() bool { return applicationOf(t, h, job).FinalStatus == "KILLED" }, 2*time.Minute, 200*time.Millisecond)
		})
	}
}

// uber has a small job's tasks run in its master, which saves a JVM for each.
const uber = "mapreduce.job.ubertask.enable=true"

// Hadoop sees only the short list of assignments, and would take any job for small.
func TestHeavyALargeJobDoesNotRunInItsMaster(t *testing.T) {
	testjob.Heavy(t)
	h, p := onYARN(t, probe)
	Write(t, h, p.Dir, map[string]string{"in": "env CONTAINER_ID\n" + strings.Repeat("x", 20_000)})
	p.Must(t, "submit", "obey", "-input", "in", "-output", "out", "-D", uber, "-D", "mapreduce.job.ubertask.maxbytes=10000")
	assert.Regexp(t, `^container_\w+_00000[2-9]\n`, Read(t, h, p.Dir+"/out")["part-00000"][:99])
}

// The task reads a copy of the input from a private folder, as the job's user.
func TestHeavyASmallJobOfAProxyUserRunsInItsMaster(t *testing.T) {
	testjob.Heavy(t)
	h, p := onYARN(t, probe)
	Write(t, h, p.Dir, map[string]string{"in": "env CONTAINER_ID\nenv mapreduce_job_user_name\n"})
	dir := Write(t, h, Folder(h), map[string]string{"other": ""})
	tool(t, h, "hdfs", "dfs", "-chown", "guest", dir)
	p.With("HADOOP_PROXY_USER=guest").Must(t, "submit", "obey", "-input", "in", "-output", dir+"/out", "-D", uber, "-D", "yarn.app.mapreduce.am.staging-dir="+dir+"/jobs")
	assert.Regexp(t, `^container_\w+_000001\nguest\n$`, Read(t, h, dir+"/out")["part-00000"])
}
