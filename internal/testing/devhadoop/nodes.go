package devhadoop

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// MaxNodes is how many nodes a cluster may have: a node's number is a digit of its ports.
const MaxNodes = 9

// NameService is the name of a file system that has a standby NameNode.
const NameService = "dev"

// Topology describes a cluster of several hosts, each a loopback address. The
// host master has the NameNode, the ResourceManager and the history server; node1
// and so on have a DataNode and a NodeManager each. It shares no port with the
// cluster of NewCluster.
type Topology struct {
	Nodes int
	// Standby adds a second NameNode, on the host standby.
	Standby bool
	// Settings replace the cluster's own. An empty one restores Hadoop's default.
	Settings Site
	// JVM replaces QuickJVM, in daemons and containers.
	JVM string
}

// hostsFile gives the lines that the namespace adds to /etc/hosts.
func hostsFile() string {
	text := "127.0.2.1 master\n127.0.2.2 standby\n"
	for n := 1; n <= MaxNodes; n++ {
		text += fmt.Sprintf("127.0.3.%d node%[1]d\n", n)
	}
	return text
}

// NewNodes is NewCluster for a cluster of several hosts.
func (in *Installation) NewNodes(t Topology) (*Cluster, error) {
	if t.Nodes < 1 || t.Nodes > MaxNodes {
		return nil, fmt.Errorf("a cluster has 1 to %d nodes, not %d", MaxNodes, t.Nodes)
	}
	return in.newCluster(t, nil)
}

// settings are those in which the cluster differs from that of one host. Each
// daemon is started with -Dnode=N, which Hadoop puts in place of ${node}.
func (t Topology) settings(dir string) Site {
	if t.Nodes == 0 {
		return nil
	}
	site := Site{
		"node":           "0",
		"hadoop.tmp.dir": filepath.Join(dir, "data${node}"),
		"fs.defaultFS":   "hdfs://master:8020",

		"dfs.replication":           strconv.Itoa(min(t.Nodes, 2)),
		"dfs.namenode.http-address": "master:9870",
		// All nodes reach the NameNode from 127.0.0.1, so they go by name and by port.
		"dfs.datanode.hostname":              "node${node}",
		"dfs.datanode.address":               "node${node}:2${node}866",
		"dfs.datanode.ipc.address":           "node${node}:2${node}867",
		"dfs.datanode.http.address":          "node${node}:2${node}864",
		"dfs.client.use.datanode.hostname":   "true",
		"dfs.datanode.use.datanode.hostname": "true",

		"yarn.resourcemanager.hostname":               "master",
		"yarn.resourcemanager.webapp.address":         "master:8088",
		"yarn.nodemanager.hostname":                   "node${node}",
		"yarn.nodemanager.bind-host":                  "node${node}",
		"yarn.log.server.url":                         "http://master:19888/jobhistory/logs",
		"yarn.scheduler.capacity.node-locality-delay": "40", // Hadoop's default

		"mapreduce.shuffle.port":                   "2${node}562",
		"mapreduce.jobhistory.address":             "master:10020",
		"mapreduce.jobhistory.admin.address":       "master:20033",
		"mapreduce.jobhistory.webapp.address":      "master:19888",
		"mapreduce.client.submit.file.replication": strconv.Itoa(t.Nodes),
	}
	if t.Standby {
		maps.Copy(site, Site{
			"fs.defaultFS":                                      "hdfs://" + NameService,
			"dfs.nameservices":                                  NameService,
			"dfs.ha.namenodes." + NameService:                   "master,standby",
			"dfs.namenode.name.dir":                             "file://" + filepath.Join(dir, "name-${namenode}"),
			"dfs.namenode.shared.edits.dir":                     "file://" + filepath.Join(dir, "edits"),
			"dfs.client.failover.proxy.provider." + NameService: "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
		})
		for _, host := range []string{"master", "standby"} {
			site["dfs.namenode.rpc-address."+NameService+"."+host] = host + ":8020"
			site["dfs.namenode.http-address."+NameService+"."+host] = host + ":9870"
		}
		site["dfs.ha.namenode.id"], site["namenode"] = "${namenode}", "master"
	}
	maps.Copy(site, t.Settings)
	return site
}

// fileOf names the file that a setting belongs in.
func fileOf(setting string) string {
	for _, place := range [][2]string{
		{"dfs.", "hdfs-site.xml"}, {"mapreduce.", "mapred-site.xml"}, {"yarn.app.", "mapred-site.xml"},
		{"yarn.scheduler.capacity.", "capacity-scheduler.xml"}, {"yarn.", "yarn-site.xml"},
	} {
		if strings.HasPrefix(setting, place[0]) {
			return place[1]
		}
	}
	return "core-site.xml"
}

// startOnNodes starts a daemon on each node. That of node2 is called "node2/" and its name.
func (c *Cluster) startOnNodes(script, name string) error {
	if c.topology.Nodes == 0 {
		return c.start(script, name)
	}
	for n := 1; n <= c.topology.Nodes; n++ {
		if err := c.startAs(fmt.Sprintf("node%d/%s", n, name), script, name, fmt.Sprint("-Dnode=", n)); err != nil {
			return err
		}
	}
	return nil
}

// startStandby gives the second NameNode a copy of the first one's new, empty image.
func (c *Cluster) startStandby() error {
	if err := os.CopyFS(filepath.Join(c.dir, "name-standby"), os.DirFS(filepath.Join(c.dir, "name-master"))); err != nil {
		return err
	}
	return c.startAs("standby/namenode", "hdfs", "namenode", "-Dnamenode=standby")
}

// Activate makes the NameNode on a host, master or standby, the active one. The
// other must not be active.
func (c *Cluster) Activate(ctx context.Context, host string) error {
	_, err := output(AsClass(c.command(ctx, "hadoop"), "hdfs.tools.DFSHAAdmin", "-transitionToActive", "--forceactive", host))
	return err
}

// AsClass has a command for bin/hadoop run one of Hadoop's classes instead, which is
// named below org.apache.hadoop.
func AsClass(cmd *exec.Cmd, class string, args ...string) *exec.Cmd {
	cmd.Args = append([]string{"sh", "-c", `. "${0%/*}/../libexec/launch.sh"; launch "$command" "$@"`, cmd.Path, class}, args...)
	cmd.Path = "/bin/sh"
	return cmd
}

// Kill ends a daemon, such as "node2/datanode", and all that it has started, as a
// power cut would. The cluster is not told. restart does not wait until it is ready.
func (c *Cluster) Kill(name string) (restart func() error, _ error) {
	d, err := c.daemon(name)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	d.killed = true
	c.mu.Unlock()
	err = killTree(d.process)
	<-d.ended
	return d.again, err
}
