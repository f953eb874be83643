// Package hdfs reads and writes HDFS without a JVM.
//
// A name is hdfs://host[:port]/path, hdfs://nameservice/path, or hdfs:///path
// for the default file system. As in Hadoop, the path is not percent-encoded.
//
// Name services, fs.defaultFS, dfs.replication, dfs.blocksize, the umask and the
// security settings come from Hadoop's configuration. Where that asks for
// Kerberos, a task uses its container's delegation token, and anything else the
// ticket cache that kinit fills. In a task, its job's settings come before the node's.
//
// Reading and writing outlast a DataNode's death, a NameNode's failover and a spell
// of safe mode. For that, a file that is being written keeps a copy of its current
// block, past the first 256 KiB in [os.TempDir].
//
// Erasure-coded files can be listed, moved and removed, but not read or written.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/sluice/sluice/internal/hadoop/conf"
	"github.com/sluice/sluice/mapreduce"
)

// Scheme is that of the names that a [Storage] takes.
const Scheme = "hdfs"

// DefaultTimeout is the Timeout of Options that set none.
const DefaultTimeout = 30 * time.Second

// listPage is how many entries a NameNode lists at a time by default.
const listPage = 1000

// Options adjusts a Storage. The zero value does what the hadoop command does.
type Options struct {
	// ConfDir holds core-site.xml and hdfs-site.xml. The default is the first
	// of $HADOOP_CONF_DIR, $HADOOP_HOME/etc/hadoop, $HADOOP_HOME/conf and
	// /etc/hadoop/conf that does. A name with a host needs none.
	ConfDir string
	// Settings replace those of the files, as -D does.
	Settings map[string]string
	// User is who to act as where there is no Kerberos. The default is
	// $HADOOP_USER_NAME, else the owner of the running task's job, else the
	// operating system's user; who then acts on behalf of any $HADOOP_PROXY_USER.
	User string
	// Timeout limits the wait for a name service to answer a call, failover
	// included, and for each DataNode to take or send more data. NameNodes that
	// answer but are not ready, as in safe mode, get four times as long. For five
	// seconds after a name service has failed, calls fail at once, so that
	// cleaning up does not wait all over again.
	Timeout time.Duration
}

// Storage is HDFS as a [mapreduce.Storage]. It connects to each name service
// when it is first used.
//
// A call returns within a second of its context ending, and an open file lives
// no longer than the context that it was opened with. A change that ends in a
// timeout or is cancelled may still take effect.
type Storage struct {
	opts    Options
	timeout time.Duration
	config  func() (*config, error)
	life    context.Context // ends with Close, and takes every socket with it
	end     context.CancelFunc

	received received

	mu       sync.Mutex
	services map[string]*service
}

var _ interface {
	mapreduce.Storage
	mapreduce.Renamer
	mapreduce.Protector
} = (*Storage)(nil)

// New returns a Storage. It reads no file and opens no connection.
func New(opts Options) *Storage {
	s := &Storage{
		opts:     opts,
		timeout:  cmp.Or(max(opts.Timeout, 0), DefaultTimeout),
		config:   sync.OnceValues(func() (*config, error) { return loadConfig(opts) }),
		services: map[string]*service{},
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// With returns another Storage, which has settings laid over those of s. Each is
// closed by itself.
func (s *Storage) With(settings map[string]string) *Storage {
	opts := s.opts
	opts.Settings = conf.Merge(opts.Settings, settings)
	return New(opts)
}

// Close drops all connections, and so fails the files that are still open.
// Closing again does nothing.
func (s *Storage) Close() error {
	s.end()
	return nil
}

// Abs spells out the name service or the host and port, and cleans the path. It
// does not look hosts up, so a host's aliases stay different names.
func (s *Storage) Abs(_ context.Context, name string) (string, error) {
	svc, path, err := s.locate(name)
	if err != nil {
		return "", pathError("resolve", name, err)
	}
	return "hdfs://" + svc.name + path, nil
}

// Stat describes a file or folder.
func (s *Storage) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	svc, path, err := s.locate(name)
	if err != nil {
		return nil, pathError("stat", name, err)
	}
	info, err := call(ctx, svc, func(c *gohdfs.Client) (fs.FileInfo, error) { return c.Stat(path) })
	return info, pathError("stat", name, err)
}

// List describes what a folder holds, in order of name.
func (s *Storage) List(ctx context.Context, dir string) ([]fs.FileInfo, error) {
	svc, path, err := s.locate(dir)
	if err != nil {
		return nil, pathError("list", dir, err)
	}
	folder, err := call(ctx, svc, func(c *gohdfs.Client) (*gohdfs.FileReader, error) { return c.Open(path) })
	// A page at a time, so that the timeout does not limit a folder's size.
	var all, page []fs.FileInfo
	for more := true; err == nil && more; more = len(page) == listPage {
		page, err = call(ctx, svc, func(*gohdfs.Client) ([]fs.FileInfo, error) { return folder.Readdir(listPage) })
		all = append(all, page...)
	}
	if err != nil && err != io.EOF {
		return nil, pathError("list", dir, err)
	}
	return all, nil
}

// Readable reports whether Open can read a file that Stat or List described. It
// cannot if the file is erasure-coded.
func (*Storage) Readable(info fs.FileInfo) bool { return info.IsDir() || !erasureCoded(info) }

// OnCluster reports that Hadoop and its tasks open these files by the same names,
// so that submit need not copy them.
func (*Storage) OnCluster() bool { return true }

// MkdirAll makes a folder and any missing folders above it.
func (s *Storage) MkdirAll(ctx context.Context, dir string) error {
	svc, path, err := s.locate(dir)
	if err == nil {
		err = svc.mkdirAll(ctx, path)
	}
	return pathError("mkdir", dir, err)
}

// Rename moves a file or folder in one step, within one name service. It fails
// if to exists, or if the folder above to does not.
func (s *Storage) Rename(ctx context.Context, from, to string) error {
	svc, fromPath, fromErr := s.locate(from)
	toSvc, toPath, toErr := s.locate(to)
	err := cmp.Or(fromErr, toErr)
	if err == nil && svc != toSvc {
		err = errors.New("they are on different file systems")
	}
	if err == nil {
		err = do(ctx, svc, func(*gohdfs.Client) error { return svc.names.Rename(fromPath, toPath) })
	}
	return pathError("rename", from+" to "+to, err)
}

// RemoveAll removes a file or folder for good: it does not use the trash. A
// missing one is no error.
func (s *Storage) RemoveAll(ctx context.Context, name string) error {
	svc, path, err := s.locate(name)
	if err == nil && path == "/" {
		err = errors.New("the root cannot be removed") // HDFS declines without an error
	}
	if err == nil {
		err = do(ctx, svc, func(c *gohdfs.Client) error { return c.RemoveAll(path) })
	}
	return pathError("remove", name, err)
}

// locate returns the name service that holds name, and the path there.
func (s *Storage) locate(name string) (*service, string, error) {
	c, err := s.config()
	if err != nil {
		return nil, "", err
	}
	authority, path, err := c.resolve(name)
	if err != nil {
		return nil, "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.services[authority] == nil {
		s.services[authority] = &service{
			name: authority, addresses: c.addresses(authority),
			conf: c, timeout: s.timeout, life: s.life, received: &s.received,
		}
	}
	return s.services[authority], path, nil
}

func status(info fs.FileInfo) *gohdfs.FileStatus {
	status, _ := info.Sys().(*gohdfs.FileStatus)
	return status
}

func erasureCoded(info fs.FileInfo) bool { return status(info).GetEcPolicy() != nil }
