package clustertest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

func TestHeavyYARNWithKerberos(t *testing.T) {
	testjob.Heavy(t)
	keytab, keys := hadooptest.KDC(t), "jceks://file"+filepath.Join(t.TempDir(), "keys.jceks")
	mustRun(t, hadooptest.Local(t).Java(t, "crypto.key.KeyShell", "create", "key", "-provider", keys))
	settings := devhadoop.Site{
		"hadoop.security.authentication":             "kerberos",
		"hadoop.security.auth_to_local":              "RULE:[1:$1] RULE:[2:$1]",
		"hadoop.security.key.provider.path":          keys,
		"hadoop.rpc.protection":                      "privacy,integrity",
		"hadoop.user.group.static.mapping.overrides": "worker=supergroup;hdfs=supergroup;guest=supergroup",
		"hadoop.proxyuser.worker.hosts":              "*",
		"hadoop.proxyuser.worker.users":              "guest",
		"ignore.secure.ports.for.testing":            "true",
		"dfs.block.access.token.enable":              "true",
		"dfs.data.transfer.protection":               "privacy",
		"dfs.web.authentication.kerberos.principal":  "HTTP/localhost@SLUICE.TEST",
		"dfs.web.authentication.kerberos.keytab":     keytab,
		"yarn.log-aggregation-enable":                "false",
	}
	for principal, file := range map[string]string{
		"dfs.namenode.kerberos.principal": "dfs.namenode.keytab.file", "dfs.datanode.kerberos.principal": "dfs.datanode.keytab.file",
		"yarn.resourcemanager.principal": "yarn.resourcemanager.keytab", "yarn.nodemanager.principal": "yarn.nodemanager.keytab",
		"mapreduce.jobhistory.principal": "mapreduce.jobhistory.keytab",
	} {
		settings[principal], settings[file] = "hdfs/localhost@SLUICE.TEST", keytab
	}
	h := hadooptest.Nodes(t, devhadoop.Topology{Nodes: 1, Settings: settings, JVM: devhadoop.QuickJVM + " " + os.Getenv("JAVA_TOOL_OPTIONS")})
	p := Build(t, h, probe).With("API_KEY=" + secret)
	in := Write(t, h, Folder(h), map[string]string{"in": "secret\nfile\n" + prose(3000)})

	t.Run("each login under each protection", func(t *testing.T) {
		tokens := filepath.Join(t.TempDir(), "tokens")
		mustRun(t, h.Tool(t, "hdfs", "fetchdt", tokens))
		for login, env := range map[string]map[string]string{
			"ticket": {},
			"proxy":  {"HADOOP_PROXY_USER": "guest"},
			"token":  {"HADOOP_TOKEN_FILE_LOCATION": tokens, "KRB5CCNAME": tokens + ".none"},
		} {
			t.Run(login, func(t *testing.T) {
				for name, value := range env {
					t.Setenv(name, value)
				}
				for _, protection := range []string{"integrity", "privacy"} {
					s, dir := hdfsWith(t, h, "dfs.blocksize=1m", "hadoop.rpc.protection="+protection), Folder(h)
					startWriting(t, s, dir, 1)()
					info, err := s.Stat(t.Context(), dir)
					require.NoError(t, err)
					assert.Equal(t, cmp.Or(env["HADOOP_PROXY_USER"], "worker"), info.(interface{ Owner() string }).Owner())
					// Both the call and its answer are longer than one sealed message.
					long := strings.Repeat("/long", 20_000)
					text := strings.ReplaceAll(fmt.Sprint(s.Rename(t.Context(), dir+long, dir+"/short")), long, "/LONG")
					assert.Regexp(t, `source \S+/LONG is not found`, text)
				}
			})
		}
	})

	t.Run("an encryption zone is refused at once", func(t *testing.T) {
		zone := Folder(h)
		require.NoError(t, Storage(t, h).MkdirAll(t.Context(), zone))
		mustRun(t, h.Java(t, "hdfs.tools.CryptoAdmin", "-createZone", "-keyName", "key", "-path", zone))
		mustRun(t, h.Command(t, "fs", "-cp", in, zone+"/in"))
		for _, paths := range [][2]string{{in, zone + "/new/out"}, {zone + "/in", Folder(h)}} {
			o := p.Try(t, "submit", "obey", "-input", paths[0], "-output", paths[1])
			assert.Equal(t, 1, o.Code)
			assert.Contains(t, o.Stderr, "is in the encryption zone /test/")
			assert.Empty(t, o.Report.ID)
		}
	})

	// It has no reducer: under Kerberos, Hadoop's shuffle needs its native library.
	t.Run("tasks read and write with their token", func(t *testing.T) {
		h.StartYARN(t)
		agree(t, h, p, Folder(h), []string{"obey", "-input", in})
	})
}
