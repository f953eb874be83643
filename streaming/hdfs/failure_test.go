package hdfs_test

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/streaming/hdfs"
)

func TestNoNameNodeAnswers(t *testing.T) {
	down, mute := dead(t), silent(t, "127.0.0.1:0").Addr().String()
	for _, tc := range []struct{ name, authority, address, text string }{
		{"down", down, down, "refused"},
		{"silent", mute, mute, "no answer in"},
		{"all of a name service", "ha", " or ", "cannot use the NameNode"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			s := newStorage(t, hdfs.Options{Timeout: 500 * time.Millisecond}, highAvailability(dead(t), dead(t)))
			_, err := s.Stat(t.Context(), "hdfs://"+tc.authority+"/a")
			assert.ErrorContains(t, err, tc.text)
			assert.ErrorContains(t, err, tc.address)
			assert.NotErrorIs(t, err, fs.ErrNotExist)
		})
	}
}

func TestWaitIsInterrupted(t *testing.T) {
	for _, want := range []error{context.Canceled, fs.ErrClosed} {
		l := silent(t, "127.0.0.1:0")
		s := newStorage(t, hdfs.Options{Timeout: time.Hour}, nil)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		failed := make(chan error)
		go func() { failed <- s.MkdirAll(ctx, "hdfs://"+l.Addr().String()+"/a") }()
		conn, err := l.Accept()
		require.NoError(t, err)
		if want == fs.ErrClosed {
			require.NoError(t, s.Close())
		} else {
			cancel()
		}
		assert.ErrorIs(t, <-failed, want)
		require.NoError(t, conn.Close())
	}
}

func TestFailover(t *testing.T) {
	_, dir := onHDFS(t, nil)
	live := hadooptest.HDFS(t).NameNode
	dir = strings.Replace(dir, live, "ha", 1)
	for name, first := range map[string]string{"dead": dead(t), "frozen": silent(t, "127.0.0.1:0").Addr().String()} {
		s := newStorage(t, hdfs.Options{Timeout: 12 * time.Second}, highAvailability(first, live))
		put(t, s, dir+"/"+name, []byte(name))
		assert.Equal(t, name, string(get(t, s, dir+"/"+name, 0)))
	}
}

func TestFailoverWhileConnected(t *testing.T) {
	direct, dir := onHDFS(t, nil)
	put(t, direct, dir+"/a", []byte("x"))
	live := hadooptest.HDFS(t).NameNode
	first := silent(t, "127.0.0.1:0")
	s := newStorage(t, hdfs.Options{Timeout: patient}, highAvailability(first.Addr().String(), live))
	name := strings.Replace(dir, live, "ha", 1) + "/a"

	// The first address leads to the real NameNode until its connection is cut.
	upstream, err := net.Dial("tcp", live)
	require.NoError(t, err)
	go func() {
		if conn, err := first.Accept(); err == nil {
			go func() { _, _ = io.Copy(upstream, conn) }()
			_, _ = io.Copy(conn, upstream)
			_ = conn.Close()
		}
	}()
	assert.Equal(t, "x", string(get(t, s, name, 0)))
	require.NoError(t, first.Close())
	require.NoError(t, upstream.Close())
	assert.Equal(t, "x", string(get(t, s, name, 0)))
}

// impatient returns a connected Storage with a short timeout.
func impatient(t *testing.T, dir string) *hdfs.Storage {
	t.Helper()
	s := newStorage(t, hdfs.Options{Timeout: 3 * time.Second}, nil)
	require.Eventually(t, func() bool { return s.MkdirAll(t.Context(), dir) == nil }, patient, poll)
	return s
}

func TestFrozenNameNode(t *testing.T) {
	_, dir := onHDFS(t, nil)
	h, s := hadooptest.HDFS(t), impatient(t, dir)
	w, err := s.Create(t.Context(), dir+"/a")
	require.NoError(t, err)

	thaw := h.FreezeNameNode(t)
	_, err = s.Stat(t.Context(), dir)
	assert.ErrorContains(t, err, "cannot use the NameNode at "+h.NameNode)
	assert.ErrorContains(t, err, "no answer in 3s")
	assert.ErrorContains(t, w.Close(), "no answer in 3s")

	thaw()
	assert.Eventually(t, func() bool {
		_, err := s.Stat(t.Context(), dir)
		return err == nil
	}, patient, poll, "the same Storage recovers")
}

func TestFrozenDataNode(t *testing.T) {
	steady, dir := onHDFS(t, nil)
	put(t, steady, dir+"/a", noise(100))
	s := impatient(t, dir)
	hadooptest.HDFS(t).FreezeDataNode(t)

	r, err := s.Open(t.Context(), dir+"/a", 0)
	require.NoError(t, err)
	_, err = io.ReadAll(r)
	assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
	assert.ErrorContains(t, err, "DataNode")
	require.NoError(t, r.Close())

	ctx, cancel := context.WithCancel(t.Context())
	r, err = steady.Open(ctx, dir+"/a", 0)
	require.NoError(t, err)
	time.AfterFunc(poll, cancel)
	_, err = io.ReadAll(r)
	assert.ErrorIs(t, err, context.Canceled)
	require.NoError(t, r.Close())

	w, err := s.Create(t.Context(), dir+"/b")
	require.NoError(t, err)
	_, err = w.Write(noise(blockSize))
	assert.ErrorContains(t, err, "no answer in 3s")
	assert.ErrorContains(t, w.Close(), "no answer in 3s")
}

func TestCancelledWriteLeavesNoFile(t *testing.T) {
	s, dir := onHDFS(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	w, err := s.Create(ctx, dir+"/a")
	require.NoError(t, err)
	_, err = w.Write(noise(blockSize + 5))
	require.NoError(t, err)
	cancel()
	assert.ErrorIs(t, w.Close(), context.Canceled)
	assert.Eventually(t, func() bool {
		infos, err := s.List(t.Context(), dir)
		return err == nil && len(infos) == 0
	}, patient, poll)
}

func TestFileReplacedWhileOpen(t *testing.T) {
	s, dir := onHDFS(t, nil)
	name := dir + "/a"
	w, err := s.Create(t.Context(), name)
	require.NoError(t, err)
	require.NoError(t, s.RemoveAll(t.Context(), name))
	put(t, s, name, noise(10))
	_, err = w.Write([]byte("stale"))
	require.NoError(t, err)
	require.Error(t, w.Close())
	assert.True(t, bytes.Equal(noise(10), get(t, s, name, 0)), "the failed writer leaves its successor alone")
}
