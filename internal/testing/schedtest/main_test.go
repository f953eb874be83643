package schedtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/clustertest"
	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/peertest"
	"github.com/sluice/sluice/internal/testing/s3test"
	"github.com/sluice/sluice/internal/testing/testjob"
)

func TestMain(m *testing.M) {
	if os.Getenv("SLUICE_HEAVY") == "1" { // the tests have no network; they report a failure
		var wg sync.WaitGroup
		wg.Go(peertest.InstallAirflow)
		for _, jars := range [][]string{oozieJars, azkabanJars, zookeeperJars} {
			_, _ = devhadoop.Jars(context.Background(), jars...)
		}
		s3test.Install()
		wg.Wait()
	}
	clustertest.Main(m)
}

type files = map[string]string

// awkward means something to each language that an export is written in.
const awkward = " a 'b' \"c\" {{ x }} {% y %} ${x} $(x) `x` <&> ]]> --> \\u0041 \\ %s # é 😀\r\n\tnext line\n"

const secret = "s3cr3t-value"

func build(t *testing.T, pkg string) clustertest.Program {
	t.Helper()
	if testing.Short() {
		t.Skip("builds a binary, which -short leaves out")
	}
	return clustertest.Build(t, nil, pkg)
}

// probe has the files in its working folder, and its secret in its environment.
func probe(t *testing.T, given files) clustertest.Program {
	t.Helper()
	p := build(t, "internal/testing/schedtest/probe").With("KEY=" + secret)
	p.Dir = testjob.Write(t, given)
	return p
}

// call runs any command with the environment and in the folder of p.
func call(t *testing.T, p clustertest.Program, program string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = p.Dir, append(os.Environ(), p.Env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func must(t *testing.T, p clustertest.Program, program string, args ...string) string {
	t.Helper()
	out, err := call(t, p, program, args...)
	require.NoError(t, err, out)
	return out
}

func result(t *testing.T, dir string) files {
	t.Helper()
	return withoutRecords(testjob.Read(t, dir, ""))
}

// withoutRecords keeps only the names of a flow's records, which differ from run to run.
func withoutRecords(all files) files {
	for name := range all {
		if strings.HasPrefix(name, "_flow/") {
			all[name] = ""
		}
	}
	return all
}

// exported is a flow that has been exported to dir, and run for the result that its tasks should give.
type exported struct {
	clustertest.Program
	dir, output string
	want        files
}

func export(t *testing.T, p clustertest.Program, scheduler, flow string, args ...string) exported {
	t.Helper()
	e := exported{Program: p, dir: t.TempDir(), output: filepath.Join(p.Dir, "out "+flow)}
	direct, to := t.TempDir(), "-to"
	p.Must(t, slices.Concat([]string{"run", flow, "-output", direct}, args)...)
	if e.want = result(t, direct); flow == "tangle" {
		to = "-export-to"
	}
	must(t, p, p.Path, slices.Concat([]string{"export", scheduler, flow, to, e.dir, "-output", "out " + flow}, args)...)
	for name, text := range testjob.Read(t, e.dir, "") {
		require.False(t, strings.Contains(text, secret), "%s holds the secret", name)
	}
	e.Dir = e.dir // relative paths must not matter
	return e
}

func (e exported) check(t *testing.T) {
	t.Helper()
	assert.Equal(t, e.want, result(t, e.output))
}

// shapes are the flows that each scheduler is given.
var shapes = map[string][]string{
	"diamond": {"-input", "in", "-text", awkward},
	"tangle":  {"-input", "in", "-to", awkward, "-partition", "dt=día"},
}

func exportShape(t *testing.T, scheduler, flow string) exported {
	t.Helper()
	e := export(t, probe(t, files{"in/dt=día/a": "x\ny\nx\n"}), scheduler, flow, shapes[flow]...)
	if flow == "diamond" {
		require.Equal(t, fmt.Sprintf("%q %d\n", awkward, len(secret)), e.want["top/text"])
	} else {
		require.Equal(t, awkward+"\n", e.want["b/dt=día/part-00000"])
	}
	return e
}

var zookeeperJars = []string{
	"org.apache.zookeeper:zookeeper:3.9.6", "org.apache.zookeeper:zookeeper-jute:3.9.6", "io.dropwizard.metrics:metrics-core:4.1.12.1",
	"org.xerial.snappy:snappy-java:1.1.10.5", "commons-io:commons-io:2.17.0", "org.slf4j:slf4j-api:2.0.13", "org.slf4j:slf4j-nop:2.0.13",
	"io.netty:netty-handler:4.1.137.Final", "io.netty:netty-common:4.1.137.Final",
}
