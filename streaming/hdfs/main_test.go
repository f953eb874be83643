package hdfs_test

import (
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/streaming/hdfs"
)

const (
	blockSize = 1 << 20
	// patient is for tests in which nothing should time out, on a busy machine.
	patient = 2 * time.Minute
	poll    = 20 * time.Millisecond
)

func TestMain(m *testing.M) { hadooptest.Main(m) }

// newStorage returns a Storage that is configured by site alone.
func newStorage(t *testing.T, opts hdfs.Options, site devhadoop.Site) *hdfs.Storage {
	t.Helper()
	if opts.ConfDir == "" {
		opts.ConfDir = t.TempDir()
		require.NoError(t, site.Write(filepath.Join(opts.ConfDir, "core-site.xml")))
	}
	s := hdfs.New(opts)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// onHDFS returns a Storage for the shared HDFS, and a folder name of the test's own.
func onHDFS(t *testing.T, extra devhadoop.Site) (*hdfs.Storage, string) {
	t.Helper()
	h := hadooptest.HDFS(t)
	site := devhadoop.Site{"fs.defaultFS": "hdfs://" + h.NameNode, "dfs.blocksize": "1m"}
	maps.Copy(site, extra)
	return newStorage(t, hdfs.Options{Timeout: patient}, site), "hdfs://" + h.NameNode + "/" + filepath.Base(filepath.Dir(t.TempDir()))
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func put(t *testing.T, s *hdfs.Storage, name string, data []byte) {
	t.Helper()
	w, err := s.Create(t.Context(), name)
	require.NoError(t, err)
	_, err = w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
}

func get(t *testing.T, s *hdfs.Storage, name string, offset int) []byte {
	t.Helper()
	r, err := s.Open(t.Context(), name, int64(offset))
	require.NoError(t, err)
	data, err := io.ReadAll(r)
	require.NoError(t, err)
	require.NoError(t, r.Close())
	return data
}

func run(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", cmd, out)
	return out
}

// silent listens at address and never answers, as a frozen process does.
func silent(t *testing.T, address string) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// dead returns an address at which something has stopped listening.
func dead(t *testing.T) string {
	t.Helper()
	l := silent(t, "127.0.0.1:0")
	require.NoError(t, l.Close())
	return l.Addr().String()
}

// highAvailability describes the name service "ha".
func highAvailability(first, second string) devhadoop.Site {
	return devhadoop.Site{
		"dfs.nameservices":              "ha",
		"dfs.ha.namenodes.ha":           "a,b",
		"dfs.namenode.rpc-address.ha.a": first,
		"dfs.namenode.rpc-address.ha.b": second,
	}
}
