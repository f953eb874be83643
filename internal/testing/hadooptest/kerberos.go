package hadooptest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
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

// KDC runs MIT's KDC for the realm SLUICE.TEST, sets the test's environment for it,
// and gets a ticket for "worker". It returns the keytab of hdfs/localhost and HTTP/localhost.
func KDC(t *testing.T) (keytab string) {
	t.Helper()
	need(t, isolated)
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
	run := func(name string, args ...string) {
		out, err := exec.Command(name, args...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	run("kdb5_util", "create", "-s", "-P", "test")
	for _, principal := range []string{"hdfs/localhost", "HTTP/localhost", "worker"} {
		run("kadmin.local", "addprinc", "-randkey", principal)
		run("kadmin.local", "ktadd", "-k", keytab, principal)
	}
	kdc := exec.CommandContext(t.Context(), "krb5kdc", "-n")
	require.NoError(t, kdc.Start())
	t.Cleanup(func() { _ = kdc.Wait() })
	require.Eventually(t, func() bool { return exec.Command("kinit", "-k", "-t", keytab, "worker").Run() == nil }, 2*time.Minute, 20*time.Millisecond)
	return keytab
}
