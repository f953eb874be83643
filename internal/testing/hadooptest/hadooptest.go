// Package hadooptest gives tests real Hadoop: the local job runner, HDFS and
// YARN. A test is skipped under -short, and where the machine lacks what is
// needed; with CI=true the second is a failure.
package hadooptest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/testing/devhadoop"
)

// Hadoop is an installation, and the cluster that it is set up for, if any.
type Hadoop struct {
	Home         string // HADOOP_HOME
	ConfDir      string // HADOOP_CONF_DIR
	LogDir       string // the daemons' logs, if any run
	StreamingJar string
	ExamplesJar  string

	// Each address is host:port, and empty unless its daemon runs.
	NameNode        string // for hdfs://
	WebHDFS         string // for webhdfs://
	ResourceManager string // for http://.../ws/v1/cluster

	env     []string
	cluster *devhadoop.Cluster
}

var (
	install = sync.OnceValues(func() (*devhadoop.Installation, error) { return devhadoop.Install(context.Background()) })
	avro    = sync.OnceValues(func() (string, error) { return devhadoop.AvroClasspath(context.Background()) })
)

// Local returns Hadoop with the local job runner and the local disk.
func Local(t testing.TB) *Hadoop {
	t.Helper()
	in := need(t, install)
	return newHadoop(t, in, filepath.Join(in.Home, "etc", "hadoop"), in.Env())
}

// AvroClasspath returns a Java class path with Apache Avro 1.12 and its snappy
// and zstandard codecs.
func AvroClasspath(t testing.TB) string {
	t.Helper()
	return need(t, avro)
}

func newHadoop(t testing.TB, in *devhadoop.Installation, confDir string, env []string) *Hadoop {
	// Not t.TempDir: Hadoop reads its name, which comes from the test's, as a URI.
	tmp, err := os.MkdirTemp("", "hadooptest")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(tmp) })
	return &Hadoop{
		Home: in.Home, ConfDir: confDir, StreamingJar: in.StreamingJar, ExamplesJar: in.ExamplesJar,
		env: append(env, "HADOOP_OPTS="+devhadoop.QuickJVM, "TMPDIR="+tmp),
	}
}

// Env lists the variables to append to os.Environ: HADOOP_HOME, HADOOP_CONF_DIR,
// JAVA_HOME, PATH, HADOOP_OPTS, and a TMPDIR that is removed with the test.
func (h *Hadoop) Env() []string { return append([]string(nil), h.env...) }

// Setenv puts Env into the test's own process, with t.Setenv.
func (h *Hadoop) Setenv(t testing.TB) {
	t.Helper()
	t.TempDir() // settles the test's folder before TMPDIR moves
	for _, v := range h.env {
		name, value, _ := strings.Cut(v, "=")
		t.Setenv(name, value)
	}
}

// Command prepares bin/hadoop with args. It runs in a new empty folder, and is
// killed when the test ends.
func (h *Hadoop) Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	return h.Tool(t, "hadoop", args...)
}

// Tool is Command for any of hadoop, hdfs, mapred and yarn.
func (h *Hadoop) Tool(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(h.Home, "bin", script), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), h.env...)
	return cmd
}

// need returns what get gives, or else ends the test.
func need[T any](t testing.TB, get func() (T, error)) T {
	t.Helper()
	if testing.Short() {
		t.Skip("-short: this test starts a JVM")
	}
	v, err := get()
	if errors.Is(err, devhadoop.ErrUnavailable) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return v
}
