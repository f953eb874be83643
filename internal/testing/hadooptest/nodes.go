package hadooptest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/internal/testing/devhadoop"
)

// Nodes starts HDFS on several hosts, for this test alone. Only one such cluster
// can run at a time, so the test must not be parallel.
func Nodes(t testing.TB, topology devhadoop.Topology) *Hadoop {
	t.Helper()
	c, err := need(t, isolated).NewNodes(topology)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if keep := os.Getenv("SLUICE_KEEP_LOGS"); keep != "" {
			_ = os.CopyFS(filepath.Join(keep, t.Name()), os.DirFS(c.LogDir))
		}
		_ = c.Stop()
	})
	if err := c.StartHDFS(t.Context()); err != nil {
		t.Fatal(err)
	}
	return onCluster(t, c)
}

// StartYARN adds YARN to the cluster of Nodes.
func (h *Hadoop) StartYARN(t testing.TB) {
	t.Helper()
	if err := h.cluster.StartYARN(t.Context()); err != nil {
		t.Fatal(err)
	}
	h.ResourceManager = h.cluster.ResourceManager
}

// Kill ends a daemon of Nodes, such as "node2/datanode", and all that it has started.
func (h *Hadoop) Kill(t testing.TB, daemon string) (restart func() error) {
	t.Helper()
	restart, err := h.cluster.Kill(daemon)
	if err != nil {
		t.Fatal(err)
	}
	return restart
}

// Freeze is FreezeNameNode for any daemon of Nodes.
func (h *Hadoop) Freeze(t testing.TB, daemon string) (thaw func()) {
	t.Helper()
	return h.freeze(t, daemon)
}

// ActivateStandby has the standby NameNode take over from one that was killed.
func (h *Hadoop) ActivateStandby(ctx context.Context) error {
	return h.cluster.Activate(ctx, "standby")
}

// Java is Command for one of Hadoop's classes, named below org.apache.hadoop.
func (h *Hadoop) Java(t testing.TB, class string, args ...string) *exec.Cmd {
	t.Helper()
	return devhadoop.AsClass(h.Command(t), class, args...)
}
