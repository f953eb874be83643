package main

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
)

const asMain = "DEVCLUSTER_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asMain) != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestRunsCommandBesideCluster(t *testing.T) {
	hadooptest.Local(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "sh", "-c",
		`echo stored | hadoop fs -put - /a && hadoop fs -cat webhdfs://localhost:9870/a && yarn node -list && exit 3`)
	cmd.Env = append(os.Environ(), asMain+"=1", "HADOOP_OPTS="+devhadoop.QuickJVM)
	out, err := cmd.CombinedOutput()
	if os.Getenv("CI") != "true" && bytes.Contains(out, []byte(devhadoop.ErrUnavailable.Error())) {
		t.Skipf("%s", out)
	}
	assert.Equal(t, 3, devhadoop.ExitCode(err), "%s", out)
	assert.Contains(t, string(out), "stored\n")
	assert.Contains(t, string(out), "Total Nodes:1")
}
