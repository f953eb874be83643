package hdfs_test

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/streaming/hdfs"
)

func TestKerberos(t *testing.T) {
	keytab := hadooptest.KDC(t)
	h := hadooptest.OwnHDFS(t, devhadoop.Site{
		"fs.defaultFS":                               "hdfs://localhost:18020",
		"dfs.namenode.http-address":                  "localhost:19870",
		"dfs.datanode.address":                       "localhost:19866",
		"dfs.datanode.ipc.address":                   "localhost:19867",
		"dfs.datanode.http.address":                  "localhost:19864",
		"hadoop.security.authentication":             "kerberos",
		"hadoop.user.group.static.mapping.overrides": "worker=supergroup",
		"dfs.block.access.token.enable":              "true",
		"dfs.data.transfer.protection":               "privacy",
		"dfs.datanode.socket.write.timeout":          "2000",
		"ignore.secure.ports.for.testing":            "true",
		"dfs.namenode.kerberos.principal":            "hdfs/_HOST@SLUICE.TEST",
		"dfs.datanode.kerberos.principal":            "hdfs/_HOST@SLUICE.TEST",
		"dfs.web.authentication.kerberos.principal":  "HTTP/_HOST@SLUICE.TEST",
		"dfs.namenode.keytab.file":                   keytab,
		"dfs.datanode.keytab.file":                   keytab,
		"dfs.web.authentication.kerberos.keytab":     keytab,
	})
	opts := hdfs.Options{ConfDir: h.ConfDir, Timeout: patient}
	roundTrip := func(t *testing.T) {
		s, name, data := newStorage(t, opts, nil), "hdfs:///"+t.Name(), noise(300_000)
		put(t, s, name+".new", data)
		require.NoError(t, s.Rename(t.Context(), name+".new", name))
		assert.True(t, bytes.Equal(data[7:], get(t, s, name, 7)))
		info, err := s.Stat(t.Context(), name)
		require.NoError(t, err)
		assert.Equal(t, "worker", info.(interface{ Owner() string }).Owner())
	}
	t.Run("ticket", roundTrip)

	t.Run("a reader outlasts the DataNode's patience", func(t *testing.T) {
		s, data := newStorage(t, opts, nil), noise(16<<20) // more than sockets buffer
		put(t, s, "hdfs:///slow", data)
		r, err := s.Open(t.Context(), "hdfs:///slow", 0)
		require.NoError(t, err)
		_, err = io.CopyN(io.Discard, r, 10)
		require.NoError(t, err)
		log := filepath.Join(h.LogDir, "datanode.log")
		require.Eventually(t, func() bool {
			text, _ := os.ReadFile(log)
			return bytes.Contains(text, []byte("SocketTimeoutException"))
		}, patient, poll)
		rest, err := io.ReadAll(r)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(data[10:], rest))
		require.NoError(t, r.Close())
	})

	t.Run("token", func(t *testing.T) {
		tokens := filepath.Join(t.TempDir(), "tokens")
		run(t, h.Tool(t, "hdfs", "fetchdt", tokens))
		t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "none"))
		t.Setenv("HADOOP_TOKEN_FILE_LOCATION", tokens)
		roundTrip(t)
	})

	for cache, want := range map[string]string{filepath.Join(t.TempDir(), "none"): "run kinit", "KEYRING:x": "only a FILE: cache"} {
		t.Run(want, func(t *testing.T) {
			t.Setenv("KRB5CCNAME", cache)
			_, err := newStorage(t, opts, nil).Stat(t.Context(), "hdfs:///")
			assert.ErrorContains(t, err, want)
			assert.NotErrorIs(t, err, fs.ErrNotExist)
		})
	}

	t.Run("not configured", func(t *testing.T) {
		_, err := newStorage(t, hdfs.Options{Timeout: patient}, nil).Stat(t.Context(), "hdfs://"+h.NameNode)
		assert.ErrorContains(t, err, "HADOOP_CONF_DIR")
	})
}
