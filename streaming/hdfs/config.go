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

	"github.com/colinmarc/hdfs/v2/hadoopconf"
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
	load := hadoopconf.LoadFromEnvironment
	if opts.ConfDir != "" {
		load = func() (hadoopconf.HadoopConf, error) { return hadoopconf.Load(opts.ConfDir) }
	}
	raw, err := load()
	if err != nil {
		return nil, fmt.Errorf("reading Hadoop's configuration: %w", err)
	}
	if raw == nil && opts.ConfDir != "" {
		return nil, fmt.Errorf("%s holds no core-site.xml or hdfs-site.xml", opts.ConfDir)
	}
	site := hadoopconf.HadoopConf{}
	for name, value := range raw {
		site[strings.TrimSpace(name)] = expand(raw, value)
	}
	c := &config{
		site: site,
		// A task's environment has its job's settings, which the node's files lack.
		defaultFS: cmp.Or(os.Getenv("fs_defaultFS"), site["fs.defaultFS"], site["fs.default.name"]),
		user:      cmp.Or(opts.User, os.Getenv("HADOOP_USER_NAME"), os.Getenv("mapreduce_job_user_name")),
	}
	umask, err := strconv.ParseUint(cmp.Or(site["fs.permissions.umask-mode"], "022"), 8, 9)
	if err != nil {
		return nil, fmt.Errorf("fs.permissions.umask-mode is %q: write it in octal, such as 022", site["fs.permissions.umask-mode"])
	}
	c.umask = fs.FileMode(umask)
	if c.replication, err = number(site, "dfs.replication"); err != nil {
		return nil, err
	}
	c.blockSize, err = number(site, "dfs.blocksize")
	return c, err
}

var variable = regexp.MustCompile(`\$\{[^${}\s]+\}`)

// expand replaces ${setting} and ${env.NAME} as Hadoop does: one at a time and
// at most 20 times, up to the first that is unknown.
func expand(site hadoopconf.HadoopConf, value string) string {
	for range 20 {
		ref := variable.FindString(value)
		if ref == "" {
			break
		}
		name := ref[2 : len(ref)-1]
		text, ok := site[name]
		if env, isEnv := strings.CutPrefix(name, "env."); isEnv {
			text, ok = os.LookupEnv(env)
		}
		if !ok {
			break
		}
		value = strings.Replace(value, ref, text, 1)
	}
	return strings.TrimSpace(value)
}

// number reads a setting such as 3 or 128m.
func number(site hadoopconf.HadoopConf, name string) (int64, error) {
	digits, shift := strings.ToLower(cmp.Or(site[name], "0")), 0
	if i := strings.IndexByte("kmg", digits[len(digits)-1]); i >= 0 {
		digits, shift = digits[:len(digits)-1], 10*(i+1)
	}
	n, err := strconv.ParseUint(digits, 10, 63-shift)
	if err != nil {
		return 0, fmt.Errorf("%s is %q, which is not a number such as 3 or 128m", name, site[name])
	}
	return int64(n) << shift, nil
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
