package hdfs_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/streaming/hdfs"
)

const realmConf = `[libdefaults]
default_realm = SLUICE.TEST
dns_lookup_kdc = false
udp_preference_limit = 1
[realms]
SLUICE.TEST = {
  kdc = 127.0.0.1:18088
  kdc_listen = 127.0.0.1:18088
  kdc_tcp_listen = 127.0.0.1:18088
  database_name = %[1]s/db
  key_stash_file = %[1]s/stash
}
`

// startKDC runs MIT's KDC, gets a ticket for "worker", and returns the daemons' keytab.
func startKDC(t *testing.T) (keytab string) {
	t.Helper()
	if _, err := exec.LookPath("kadmin.local"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs MIT Kerberos: ", err)
	}
	dir := t.TempDir()
	conf, keytab := filepath.Join(dir, "krb5.conf"), filepath.Join(dir, "keytab")
	require.NoError(t, os.WriteFile(conf, fmt.Appendf(nil, realmConf, dir), 0o644))
	t.Setenv("KRB5_CONFIG", conf)
	t.Setenv("KRB5_KDC_PROFILE", conf)
	t.Setenv("KRB5CCNAME", "FILE:"+filepath.Join(dir, "cache"))
	t.Setenv("JAVA_TOOL_OPTIONS", "-Djava.security.krb5.conf="+conf)
	run(t, exec.Command("kdb5_util", "create", "-s", "-P", "test"))
	for _, principal := range []string{"hdfs/localhost", "HTTP/localhost", "worker"} {
		run(t, exec.Command("kadmin.local", "addprinc", "-randkey", principal))
		run(t, exec.Command("kadmin.local", "ktadd", "-k", keytab, principal))
	}
	kdc := exec.CommandContext(t.Context(), "krb5kdc", "-n")
	require.NoError(t, kdc.Start())
	t.Cleanup(func() { _ = kdc.Wait() })
	require.Eventually(t, func() bool { return exec.Command("kinit", "-k", "-t", keytab, "worker").Run() == nil }, patient, poll)
	return keytab
}

func TestKerberos(t *testing.T) {
	hadooptest.HDFS(t) // skips where the KDC would have no namespace to run in
	keytab := startKDC(t)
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
