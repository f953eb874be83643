package zookeeper

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

// Acquire implements flow.Limiter. Those who want a place queue as ephemeral children of
// dir/kind, each in a session of its own, and the first n have one.
func (*Storage) Acquire(ctx context.Context, dir, kind string, n int) (held context.Context, release func(), err error) {
	servers, at, err := parse(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("-limits: %w", err)
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("waiting for a place of kind %q in %s: %w", kind, dir, err)
		}
	}()
	s, err := dial(ctx, servers)
	if err != nil {
		return nil, nil, err
	}
	held, stop := context.WithCancelCause(ctx)
	// The place is kept until release, even if ctx ends first: the step takes time to stop.
	alive, end := context.WithCancel(context.WithoutCancel(ctx))
	leave := func() { end(); stop(nil); s.Close() }
	queue, since := at+"/"+strings.ReplaceAll(url.PathEscape(kind), ".", "%2E"), time.Now()
	mine, err := s.join(held, path.Clean(queue))
	if err == nil {
		go func() { stop(&lostError{kind, dir, s.keep(alive, mine, since)}) }()
		err = s.await(held, mine, n)
		if lost, ok := errors.AsType[*lostError](err); ok {
			err = lost.cause // it never had the place
		}
	}
	if err != nil {
		leave()
		return nil, nil, err
	}
	return held, leave, nil
}

// lostError says why a place was lost.
type lostError struct {
	kind, dir string
	cause     error
}

func (e *lostError) Error() string {
	return fmt.Sprintf("it lost its place of kind %q in %s: %v", e.kind, e.dir, e.cause)
}

// holder says who has a place, for an operator who looks.
func holder() []byte {
	host, _ := os.Hostname()
	return fmt.Appendf(nil, "host %s, pid %d", host, os.Getpid())
}

// join adds a node at the end of the queue.
func (s *session) join(ctx context.Context, queue string) (mine string, err error) {
	for i := 1; i <= len(queue); i++ {
		if i < len(queue) && queue[i] != '/' {
			continue
		}
		_, err = ask(ctx, s, patience, func() (string, error) {
			if exists, _, err := s.Exists(queue[:i]); exists || err != nil {
				return "", err
			}
			return s.Create(queue[:i], nil, 0, zk.WorldACL(zk.PermAll))
		})
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return "", fmt.Errorf("%s: %w", queue[:i], err)
		}
	}
	id := rand.Text() + "-"
	return ask(ctx, s, patience, func() (string, error) {
		names, _, err := s.Children(queue) // a request whose answer was lost may have made it
		if err != nil {
			return "", err
		} else if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, id) }); i >= 0 {
			return queue + "/" + names[i], nil
		}
		return s.Create(queue+"/"+id, holder(), zk.FlagEphemeral|zk.FlagSequence, zk.WorldACL(zk.PermAll))
	})
}

// keep returns once mine is gone, or may soon be. It writes, since a server that is
// cut off from the others still answers reads. It gives up after two thirds of the
// session's timeout, which leaves the step a third to stop in.
func (s *session) keep(ctx context.Context, mine string, confirmed time.Time) error {
	for {
		timeout, sent := time.Duration(s.granted.Load())*time.Millisecond, time.Now()
		_, err := ask(ctx, s, time.Until(confirmed.Add(timeout*2/3)), func() (*zk.Stat, error) { return s.Set(mine, holder(), -1) })
		if errors.Is(err, fs.ErrNotExist) {
			return errors.New("its session expired, or its node was removed")
		} else if err != nil {
			return err
		}
		confirmed = sent
		time.Sleep(timeout / 15)
	}
}

// await returns once fewer than n are ahead of mine.
func (s *session) await(ctx context.Context, mine string, n int) error {
	queue, me := path.Split(mine)
	number := func(name string) string { return name[strings.LastIndex(name, "-")+1:] }
	for {
		names, _, changed, err := s.ChildrenW(path.Clean(queue))
		if err == nil && slices.Contains(names, me) && len(slices.DeleteFunc(names, func(name string) bool { return number(name) >= number(me) })) < n {
			return context.Cause(ctx)
		} else if err != nil && !isBroken(err) {
			return err
		}
		var again <-chan time.Time
		if err != nil {
			again = time.After(time.Second)
		}
		select { // keep ends ctx if the connection stays broken
		case <-changed:
		case <-again:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
