// Package zookeeper reads parameters and side files from ZooKeeper, and holds a
// flow's limits there. A program opts in with one line, before streaming.Main:
//
//	streaming.AddStorage(zookeeper.Scheme, zookeeper.New())
//
// A URL names the servers and a node: zk://zk1:2181,zk2:2181/jobs/nightly.
package zookeeper

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/sluice/sluice/internal/files/storage"
)

// Scheme is the scheme of the URLs that a [Storage] takes.
const Scheme = "zk"

// Storage is a mapreduce.Storage that can only be read, and a flow.Limiter. A node
// with children is a folder, and any other a file.
//
// It keeps each node as it first read it, so that a run sees one value from start to
// end. A process that makes several runs needs a new Storage for each.
type Storage struct {
	mu       sync.Mutex
	sessions map[string]*session // by servers
	nodes    map[string]*node    // by URL
}

// New makes a Storage. It connects when it is first used.
func New() *Storage { return &Storage{sessions: map[string]*session{}, nodes: map[string]*node{}} }

// Close ends the connections that reading has made.
func (s *Storage) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, each := range s.sessions {
		each.Close()
	}
	clear(s.sessions)
	return nil
}

func parse(url string) (servers, node string, err error) {
	root, rest := storage.CutRoot(url)
	_, servers, _ = strings.Cut(root, "://")
	if servers = strings.TrimSuffix(servers, "/"); slices.Contains(strings.Split(servers, ","), "") || strings.Contains(servers, "@") {
		return "", "", errors.New("want a URL such as zk://host:2181/path, with no user or password")
	}
	return servers, path.Clean("/" + rest), nil
}

// Abs implements mapreduce.Storage.
func (*Storage) Abs(_ context.Context, name string) (string, error) {
	servers, node, err := parse(name)
	return Scheme + "://" + servers + node, err
}

// Stat implements mapreduce.Storage.
func (s *Storage) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	n, err := s.load(ctx, name, false)
	if err != nil {
		return nil, err
	}
	return n, nil
}

// List implements mapreduce.Storage.
func (s *Storage) List(ctx context.Context, dir string) (infos []fs.FileInfo, err error) {
	n, err := s.load(ctx, dir, true)
	if err != nil {
		return nil, err
	}
	for _, child := range n.children {
		infos = append(infos, child)
	}
	return infos, nil
}

// Open implements mapreduce.Storage.
func (s *Storage) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	n, err := s.load(ctx, name, false)
	if err != nil {
		return nil, err
	} else if n.IsDir() {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errors.New("it has children, so it is a folder")}
	}
	return io.NopCloser(bytes.NewReader(n.data[min(offset, n.Size()):])), nil
}

func readOnly(name string) error {
	return &fs.PathError{Op: "write", Path: name, Err: errors.New("files in ZooKeeper can only be read")}
}

// Create always fails.
func (*Storage) Create(_ context.Context, name string) (io.WriteCloser, error) {
	return nil, readOnly(name)
}

// MkdirAll always fails.
func (*Storage) MkdirAll(_ context.Context, dir string) error { return readOnly(dir) }

// RemoveAll always fails.
func (*Storage) RemoveAll(_ context.Context, name string) error { return readOnly(name) }

func (s *Storage) load(ctx context.Context, name string, withChildren bool) (n *node, err error) {
	servers, at, err := parse(name)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = &fs.PathError{Op: "read", Path: name, Err: err}
		}
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	conn := s.sessions[servers]
	if conn == nil {
		if conn, err = dial(ctx, servers); err != nil {
			return nil, err
		}
		s.sessions[servers] = conn
	}
	if n = s.nodes[servers+at]; n == nil {
		if n, err = conn.node(ctx, at); err != nil {
			return nil, err
		}
		s.nodes[servers+at] = n
	}
	if withChildren && n.IsDir() && n.children == nil {
		n.children, err = conn.children(ctx, at)
		for i, child := range n.children {
			if key := servers + path.Join(at, child.name); s.nodes[key] == nil {
				s.nodes[key] = child
			} else {
				n.children[i] = s.nodes[key]
			}
		}
	}
	return n, err
}

// node is a node as it was read, and its fs.FileInfo.
type node struct {
	name     string
	data     []byte
	stat     *zk.Stat
	children []*node // nil until it is listed
}

func (n *node) Name() string { return n.name }
func (n *node) Size() int64  { return int64(len(n.data)) }
func (n *node) IsDir() bool  { return n.stat.NumChildren > 0 }

// Sys gives the node's data, which a folder can have too.
func (n *node) Sys() any { return n.data }

// ModTime adds the version as nanoseconds, so that a flow can tell two writes in one millisecond apart.
func (n *node) ModTime() time.Time {
	return time.UnixMilli(n.stat.Mtime).Add(time.Duration(n.stat.Version) % time.Millisecond)
}

func (n *node) Mode() fs.FileMode {
	if n.IsDir() {
		return fs.ModeDir | 0o555
	}
	return 0o444
}
