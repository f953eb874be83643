package clustertest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce/format"
)

// threeNodes has Hadoop's own sizes and checks of memory, and is quicker to give up
// on a node. The NameNode still takes ten minutes to notice a dead DataNode.
func threeNodes() devhadoop.Topology {
	settings := devhadoop.Site{
		"dfs.namenode.safemode.min.datanodes":                   "3",
		"dfs.client.failover.sleep.max.millis":                  "2000",
		"dfs.client.failover.max.attempts":                      "100",
		"yarn.log-aggregation-enable":                           "false",
		"yarn.nm.liveness-monitor.expiry-interval-ms":           "12000",
		"yarn.client.nodemanager-connect.max-wait-ms":           "1000",
		"yarn.client.nodemanager-connect.retry-interval-ms":     "500",
		"yarn.nodemanager.resource.memory-mb":                   "16384",
		"yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "250",
		"mapreduce.reduce.shuffle.connect.timeout":              "4000",
		"mapreduce.job.speculative.retry-after-speculate":       "1000",
		"hadoop.proxyuser.agent.hosts":                          "*",
		"hadoop.proxyuser.agent.users":                          "*",
	}
	for _, name := range []string{
		"yarn.nodemanager.vmem-check-enabled", "yarn.nodemanager.pmem-check-enabled", "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms",
		"yarn.scheduler.minimum-allocation-mb", "yarn.scheduler.maximum-allocation-mb", "mapreduce.map.memory.mb",
		"mapreduce.reduce.memory.mb", "yarn.app.mapreduce.am.resource.mb", "yarn.app.mapreduce.am.command-opts",
	} {
		settings[name] = ""
	}
	return devhadoop.Topology{Nodes: 3, Standby: true, Settings: settings}
}

// The cases share one cluster, and the last two leave it the worse. Each can run alone.
func TestHeavyThreeNodes(t *testing.T) {
	testjob.Heavy(t)
	h := hadooptest.Nodes(t, threeNodes())
	t.Run("HDFS", func(t *testing.T) { testStorageFaults(t, h) })

	startYARN := sync.OnceFunc(func() { h.StartYARN(t) })
	killDataNode := sync.OnceFunc(func() { h.Kill(t, "node1/datanode") })
	jobs := sync.OnceValue(func() []workload { startYARN(); return workloads(t, h) })

	t.Run("words are read where they lie", func(t *testing.T) {
		startYARN()
		// Twelve tasks, since YARN gives the last one that waits to any node.
		in, text := Folder(h), strings.Repeat(prose(20_000), 200)[:96<<20]
		_, err := storage.WriteFile(t.Context(), hdfsWith(t, h, "dfs.replication=1", "dfs.blocksize=8m"), in+"/words", strings.NewReader(text))
		require.NoError(t, err)
		r := agree(t, h, Build(t, h, "examples/wordcount"), Folder(h), []string{"-input", in}, splitsOf(8<<20)).Report
		t.Logf("%d of %d bytes were read on their own node", r.OwnNodeBytes, r.HDFSBytes)
		assert.InEpsilon(t, len(text), r.HDFSBytes, 0.25)
		assert.GreaterOrEqual(t, float64(r.OwnNodeBytes), 0.8*float64(r.HDFSBytes))
		assert.Less(t, r.OwnNodeBytes, r.HDFSBytes, "a split's last line ends on another node")
		require.NoError(t, Storage(t, h).RemoveAll(t.Context(), in))
	})

	t.Run("healthy, with settings that no node has", func(t *testing.T) {
		var options []string
		for _, setting := range []string{
			"dfs.nameservices=dev,only-here", "dfs.ha.namenodes.only-here=a,b",
			"dfs.namenode.rpc-address.only-here.a=standby:8020", "dfs.namenode.rpc-address.only-here.b=master:8020",
			"dfs.client.failover.proxy.provider.only-here=org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
			"dfs.replication=3", "dfs.blocksize=3m", "fs.permissions.umask-mode=077",
		} {
			options = append(options, "-D="+setting)
		}
		for _, out := range submitAll(t, h, jobs()[1:], "only-here", 1, options, func() {}) { // words has just run
			parts, err := storage.List(t.Context(), Storage(t, h), []string{out})
			require.NoError(t, err)
			for _, name := range []string{out, parts[0].Path} {
				info, err := Storage(t, h).Stat(t.Context(), name)
				require.NoError(t, err)
				assert.Equal(t, fs.FileMode(0), info.Mode()&0o077, name)
				if status := info.Sys().(*gohdfs.FileStatus); !info.IsDir() {
					assert.Equal(t, "3 3145728", fmt.Sprint(status.GetBlockReplication(), status.GetBlocksize()), name)
				}
			}
		}
	})

	t.Run("speculation races while a DataNode is killed", func(t *testing.T) {
		g := newGate(t, true)
		submitAll(t, h, jobs(), h.NameNode, 2, g.options(), func() {
			g.await(t, "*_r_000000_0", len(jobs()))
			killDataNode()
			g.open(t)
		})
		assert.Len(t, g.arrived("*_r_000000_1"), len(jobs())+1, "clickstream is two jobs")
	})

	t.Run("with a DataNode dead, a NodeManager and the NameNode are killed", func(t *testing.T) {
		g, all := newGate(t, false), jobs()
		killDataNode()
		submitAll(t, h, all, h.NameNode, 1, g.options(), func() {
			victim := masterHost(t, h, g.await(t, "*_r_000000_0", len(all)))
			finish := startWriting(t, hdfsWith(t, h, "dfs.blocksize=1m"), Folder(h), 2)
			h.Kill(t, victim+"/nodemanager")
			h.Kill(t, "namenode")
			g.open(t)
			var failover sync.WaitGroup
			defer failover.Wait()
			failover.Go(func() { assert.NoError(t, h.ActivateStandby(t.Context())) })
			finish()
		})
		assert.NotEmpty(t, g.arrived("*_r_000000_[1-9]*"), "a reducer ran again")
	})
}

// masterHost gives a host on which a job's master runs: one of preferred, if there is one.
func masterHost(t *testing.T, h *hadooptest.Hadoop, preferred []string) (host string) {
	response, err := http.Get("http://" + h.ResourceManager + "/ws/v1/cluster/apps?states=RUNNING")
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	var page struct {
		Apps struct {
			App []struct{ AMHostHTTPAddress string }
		}
	}
	require.NoError(t, json.NewDecoder(response.Body).Decode(&page))
	for _, app := range page.Apps.App {
		if host, _, _ = strings.Cut(app.AMHostHTTPAddress, ":"); slices.Contains(preferred, host) {
			break
		}
	}
	return host
}

// workload is a job or flow on input in HDFS.
type workload struct {
	p    Program
	args []string
}

func workloads(t *testing.T, h *hadooptest.Hadoop) []workload {
	type row struct{ A, B, C, D, E, F, G, H, I int64 }
	var table bytes.Buffer
	rows, err := format.Parquet[row]().Create(&table)
	require.NoError(t, err)
	for i := range int64(4000) {
		n := i * 2654435761
		require.NoError(t, rows.Write(&row{n, n >> 1, n >> 2, n >> 3, n >> 4, n >> 5, n >> 6, n >> 7, n >> 8}))
	}
	require.NoError(t, rows.Close())
	files := movieFiles()
	files["words"], files["table.parquet"] = prose(9000), table.String()
	files["events/"+day(1)+"/hour=09/clicks.jsonl.gz"] = lines(300, func(i int, r *rand.Rand) string {
		return strings.TrimSpace(click(1, i, 1+r.IntN(4), r.IntN(900)-50))
	})
	in := Write(t, h, Folder(h), files)
	customers, err := filepath.Abs("../../../examples/clickstream/testdata/customers.parquet")
	require.NoError(t, err)
	return []workload{
		{Build(t, h, "examples/wordcount"), []string{"-input", in + "/words", splitsOf(len(files["words"]) / 2)}},
		{Build(t, h, "examples/movies"), []string{"gaps", "-input", in + "/ratings.csv"}},
		{Build(t, h, probe), []string{"columns", "-input", in + "/table.parquet"}},
		{Build(t, h, "examples/clickstream"), []string{"-input", in + "/events", "-customers", customers}},
	}
}

// submitAll submits jobs side by side on the name service, calls meanwhile, and requires the results of run.
func submitAll(t *testing.T, h *hadooptest.Hadoop, jobs []workload, service string, reducers int, options []string, meanwhile func()) (outputs []string) {
	var running []*Running
	count := []string{"-reducers", fmt.Sprint(reducers)}
	for i, job := range jobs {
		outputs = append(outputs, Folder(h))
		args := slices.Concat([]string{"submit"}, job.args, count, options, []string{"-output", outputs[i]})
		for i := range args {
			args[i] = strings.Replace(args[i], "hdfs://"+h.NameNode, "hdfs://"+service, 1)
		}
		running = append(running, job.p.Start(t, nil, args...))
	}
	meanwhile()
	for i, job := range jobs {
		o, out := running[i].End(t), t.TempDir()+"/out"
		if !assert.Zero(t, o.Code, o.Stderr) {
			continue
		}
		got := resultOf(t, h, o, outputs[i])
		args := slices.DeleteFunc(slices.Clone(job.args), func(arg string) bool { return strings.HasPrefix(arg, "-D") })
		want := resultOf(t, h, job.p.Try(t, slices.Concat([]string{"run"}, args, count, []string{"-output", out})...), out)
		for _, r := range []result{want, got} {
			maps.DeleteFunc(r.Files, func(name, _ string) bool { return strings.HasPrefix(name, "_flow/") })
		}
		require.Greater(t, len(want.Files), reducers)
		same(t, want, got)
	}
	return outputs
}

// gate holds the attempts of each job's first reducer until it is opened. Hadoop
// starts each container with bash, which runs the script that BASH_ENV names.
type gate struct{ dir string }

const gateScript = `if [[ $BASH_EXECUTION_STRING =~ YarnChild.*\ (attempt_[0-9_]*_r_000000_)([0-9]+) ]]; then
	dir=${BASH_ENV%%/*} && echo -n "$NM_HOST" >"$dir/.$$" && mv "$dir/.$$" "$dir/${BASH_REMATCH[1]}${BASH_REMATCH[2]}"
	until [[ -e $dir/open && (%t = false || -e $dir/${BASH_REMATCH[1]}1) ]]; do sleep 0.25; done
fi`

// newGate makes a gate. With race, an attempt also waits for Hadoop to start a second.
func newGate(t *testing.T, race bool) gate {
	g := gate{t.TempDir()}
	require.NoError(t, os.WriteFile(g.dir+"/gate.sh", fmt.Appendf(nil, gateScript, race), 0o666))
	return g
}

func (g gate) options() []string {
	return []string{"-D=mapreduce.reduce.env.BASH_ENV=" + g.dir + "/gate.sh"}
}

func (g gate) open(t *testing.T) { require.NoError(t, os.WriteFile(g.dir+"/open", nil, 0o666)) }

func (g gate) arrived(pattern string) []string {
	names, _ := filepath.Glob(g.dir + "/" + pattern)
	return names
}

// await waits until n attempts that match pattern have come, and returns their hosts.
func (g gate) await(t *testing.T, pattern string, n int) (hosts []string) {
	t.Helper()
	require.Eventually(t, func() bool { return len(g.arrived(pattern)) >= n }, 8*time.Minute, 100*time.Millisecond)
	for _, name := range g.arrived(pattern) {
		host, err := os.ReadFile(name)
		require.NoError(t, err)
		hosts = append(hosts, string(host))
	}
	return hosts
}
