package hadooptest

import (
	"cmp"
	"context"
	"testing"

	"github.com/sluice/sluice/internal/testing/devhadoop"
)

// FetchOlder installs the older releases. A TestMain calls it before Main, which
// leaves no network. Older reports what went wrong.
func FetchOlder() {
	for _, version := range devhadoop.OlderVersions {
		_, fetchErrors[version] = devhadoop.InstallOlder(context.Background(), version)
	}
}

var fetchErrors = map[string]error{}

// Older starts HDFS and YARN of an older release, for this test alone. They take
// the default ports, so no other cluster may be running.
func Older(t testing.TB, version string) *Hadoop {
	t.Helper()
	in := need(t, func() (*devhadoop.Installation, error) {
		if err := cmp.Or(errIsolation, fetchErrors[version]); err != nil {
			return nil, err
		}
		return devhadoop.InstallOlder(t.Context(), version)
	})
	c, err := in.NewCluster(nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Stop() })
	if err := c.StartHDFS(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := c.StartYARN(t.Context()); err != nil {
		t.Fatal(err)
	}
	h := newHadoop(t, in, c.ConfDir, c.Env())
	h.cluster, h.LogDir, h.NameNode, h.WebHDFS, h.ResourceManager = c, c.LogDir, c.NameNode, c.WebHDFS, c.ResourceManager
	return h
}
