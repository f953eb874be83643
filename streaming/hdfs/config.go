package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/sluice/sluice/internal/hadoop/conf"
)

const defaultPort = "8020"

// config is what Hadoop's configuration and the environment say.
type config struct {
	site conf.Site
	// fromJob is whether a task's environment comes before site. It has all the
	// settings of the task's job, which the node's files may lack.
	fromJob   bool
	defaultFS string
	user      string // empty for the operating system's
	proxy     string // on whose behalf user acts, if anyone's
	umask     fs.FileMode
	// Zero leaves these to the NameNode.
	replication, blockSize int64
}

func loadConfig(opts Options) (*config, error) {
	dirs := conf.Dirs()
	if opts.ConfDir != "" {
		dirs = []string{opts.ConfDir}
	}
	site, found, err := conf.Load(dirs, opts.Settings)
	if err != nil {
		return nil, err
	}
	if found == "" && opts.ConfDir != "" {
		return nil, fmt.Errorf("%s holds no core-site.xml or hdfs-site.xml", opts.ConfDir)
	}
	c := &config{
		site: site, fromJob: opts.ConfDir == "" && opts.Settings == nil && os.Getenv("mapreduce_task_attempt_id") != "",
		defaultFS: cmp.Or(os.Getenv("fs_defaultFS"), site["fs.defaultFS"]),
		user:      cmp.Or(opts.User, os.Getenv("HADOOP_USER_NAME")),
	}
	if opts.User == "" {
		c.proxy = os.Getenv("HADOOP_PROXY_USER")
	}
	if c.proxy == "" {
		c.user = cmp.Or(c.user, os.Getenv("mapreduce_job_user_name"))
	}
	var faults [3]error
	forFiles := c.pick("fs.permissions.umask-mode", "dfs.replication", "dfs.blocksize")
	c.umask, faults[0] = forFiles.Umask()
	c.replication, faults[1] = forFiles.Number("dfs.replication")
	c.blockSize, faults[2] = forFiles.Number("dfs.blocksize")
	return c, errors.Join(faults[:]...)
}

var notInVariable = regexp.MustCompile(`[^A-Za-z0-9]`)

func (c *config) get(property string) string {
	if c.fromJob {
		return cmp.Or(strings.TrimSpace(os.Getenv(notInVariable.ReplaceAllString(property, "_"))), c.site[property])
	}
	return c.site[property]
}

func (c *config) pick(properties ...string) conf.Site {
	site := conf.Site{}
	for _, name := range properties {
		site[name] = c.get(name)
	}
	return site
}

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r <= ' ' })
}

func (c *config) kerberos() bool {
	return strings.EqualFold(c.get("hadoop.security.authentication"), "kerberos")
}

// libraryOptions say how to talk to DataNodes.
func (c *config) libraryOptions() gohdfs.ClientOptions {
	site := c.pick("dfs.client.use.datanode.hostname", "dfs.data.transfer.protection", "dfs.encrypt.data.transfer")
	return gohdfs.ClientOptionsFromConf(hadoopconf.HadoopConf(site))
}

// nameNodes lists the addresses of a name service, in the order that it names them.
func (c *config) nameNodes(service string) (addresses []string) {
	property := "dfs.namenode.rpc-address." + service
	for _, id := range commaList(c.get("dfs.ha.namenodes." + service)) {
		if address := c.get(property + "." + id); address != "" {
			addresses = append(addresses, withPort(address))
		}
	}
	if address := c.get(property); address != "" && addresses == nil {
		return []string{withPort(address)}
	}
	return addresses
}

// split takes a name apart. The authority is empty for the default file system.
func split(name string) (authority, file string, ok bool) {
	scheme, rest, _ := strings.Cut(name, ":")
	if !strings.EqualFold(scheme, "hdfs") || !strings.HasPrefix(rest, "/") {
		return "", "", false
	}
	if after, found := strings.CutPrefix(rest, "//"); found {
		authority, rest, _ = strings.Cut(after, "/")
	}
	return authority, path.Clean("/" + rest), true
}

// resolve returns the one spelling of name's file system, and the path there.
func (c *config) resolve(name string) (authority, file string, err error) {
	authority, file, ok := split(name)
	if !ok {
		return "", "", fmt.Errorf("%w: write hdfs://namenode/path or hdfs:///path", fs.ErrInvalid)
	}
	if authority == "" {
		if c.defaultFS == "" {
			return "", "", errors.New("no fs.defaultFS is configured: set HADOOP_CONF_DIR, or write hdfs://namenode/path")
		}
		if authority, _, _ = split(c.defaultFS); authority == "" {
			return "", "", fmt.Errorf("fs.defaultFS is %s, which names no HDFS: write hdfs://namenode/path", c.defaultFS)
		}
	}
	services := commaList(c.get("dfs.nameservices") + "," + c.site["dfs.nameservices"])
	if slices.Contains(services, authority) {
		if c.nameNodes(authority) == nil {
			return "", "", fmt.Errorf("the name service %s has no dfs.namenode.rpc-address", authority)
		}
		return authority, file, nil
	}
	address := withPort(authority)
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || host == "" {
		return "", "", fmt.Errorf("%w: %q is neither a name service nor host[:port]", fs.ErrInvalid, authority)
	}
	for _, service := range services {
		if slices.Contains(c.addresses(service), address) {
			return service, file, nil
		}
	}
	return address, file, nil
}

// addresses lists the NameNodes behind an authority that resolve returned.
func (c *config) addresses(authority string) []string {
	if addresses := c.nameNodes(authority); addresses != nil {
		return addresses
	}
	return []string{authority}
}

func withPort(address string) string {
	if !strings.Contains(address, ":") || strings.HasSuffix(address, "]") {
		address += ":" + defaultPort
	}
	return strings.ToLower(address)
}
