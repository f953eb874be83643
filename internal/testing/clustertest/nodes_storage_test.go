package clustertest

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/streaming/hdfs"
)

// hdfsWith opens h's HDFS under settings, each name=value.
func hdfsWith(t *testing.T, h *hadooptest.Hadoop, settings ...string) *hdfs.Storage {
	return hdfsWithin(t, h, 2*time.Minute, settings...)
}

func hdfsWithin(t *testing.T, h *hadooptest.Hadoop, timeout time.Duration, settings ...string) *hdfs.Storage {
	opts := hdfs.Options{ConfDir: h.ConfDir, Timeout: timeout, Settings: map[string]string{}}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		opts.Settings[name] = value
	}
	s := hdfs.New(opts)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func mustRun(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// startWriting leaves n files part of the way through their first block of 1 MiB.
// finish takes them into their third, or closes them as they are, and reads them back.
func startWriting(t *testing.T, s *hdfs.Storage, dir string, n int) (finish func()) {
	const started = 600_000
	data, files := randomBytes(2_500_000), make([]io.WriteCloser, n)
	for i := range files {
		var err error
		files[i], err = s.Create(t.Context(), fmt.Sprint(dir, "/", i))
		require.NoError(t, err)
		_, err = files[i].Write(data[:started])
		require.NoError(t, err)
	}
	return func() {
		for i, file := range files {
			want := data[:[]int{len(data), started}[i%2]]
			_, err := file.Write(want[started:])
			require.NoError(t, err)
			require.NoError(t, file.Close())
			got, err := storage.ReadFile(t.Context(), s, fmt.Sprint(dir, "/", i))
			require.NoError(t, err)
			require.True(t, bytes.Equal(want, got), "file %d", i)
		}
	}
}

// testStorageFaults leaves the cluster healthy.
func testStorageFaults(t *testing.T, h *hadooptest.Hadoop) {
	t.Run("a change whose answer is lost happens once", func(t *testing.T) {
		address, lost := forgetfulProxy(t, "master:8020", "create", "append", "rename2", "complete", "addBlock")
		s, dir := hdfsWith(t, h, "dfs.blocksize=1m"), strings.Replace(Folder(h), h.NameNode, address, 1)
		require.NoError(t, s.MkdirAll(t.Context(), dir))
		startWriting(t, s, dir, 1)()
		require.NoError(t, s.Rename(t.Context(), dir+"/0", dir+"/1"))
		assert.Equal(t, []string{"1"}, names(t, h, dir))
		assert.EqualValues(t, 5, lost.Load())
	})

	t.Run("a proxy user owns its files", func(t *testing.T) {
		dir := Folder(h)
		require.NoError(t, hdfsWith(t, h, "fs.permissions.umask-mode=000").MkdirAll(t.Context(), dir))
		t.Setenv("HADOOP_USER_NAME", "agent")
		t.Setenv("HADOOP_PROXY_USER", "guest")
		info, err := Storage(t, h).Stat(t.Context(), Write(t, h, dir, map[string]string{"a": "a"})+"/a")
		require.NoError(t, err)
		assert.Equal(t, "guest", info.(interface{ Owner() string }).Owner())
		t.Setenv("HADOOP_USER_NAME", "stranger")
		_, err = Storage(t, h).Stat(t.Context(), dir)
		assert.ErrorContains(t, err, "not allowed to impersonate guest")
	})

	t.Run("a DataNode freezes", func(t *testing.T) {
		finish := startWriting(t, hdfsWithin(t, h, 9*time.Second, "dfs.blocksize=1m", "dfs.replication=3"), Folder(h), 1)
		h.Freeze(t, "node2/datanode")
		finish()
	})

	var restartDataNode func() error
	killDataNode := sync.OnceFunc(func() { restartDataNode = h.Kill(t, "node3/datanode") })
	t.Run("a DataNode is killed", func(t *testing.T) {
		// With this many of each, some use the node that dies.
		s, dir, data := hdfsWith(t, h), Folder(h), randomBytes(16<<20) // more than sockets buffer
		_, err := storage.WriteFile(t.Context(), hdfsWith(t, h, "dfs.replication=3"), dir+"/big", bytes.NewReader(data))
		require.NoError(t, err)
		readers := make([]io.ReadCloser, 12)
		for i := range readers {
			readers[i], err = s.Open(t.Context(), dir+"/big", 0)
			require.NoError(t, err)
			_, err = io.CopyN(io.Discard, readers[i], 10)
			require.NoError(t, err)
		}
		var finishes []func()
		for copies, n := range map[string]int{"1": 12, "2": 6, "3": 6} {
			finishes = append(finishes, startWriting(t, hdfsWith(t, h, "dfs.blocksize=1m", "dfs.replication="+copies), dir+"/"+copies, n))
		}
		killDataNode()
		for _, finish := range finishes {
			finish()
		}
		for _, r := range readers {
			rest, err := io.ReadAll(r)
			require.NoError(t, err)
			require.True(t, bytes.Equal(data[10:], rest))
			require.NoError(t, r.Close())
		}
		p, in := Build(t, h, "examples/wordcount"), Write(t, h, Folder(h), map[string]string{"in": "a b a"})
		for i := range 10 {
			out := fmt.Sprint(dir, "/out", i)
			p.Must(t, "run", "-input", in, "-output", out)
			assert.Equal(t, "a\t2\nb\t1\n", Read(t, h, out)["part-00000"])
		}
		require.NoError(t, s.RemoveAll(t.Context(), dir))
	})

	// waitsOut requires a write to be refused with the exception until end is called, and then to succeed.
	waitsOut := func(t *testing.T, exception string, end func()) {
		dir, s, done := Folder(h), hdfsWith(t, h), make(chan error, 1)
		go func() {
			_, err := storage.WriteFile(t.Context(), s, dir+"/a", strings.NewReader("a"))
			done <- err
		}()
		assert.EventuallyWithT(t, func(c *assert.CollectT) {
			err := hdfsWithin(t, h, 600*time.Millisecond).MkdirAll(t.Context(), dir)
			assert.ErrorContains(c, err, "safe mode")
			assert.ErrorContains(c, err, "("+exception+")")
		}, time.Minute, 100*time.Millisecond)
		assert.Empty(t, done)
		end()
		require.NoError(t, <-done)
		assert.Equal(t, map[string]string{"a": "a"}, Read(t, h, dir))
	}
	t.Run("safe mode by hand", func(t *testing.T) {
		safeMode := func(verb string) {
			mustRun(t, h.Tool(t, "hdfs", "dfsadmin", "-fs", "hdfs://master:8020", "-safemode", verb))
		}
		safeMode("enter")
		waitsOut(t, "SafeModeException", func() { safeMode("leave") })
	})
	t.Run("safe mode after a restart", func(t *testing.T) {
		killDataNode() // the NameNode waits for all three
		require.NoError(t, h.Kill(t, "namenode")())
		require.Eventually(t, func() bool {
			return h.Java(t, "hdfs.tools.DFSHAAdmin", "-transitionToActive", "master").Run() == nil
		}, 4*time.Minute, time.Second)
		waitsOut(t, "RetriableException", func() { require.NoError(t, restartDataNode()) })
	})
}

// forgetfulProxy passes calls to a NameNode, and hangs up in place of the first
// answer to each of methods. lost counts those.
func forgetfulProxy(t *testing.T, target string, methods ...string) (address string, lost *atomic.Int64) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	var seen sync.Map
	lost = new(atomic.Int64)
	pass := func(to, from net.Conn, keep func([]byte) bool) {
		defer func() { _, _ = to.Close(), from.Close() }()
		for buf := make([]byte, 64<<10); ; {
			n, err := from.Read(buf)
			if err != nil || !keep(buf[:n]) {
				return
			}
			_, _ = to.Write(buf[:n])
		}
	}
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			server, err := net.Dial("tcp", target)
			if err != nil {
				return
			}
			var lose atomic.Bool
			go pass(client, server, func([]byte) bool { return !lose.Load() })
			go pass(server, client, func(call []byte) bool {
				for _, method := range methods {
					if bytes.Contains(call, fmt.Appendf(nil, "%c%s", len(method), method)) {
						if _, again := seen.LoadOrStore(method, true); !again {
							lose.Store(true)
							lost.Add(1)
						}
					}
				}
				return true
			})
		}
	}()
	return l.Addr().String(), lost
}
