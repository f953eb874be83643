package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	// sessionTimeout is how long a dead holder keeps its place, unless the servers allow less.
	sessionTimeout = 30 * time.Second
	// patience is how long ZooKeeper may take to answer before it counts as down.
	patience = 5 * time.Second
)

// session is a connection, which moves to another of its servers if it must.
type session struct {
	*zk.Conn
	servers string
	granted atomic.Int32 // the session timeout, in milliseconds
}

// Printf is the client's log, the only place where it gives the timeout that the server chose.
func (s *session) Printf(format string, args ...any) {
	if strings.HasSuffix(format, "timeout=%d") {
		timeout, _ := args[len(args)-1].(int32)
		s.granted.Store(timeout)
	}
}

func dial(ctx context.Context, servers string) (s *session, err error) {
	s = &session{servers: servers}
	if s.Conn, _, err = zk.Connect(strings.Split(servers, ","), sessionTimeout, zk.WithLogger(s)); err != nil {
		return nil, fmt.Errorf("cannot reach ZooKeeper at %s: %w", servers, err)
	}
	// A server may lag behind the leader, and then give what an earlier run saw.
	if _, err = ask(ctx, s, patience, func() (string, error) { return s.Sync("/") }); err != nil {
		go s.Close() // it waits for a server too
		return nil, err
	}
	return s, nil
}

// ask repeats a request while the connection is broken, for up to limit.
func ask[T any](ctx context.Context, s *session, limit time.Duration, request func() (T, error)) (zero T, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer from ZooKeeper at %s in %s", s.servers, limit.Round(time.Second)))
	defer cancel()
	type reply struct {
		value T
		err   error
	}
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		replied := make(chan reply, 1)
		go func() { value, err := request(); replied <- reply{value, err} }()
		select {
		case <-ctx.Done():
		case r := <-replied:
			if err, final := refusals[r.err]; final {
				return r.value, err
			} else if !isBroken(r.err) {
				return zero, r.err
			}
		}
	}
	return zero, context.Cause(ctx)
}

// refusals gives the errors of package fs for those of ZooKeeper.
var refusals = map[error]error{
	nil: nil, zk.ErrNoNode: fs.ErrNotExist, zk.ErrNodeExists: fs.ErrExist, zk.ErrNoAuth: fs.ErrPermission, zk.ErrInvalidPath: fs.ErrInvalid,
}

func isBroken(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || slices.Contains([]error{zk.ErrNoServer, zk.ErrConnectionClosed, zk.ErrSessionExpired, zk.ErrSessionMoved}, err)
}

func (s *session) node(ctx context.Context, at string) (*node, error) {
	return ask(ctx, s, patience, func() (*node, error) {
		data, stat, err := s.Get(at)
		return &node{name: path.Base(at), data: data, stat: stat}, err
	})
}

// children reads them until two readings agree, and so gives them as they stood at one moment.
func (s *session) children(ctx context.Context, at string) ([]*node, error) {
	var last []*node
	for range 20 {
		names, err := ask(ctx, s, patience, func() ([]string, error) { names, _, err := s.Children(at); return names, err })
		if err != nil {
			return nil, err
		}
		now := []*node{}
		for _, name := range slices.Sorted(slices.Values(names)) {
			if child, err := s.node(ctx, path.Join(at, name)); err == nil {
				now = append(now, child)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		if last != nil && slices.EqualFunc(now, last, func(a, b *node) bool { return a.name == b.name && a.stat.Mzxid == b.stat.Mzxid }) {
			return now, nil
		}
		last = now
	}
	return nil, errors.New("its children keep changing")
}
