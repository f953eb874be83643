package clustertest

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
)

func tool(t *testing.T, h *hadooptest.Hadoop, script string, args ...string) string {
	t.Helper()
	cmd := h.Tool(t, script, args...)
	if script == "java" { // for the tools that the scripts lack
		classpath := strings.TrimSpace(tool(t, h, "hadoop", "classpath"))
		cmd = exec.CommandContext(t.Context(), "java", append([]string{"-cp", classpath}, args...)...)
		cmd.Env = append(os.Environ(), h.Env()...)
	}
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func fetchJSON(t *testing.T, url string, into any) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	require.Equal(t, http.StatusOK, response.StatusCode)
	require.NoError(t, json.NewDecoder(response.Body).Decode(into))
}

func TestAnOutputOnHDFSKeepsItsProtection(t *testing.T) {
	t.Parallel()
	keys := "jceks://file" + t.TempDir() + "/keys.jceks"
	tool(t, hadooptest.Local(t), "java", "org.apache.hadoop.crypto.key.KeyShell", "create", "secret", "-provider", keys)
	h := hadooptest.OwnHDFS(t, devhadoop.Site{
		"hadoop.security.key.provider.path": keys,
		"fs.defaultFS":                      "hdfs://127.0.0.1:18120",
		"dfs.namenode.http-address":         "127.0.0.1:18121",
		"dfs.datanode.address":              "127.0.0.1:18122",
		"dfs.datanode.http.address":         "127.0.0.1:18123",
		"dfs.datanode.ipc.address":          "127.0.0.1:18124",
	})
	p, dir := Build(t, h, probe), "hdfs://127.0.0.1:18120/data"
	in := Write(t, h, t.TempDir(), map[string]string{"in": "a 2\n"})
	old := map[string]string{"_SUCCESS": "", "dt=a/part-00000": "1\ta\n", "dt=a/part-00001": ""}
	outputs := []string{dir + "/private", dir + "/acl", dir + "/quota"}
	for _, out := range outputs {
		Write(t, h, out, old)
	}
	require.NoError(t, Storage(t, h).MkdirAll(t.Context(), dir+"/zone"))
	tool(t, h, "java", "org.apache.hadoop.hdfs.tools.CryptoAdmin", "-fs", "hdfs://127.0.0.1:18120", "-createZone", "-keyName", "secret", "-path", "/data/zone")
	require.NoError(t, Storage(t, h).RemoveAll(t.Context(), dir+"/zone/.Trash")) // an output must start empty
	tool(t, h, "hdfs", "dfs", "-chmod", "1700", outputs[0], outputs[2]+"/dt=a")
	tool(t, h, "hdfs", "dfs", "-chown", "etl:finance", outputs[0])
	tool(t, h, "hdfs", "dfs", "-setfacl", "-R", "-m", "user:audit:rwx,mask::r-x,other::---,default:user:audit:r-x", outputs[1])
	tool(t, h, "hdfs", "dfsadmin", "-setQuota", "1000", outputs[2])
	me, err := user.Current()
	require.NoError(t, err)
	describe := func() (all []any) {
		for _, path := range []string{"private", "acl", "acl/dt=a", "quota/dt=a"} {
			var acl map[string]any
			fetchJSON(t, "http://"+h.WebHDFS+"/webhdfs/v1/data/"+path+"?op=GETACLSTATUS&user.name="+me.Username, &acl)
			all = append(all, acl)
		}
		var summary struct{ ContentSummary struct{ Quota int } }
		fetchJSON(t, "http://"+h.WebHDFS+"/webhdfs/v1/data/quota?op=GETCONTENTSUMMARY&user.name="+me.Username, &summary)
		return append(all, summary)
	}
	syncs := func() int {
		var metrics struct{ Beans []struct{ FsyncCount int } }
		fetchJSON(t, "http://127.0.0.1:18123/jmx?qry=Hadoop:service=DataNode,name=DataNodeActivity*", &metrics)
		require.Len(t, metrics.Beans, 1)
		return metrics.Beans[0].FsyncCount
	}

	before := describe()
	for _, flag := range []string{"-overwrite", "-replace-folders"} {
		for _, out := range outputs {
			p.Must(t, "run", "days", "-input", in, "-output", out, flag)
			assert.Equal(t, map[string]string{"_SUCCESS": "", "dt=a/part-00000": "2\ta\n"}, Read(t, h, out))
		}
		o := p.Try(t, "run", "days", "-input", in, "-output", dir+"/zone", flag)
		assert.Contains(t, o.Stderr, "/data/zone is the root of an encryption zone")
	}
	assert.Equal(t, before, describe())
	assert.Equal(t, []string{"acl", "private", "quota", "zone"}, names(t, h, dir))
	assert.Positive(t, syncs(), "the DataNode has synced what was written")
}
