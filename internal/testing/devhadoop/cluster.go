package devhadoop

import (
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

	in  *Installation
	dir string

	mu      sync.Mutex
	daemons []*daemon
}

type daemon struct {
	name, log string
	process   *os.Process
	ended     chan struct{}
}

// NewCluster configures a cluster and starts nothing. It fails unless Isolate
// has succeeded. The settings in extra replace those of HDFS; a second cluster
// needs them to name ports of its own.
func (in *Installation) NewCluster(extra Site) (*Cluster, error) {
	if err := checkIsolated(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(os.Getenv(dirVar), "")
	if err != nil {
		return nil, err
	}
	c := &Cluster{in: in, dir: dir, ConfDir: filepath.Join(dir, "conf"), LogDir: filepath.Join(dir, "logs")}
	if err := errors.Join(os.Mkdir(c.LogDir, 0o755), c.writeConf(extra)); err != nil {
		return nil, err
	}
	return c, nil
}

// Env lists the variables to add to an environment so that it uses the cluster.
func (c *Cluster) Env() []string { return c.in.env(c.ConfDir) }

// StartHDFS starts a NameNode and a DataNode, and waits until files can be written.
func (c *Cluster) StartHDFS(ctx context.Context) error {
	if _, err := output(c.command(ctx, "hdfs", "namenode", "-format", "-nonInteractive")); err != nil {
		return err
	}
	if err := errors.Join(c.start("hdfs", "namenode"), c.start("hdfs", "datanode")); err != nil {
		return err
	}
	// A DataNode takes blocks once a heartbeat has said how much room it has.
	return c.await(ctx, "http://"+c.WebHDFS+"/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState",
		`"CapacityRemaining" *: *[1-9](?s:.*)"FSState" *: *"Operational"|"FSState" *: *"Operational"(?s:.*)"CapacityRemaining" *: *[1-9]`)
}

// StartYARN starts a ResourceManager, a NodeManager and a history server, and
// waits until jobs can run. It comes after StartHDFS.
func (c *Cluster) StartYARN(ctx context.Context) error {
	err := errors.Join(c.start("yarn", "resourcemanager"), c.start("yarn", "nodemanager"), c.start("mapred", "historyserver"))
	if err != nil {
		return err
	}
	if err := c.await(ctx, "http://"+c.ResourceManager+"/ws/v1/cluster/metrics", `"activeNodes":1`); err != nil {
		return err
	}
	return c.await(ctx, "http://"+historyWeb+"/ws/v1/history/info", `"startedOn"`)
}

// Freeze stops a daemon, such as "namenode", from running until resume is
// called. Its connections stay open and get no answer.
func (c *Cluster) Freeze(name string) (resume func() error, err error) {
	for _, d := range c.started() {
		if d.name == name {
			return func() error { return thaw(d.process) }, freeze(d.process)
		}
	}
	return nil, fmt.Errorf("no %s was started", name)
}

// Stop ends the daemons and removes the cluster's files.
func (c *Cluster) Stop() error {
	for _, d := range slices.Backward(c.started()) {
		_ = d.process.Kill() // there is nothing worth saving, and it may have ended
		<-d.ended
	}
	return os.RemoveAll(c.dir)
}

func (c *Cluster) started() []*daemon {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.daemons)
}

func (c *Cluster) command(ctx context.Context, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(c.in.Home, "bin", script), args...)
	cmd.Dir = c.dir
	// Containers inherit from the NodeManager, so it gets none of the caller's
	// Hadoop settings: a real node would not have them either.
	cmd.Env = append(c.Env(), "TMPDIR="+c.dir, "HADOOP_OPTS=-Xms32m -Xmx512m "+QuickJVM)
	for _, name := range []string{"HOME", "LANG", "JAVA_TOOL_OPTIONS"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = ownGroup()
	return cmd
}

func (c *Cluster) start(script, name string) error {
	log, err := os.Create(filepath.Join(c.LogDir, name+".log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := c.command(context.Background(), script, name)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	d := &daemon{name: name, log: log.Name(), process: cmd.Process, ended: make(chan struct{})}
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
