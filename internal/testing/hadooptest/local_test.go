package hadooptest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/hadooptest"
)

// stdout runs cmd, which must succeed.
func stdout(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	return string(out)
}

func TestLocalRunsWordCount(t *testing.T) {
	h := hadooptest.Local(t)
	cmd := h.Command(t, "jar", h.ExamplesJar, "wordcount", "in", "out")
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "in"), []byte("b a b\n"), 0o644))
	assert.Empty(t, stdout(t, cmd))
	got, err := os.ReadFile(filepath.Join(cmd.Dir, "out", "part-r-00000"))
	require.NoError(t, err)
	assert.Equal(t, "a\t1\nb\t2\n", string(got))
}

func TestScriptsHonourClientOptions(t *testing.T) {
	cmd := hadooptest.Local(t).Tool(t, "hdfs", "getconf", "-confKey", "hadoop.tmp.dir")
	cmd.Env = append(cmd.Env, "HADOOP_CLIENT_OPTS=-Djava.io.tmpdir=/x -Duser.name=y")
	assert.Equal(t, "/x/hadoop-y\n", stdout(t, cmd))
}

func TestAvroClasspath(t *testing.T) {
	classpath := hadooptest.AvroClasspath(t)
	for _, jar := range []string{"avro-1.12.", "snappy-java-", "zstd-jni-"} {
		assert.Contains(t, classpath, jar)
	}
}
