package devhadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// startLimit is generous because tests start clusters on busy machines.
const startLimit = 4 * time.Minute

// Cluster is HDFS and YARN on one machine. Its data does not outlive it.
type Cluster struct {
	ConfDir string // HADOOP_CONF_DIR
	LogDir  string // a file for each daemon

	// Each address is host:port.
	NameNode        string
	WebHDFS         string
	ResourceManager string // its web pages and REST API

	in       *Installation
	dir      string
	topology Topology // the zero one is a single host
	history  string   // the history server's web address

	mu      sync.Mutex
	daemons []*daemon
}

type daemon struct {
	name, log string
	process   *os.Process
	ended     chan struct{}
	again     func() error // starts another like it
	killed    bool         // on purpose; guarded by the cluster's mutex
}

// NewCluster configures a cluster and starts nothing. It fails unless Isolate
// has succeeded. The settings in extra replace those of HDFS; a second cluster
// needs them to name ports of its own.
func (in *Installation) NewCluster(extra Site) (*Cluster, error) {
	return in.newCluster(Topology{}, extra)
}

func (in *Installation) newCluster(t Topology, extra Site) (*Cluster, error) {
	if err := checkIsolated(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(os.Getenv(dirVar), "")
	if err != nil {
		return nil, err
	}
	c := &Cluster{in: in, dir: dir, topology: t, ConfDir: filepath.Join(dir, "conf"), LogDir: filepath.Join(dir, "logs")}
	if err := errors.Join(os.Mkdir(c.LogDir, 0o755), c.writeConf(extra)); err != nil {
		return nil, err
	}
	return c, nil
}

// Env lists the variables to add to an environment so that it uses the cluster.
func (c *Cluster) Env() []string { return c.in.env(c.ConfDir) }

// StartHDFS starts the NameNodes and DataNodes, and waits until files can be written.
func (c *Cluster) StartHDFS(ctx context.Context) error {
	if _, err := output(c.command(ctx, "hdfs", "namenode", "-format", "-nonInteractive")); err != nil {
		return err
	}
	if c.topology.Standby {
		if err := c.startStandby(); err != nil {
			return err
		}
	}
	if err := errors.Join(c.start("hdfs", "namenode"), c.startOnNodes("hdfs", "datanode")); err != nil {
		return err
	}
	if c.topology.Standby {
		if err := cmp.Or(c.awaitDataNodes(ctx, c.WebHDFS), c.awaitDataNodes(ctx, "standby:9870")); err != nil {
			return err
		}
		return c.Activate(ctx, "master")
	}
	return c.awaitDataNodes(ctx, c.WebHDFS)
}

// awaitDataNodes waits until the NameNode with that web address can place blocks
// on every node, which it does once a heartbeat has said how much room is there.
func (c *Cluster) awaitDataNodes(ctx context.Context, web string) error {
	jmx := "http://" + web + "/jmx?qry=Hadoop:service=NameNode,name="
	if err := c.await(ctx, jmx+"NameNodeInfo", fmt.Sprintf(`(?s:\\"remaining\\":[1-9].*){%d}`, max(c.topology.Nodes, 1))); err != nil {
		return err
	}
	return c.await(ctx, jmx+"FSNamesystemState", `"FSState" *: *"Operational"`)
}

// StartYARN starts a ResourceManager, the NodeManagers and a history server, and
// waits until jobs can run. It comes after StartHDFS.
func (c *Cluster) StartYARN(ctx context.Context) error {
	err := errors.Join(c.start("yarn", "resourcemanager"), c.startOnNodes("yarn", "nodemanager"), c.start("mapred", "historyserver"))
	if err != nil {
		return err
	}
	if err := c.await(ctx, "http://"+c.ResourceManager+"/ws/v1/cluster/metrics", fmt.Sprintf(`"activeNodes":%d`, max(c.topology.Nodes, 1))); err != nil {
		return err
	}
	return c.await(ctx, "http://"+c.history+"/ws/v1/history/info", `"startedOn"`)
}

// Freeze stops a daemon, such as "namenode", from running until resume is
// called. Its connections stay open and get no answer.
func (c *Cluster) Freeze(name string) (resume func() error, err error) {
	d, err := c.daemon(name)
	if err != nil {
		return nil, err
	}
	return func() error { return thaw(d.process) }, freeze(d.process)
}

func (c *Cluster) daemon(name string) (*daemon, error) {
	for _, d := range c.started() {
		if d.name == name {
			return d, nil
		}
	}
	return nil, fmt.Errorf("no %s was started", name)
}

// Stop ends the daemons and removes the cluster's files.
func (c *Cluster) Stop() error {
	for _, d := range slices.Backward(c.started()) {
		_ = killTree(d.process) // there is nothing worth saving, and it may have ended
		<-d.ended
	}
	return os.RemoveAll(c.dir)
}

// started lists the daemons that should be running.
func (c *Cluster) started() []*daemon {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.daemons), func(d *daemon) bool { return d.killed })
}

func (c *Cluster) command(ctx context.Context, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(c.in.Home, "bin", script), args...)
	cmd.Dir = c.dir
	// Containers inherit from the NodeManager, so it gets none of the caller's
	// Hadoop settings: a real node would not have them either.
	cmd.Env = append(c.Env(), "TMPDIR="+c.dir, "HADOOP_OPTS=-Xms32m -Xmx512m "+c.jvm())
	for _, name := range []string{"HOME", "LANG", "JAVA_TOOL_OPTIONS"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = ownGroup()
	return cmd
}

func (c *Cluster) jvm() string { return cmp.Or(c.topology.JVM, QuickJVM) }

func (c *Cluster) start(script, name string) error { return c.startAs(name, script, name, "") }

// startAs starts a script's command, with more options for its JVM, as the daemon name.
func (c *Cluster) startAs(name, script, command, options string) error {
	log, err := os.OpenFile(filepath.Join(c.LogDir, strings.ReplaceAll(name, "/", "-")+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := c.command(context.Background(), script, command)
	cmd.Env = append(cmd.Env, "HADOOP_CLIENT_OPTS="+options)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	d := &daemon{name: name, log: log.Name(), process: cmd.Process, ended: make(chan struct{})}
	d.again = func() error { return c.startAs(name, script, command, options) }
	go func() {
		_ = cmd.Wait()
		close(d.ended)
	}()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.daemons = append(c.daemons, d)
	return nil
}

// await polls url until the page matches pattern, or a daemon ends.
func (c *Cluster) await(ctx context.Context, url, pattern string) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	ready := regexp.MustCompile(pattern)
	for !ready.Match(fetch(ctx, url)) {
		for _, d := range c.started() {
			select {
			case <-d.ended:
				return fmt.Errorf("the %s ended as it started:\n%s", d.name, d.lastWords())
			default:
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", url, ctx.Err())
		case <-time.After(200 * time.Millisecond):
		}
	}
	return nil
}

// fetch returns the page at url, or nothing.
func fetch(ctx context.Context, url string) []byte {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil
	}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil
	}
	defer func() { _ = resp.Body.Close() }()
	page, _ := io.ReadAll(resp.Body)
	return page
}

func (d *daemon) lastWords() []byte {
	log, _ := os.ReadFile(d.log)
	return log[max(0, len(log)-4000):]
}
