package hadooptest

import (
	"context"
	"errors"
	"flag"
	"os"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/testing/devhadoop"
)

// errIsolation is why no cluster can start, or nil.
var errIsolation = errors.New("hadooptest: TestMain must call hadooptest.Main")

var (
	shared *devhadoop.Cluster

	startHDFS = sync.OnceValues(func() (*devhadoop.Cluster, error) {
		in, err := isolated()
		if err != nil {
			return nil, err
		}
		if shared, err = in.NewCluster(nil); err != nil {
			return nil, err
		}
		return shared, shared.StartHDFS(context.Background())
	})
	startYARN = sync.OnceValues(func() (*devhadoop.Cluster, error) {
		c, err := startHDFS()
		if err != nil {
			return nil, err
		}
		return c, c.StartYARN(context.Background())
	})
)

func isolated() (*devhadoop.Installation, error) {
	if errIsolation != nil {
		return nil, errIsolation
	}
	return install()
}

// Main is the TestMain of a package that calls HDFS or Cluster. Except under
// -short, it runs the tests in a network namespace that has only loopback, so
// they can download nothing. It does not return.
func Main(m interface{ Run() int }) {
	flag.Parse()
	if !testing.Short() {
		if _, errIsolation = install(); errIsolation == nil {
			_, _ = avro() // while there is a network; AvroClasspath reports a failure
			errIsolation = devhadoop.Isolate()
		}
	}
	code := m.Run()
	if shared != nil {
		_ = shared.Stop() // what it leaves goes with the namespace
	}
	os.Exit(code)
}

// HDFS returns Hadoop with a running HDFS, which all tests of the process share.
// It has one DataNode. Jobs need Cluster.
func HDFS(t testing.TB) *Hadoop {
	t.Helper()
	return onCluster(t, need(t, startHDFS))
}

// Cluster is HDFS with YARN and a history server. It has room for eight
// containers, of which at most four are application masters.
func Cluster(t testing.TB) *Hadoop {
	t.Helper()
	h := onCluster(t, need(t, startYARN))
	h.ResourceManager = h.cluster.ResourceManager
	return h
}

// OwnHDFS starts an HDFS for this test alone. Its settings must include ports
// other than the default ones.
func OwnHDFS(t testing.TB, settings devhadoop.Site) *Hadoop {
	t.Helper()
	c, err := need(t, isolated).NewCluster(settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Stop() })
	if err := c.StartHDFS(t.Context()); err != nil {
		t.Fatal(err)
	}
	return onCluster(t, c)
}

func onCluster(t testing.TB, c *devhadoop.Cluster) *Hadoop {
	t.Helper()
	h := newHadoop(t, need(t, install), c.ConfDir, c.Env())
	h.cluster, h.LogDir, h.NameNode, h.WebHDFS = c, c.LogDir, c.NameNode, c.WebHDFS
	return h
}

// FreezeNameNode stops the NameNode's process until thaw is called or the test
// ends. Every test that shares the cluster feels it, so do not run in parallel.
func (h *Hadoop) FreezeNameNode(t testing.TB) (thaw func()) {
	t.Helper()
	return h.freeze(t, "namenode")
}

// FreezeDataNode is FreezeNameNode for the DataNode.
func (h *Hadoop) FreezeDataNode(t testing.TB) (thaw func()) {
	t.Helper()
	return h.freeze(t, "datanode")
}

func (h *Hadoop) freeze(t testing.TB, daemon string) (thaw func()) {
	t.Helper()
	if h.cluster == nil {
		t.Fatal("hadooptest: the local job runner has no " + daemon)
	}
	resume, err := h.cluster.Freeze(daemon)
	if err != nil {
		t.Fatal(err)
	}
	thaw = sync.OnceFunc(func() {
		if err := resume(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(thaw)
	return thaw
}
