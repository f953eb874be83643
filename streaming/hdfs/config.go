package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/sluice/sluice/internal/hadoop/conf"
)

const defaultPort = "8020"

// config is what Hadoop's configuration and the environment say.
type config struct {
	site      hadoopconf.HadoopConf
	defaultFS string
	user      string // empty for the operating system's
	umask     fs.FileMode
	// Zero leaves these to the NameNode.
	replication, blockSize int64
}

func loadConfig(opts Options) (*config, error) {
	dirs := conf.Dirs()
	if opts.ConfDir != "" {
		dirs = []string{opts.ConfDir}
	}
	site, found, err := conf.Load(dirs, nil)
	if err != nil {
		return nil, err
	}
	if found == "" && opts.ConfDir != "" {
		return nil, fmt.Errorf("%s holds no core-site.xml or hdfs-site.xml", opts.ConfDir)
	}
	c := &config{
		site: hadoopconf.HadoopConf(site),
		// A task's environment has its job's settings, which the node's files lack.
		defaultFS: cmp.Or(os.Getenv("fs_defaultFS"), site["fs.defaultFS"]),
		user:      cmp.Or(opts.User, os.Getenv("HADOOP_USER_NAME"), os.Getenv("mapreduce_job_user_name")),
	}
	var faults [3]error
	c.umask, faults[0] = site.Umask()
	c.replication, faults[1] = site.Number("dfs.replication")
	c.blockSize, faults[2] = site.Number("dfs.blocksize")
	return c, errors.Join(faults[:]...)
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
	services := strings.FieldsFunc(c.site["dfs.nameservices"], func(r rune) bool { return r == ',' || r <= ' ' })
	if slices.Contains(services, authority) {
		if c.site.NamenodesForNameservice(authority) == nil {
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
	addresses := c.site.NamenodesForNameservice(authority)
	if addresses == nil {
		return []string{authority}
	}
	for i, a := range addresses {
		addresses[i] = withPort(a)
	}
	return addresses
}

func withPort(address string) string {
	if !strings.Contains(address, ":") || strings.HasSuffix(address, "]") {
		address += ":" + defaultPort
	}
	return strings.ToLower(address)
}
