package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/sluice/sluice/streaming/hdfs/internal/namenode"
)

// grace lets a call that is under way finish after its context has ended,
// so that it does not overtake the caller's cleaning up.
const grace = 400 * time.Millisecond

// service is one file system: a NameNode, or a name service's several.
type service struct {
	name      string
	addresses []string
	conf      *config
	timeout   time.Duration
	life      context.Context
	received  *received

	mu     sync.Mutex
	names  *namenode.Client // set before client is, and then never again
	client *gohdfs.Client
}

// do is call for a function that has no result.
func do(ctx context.Context, svc *service, f func(*gohdfs.Client) error) error {
	_, err := call(ctx, svc, func(c *gohdfs.Client) (struct{}, error) { return struct{}{}, f(c) })
	return err
}

// call runs f, until ctx ends.
func call[T any](ctx context.Context, svc *service, f func(*gohdfs.Client) (T, error)) (zero T, _ error) {
	// Calls to a NameNode limit themselves, but those to a key server do not.
	limit := (namenode.Patience + 2) * svc.timeout
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result, err := await(limited, func() (T, error) {
		client, err := svc.connect()
		if err != nil {
			return zero, err
		}
		return f(client)
	})
	switch {
	case err == nil:
		return result, nil
	case svc.life.Err() != nil:
		return zero, fs.ErrClosed
	case ctx.Err() != nil && namenode.Unanswered(err):
		return zero, ctx.Err()
	case ctx.Err() == nil && err == limited.Err():
		return zero, timedOut(limit)
	}
	return zero, err
}

// await runs f, which knows no context, and stops waiting for it soon after ctx
// ends. It then returns ctx.Err() itself, and f may still be running.
func await[T any](ctx context.Context, f func() (T, error)) (T, error) {
	var zero, result T
	if ctx.Err() != nil {
		return zero, ctx.Err()
	}
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = f()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return result, err
	case <-time.After(grace):
		return zero, ctx.Err()
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// connect returns the service's one client, unless it has just had an outage.
func (svc *service) connect() (*gohdfs.Client, error) {
	svc.mu.Lock()
	defer svc.mu.Unlock()
	if svc.life.Err() != nil {
		return nil, fs.ErrClosed
	}
	if svc.client != nil {
		return svc.client, svc.names.Resting()
	}
	opts := svc.conf.libraryOptions()
	opts.DatanodeDialFunc = dialer(svc.life, "DataNode", svc.timeout, svc.received)
	if svc.names == nil {
		login, err := svc.login()
		if err != nil {
			return nil, err
		}
		patience := svc.timeout
		if n := len(svc.addresses); n > 1 {
			patience /= time.Duration(n + 1) // a frozen NameNode must leave time for the others
		}
		svc.names = namenode.New(svc.life, namenode.Config{
			Addresses: svc.addresses, Dial: dialer(svc.life, "NameNode", patience, nil),
			Timeout: svc.timeout, Login: login, ByHostName: opts.UseDatanodeHostname,
		})
	}
	client, err := svc.names.Library(opts)
	if err != nil {
		return nil, err
	}
	// The library caches the defaults without a lock, so fetch them before the client is shared.
	if _, err = client.ServerDefaults(); err != nil {
		_ = client.Close()
		_, undialled := errors.AsType[*net.OpError](err)
		if _, connected := errors.AsType[*socketError](err); !svc.conf.kerberos() && (connected || !undialled) && !errors.Is(err, os.ErrDeadlineExceeded) {
			err = fmt.Errorf("%w (check that this is its RPC port, and set HADOOP_CONF_DIR if it uses Kerberos)", bare(err))
		}
		return nil, err
	}
	context.AfterFunc(svc.life, func() { _ = client.Close() })
	svc.client = client
	return client, nil
}

func (svc *service) mkdirAll(ctx context.Context, dir string) error {
	return do(ctx, svc, func(c *gohdfs.Client) error { return c.MkdirAll(dir, 0o777&^svc.conf.umask) })
}
