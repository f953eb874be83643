package devhadoop

import (
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

const historyWeb = "localhost:19888"

// sites returns a cluster's configuration files by name. Ports are Hadoop's
// defaults, which are always free in a new namespace.
func (c *Cluster) sites() map[string]Site {
	jars := filepath.Join(c.in.libDir(), "*")
	// YARN puts the container's folder first on the class path, which would
	// turn the class archive off.
	jvm := c.jvm() + " -XX:-UsePerfData -Xlog:disable -XX:SharedArchiveFile=" + c.in.archive() +
		" -Djava.net.preferIPv4Stack=true -cp " + jars + ":$CLASSPATH"
	memory := "4096" // of a node, in MB
	if c.topology.Nodes > 0 {
		memory = "2048"
	}
	return map[string]Site{
		"core-site.xml": {
			"fs.defaultFS":   "hdfs://localhost:8020",
			"hadoop.tmp.dir": filepath.Join(c.dir, "data"),
			// Whoever starts the cluster may act for others, with HADOOP_PROXY_USER.
			"hadoop.proxyuser." + userName() + ".hosts": "*",
			"hadoop.proxyuser." + userName() + ".users": "*",
			// Daemons start together, and wait for each other by retrying.
			"ipc.client.connect.retry.interval": "250",
			"ipc.client.connect.max.retries":    "40",
		},
		"hdfs-site.xml": {
			"dfs.replication":                       "1",
			"dfs.namenode.http-address":             "localhost:9870",
			"dfs.namenode.safemode.extension":       "0",
			"dfs.namenode.fs-limits.min-block-size": "512",
			"dfs.namenode.resource.du.reserved":     "0",
			"dfs.heartbeat.interval":                "1",
			// A lone DataNode is never too busy to be chosen.
			"dfs.namenode.redundancy.considerLoad":                         "false",
			"dfs.namenode.edits.noeditlogchannelflush":                     "true",
			"dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "25",
			"dfs.client.block.write.locateFollowingBlock.retries":          "10",
		},
		"yarn-site.xml": {
			"yarn.resourcemanager.hostname":                            "localhost",
			"yarn.resourcemanager.webapp.address":                      "localhost:8088",
			"yarn.resourcemanager.connect.retry-interval.ms":           "250",
			"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms":  "100",
			"yarn.client.application-client-protocol.poll-interval-ms": "50",
			"yarn.nodemanager.hostname":                                "localhost",
			"yarn.nodemanager.aux-services":                            "mapreduce_shuffle",
			"yarn.nodemanager.resource.memory-mb":                      memory,
			"yarn.nodemanager.resource.cpu-vcores":                     "4",
			"yarn.nodemanager.vmem-check-enabled":                      "false",
			"yarn.nodemanager.pmem-check-enabled":                      "false",
			// A NodeManager checks its disks once as it starts, even with the checker off.
			"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",

			"yarn.nodemanager.disk-health-checker.enable": "false",
			"yarn.nodemanager.log-dirs":                   "${hadoop.tmp.dir}/userlogs",
			"yarn.scheduler.minimum-allocation-mb":        "128",
			"yarn.scheduler.maximum-allocation-mb":        "2048",
			"yarn.log-aggregation-enable":                 "true",
			"yarn.log.server.url":                         "http://" + historyWeb + "/jobhistory/logs",
		},
		"capacity-scheduler.xml": {
			"yarn.scheduler.capacity.root.queues":           "default",
			"yarn.scheduler.capacity.root.default.capacity": "100",
			// Half is for masters, each of which lingers for five seconds after its job.
			"yarn.scheduler.capacity.maximum-am-resource-percent": "0.5",
			"yarn.scheduler.capacity.node-locality-delay":         "-1",
		},
		"mapred-site.xml": {
			"mapreduce.framework.name":                              "yarn",
			"mapreduce.application.classpath":                       jars,
			"mapreduce.jobhistory.address":                          "localhost:10020",
			"mapreduce.jobhistory.webapp.address":                   historyWeb,
			"mapreduce.client.completion.pollinterval":              "100",
			"mapreduce.client.progressmonitor.pollinterval":         "100",
			"mapreduce.client.submit.file.replication":              "1",
			"mapreduce.map.memory.mb":                               "512",
			"mapreduce.reduce.memory.mb":                            "512",
			"mapreduce.task.io.sort.mb":                             "32",
			"mapreduce.job.reduce.slowstart.completedmaps":          "1",
			"mapreduce.admin.map.child.java.opts":                   jvm,
			"mapreduce.admin.reduce.child.java.opts":                jvm,
			"yarn.app.mapreduce.am.admin-command-opts":              jvm,
			"yarn.app.mapreduce.am.command-opts":                    "-Xmx400m",
			"yarn.app.mapreduce.am.resource.mb":                     "512",
			"yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "100",
		},
	}
}

func userName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return os.Getenv("USER")
}

// writeConf makes ConfDir, with extra laid over hdfs-site.xml and, since some
// readers never look there, over core-site.xml.
func (c *Cluster) writeConf(extra Site) error {
	if err := copyFolder(c.ConfDir, homeFiles, "home/etc/hadoop"); err != nil {
		return err
	}
	sites := c.sites()
	maps.Copy(sites["core-site.xml"], extra)
	maps.Copy(sites["hdfs-site.xml"], extra)
	for name, value := range c.topology.settings(c.dir) {
		if sites[fileOf(name)][name] = value; value == "" {
			delete(sites[fileOf(name)], name)
		}
	}
	for name, site := range sites {
		if err := site.Write(filepath.Join(c.ConfDir, name)); err != nil {
			return err
		}
	}
	defaultFS := sites["core-site.xml"]["fs.defaultFS"]
	c.NameNode = strings.TrimPrefix(defaultFS, "hdfs://")
	c.WebHDFS = sites["hdfs-site.xml"]["dfs.namenode.http-address"]
	c.history = sites["mapred-site.xml"]["mapreduce.jobhistory.webapp.address"]
	c.ResourceManager = sites["yarn-site.xml"]["yarn.resourcemanager.webapp.address"]
	return nil
}
