package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
)

const (
	// rest is how long a name service that failed is left alone. The client
	// library rests each NameNode for as long.
	rest = 5 * time.Second
	// grace lets a call that is under way finish after its context has ended,
	// so that it does not overtake the caller's cleaning up.
	grace = 400 * time.Millisecond
)

// service is one file system: a NameNode, or a name service's several.
type service struct {
	name      string
	addresses []string
	conf      *config
	timeout   time.Duration
	life      context.Context

	outage atomic.Pointer[outage]

	mu     sync.Mutex
	client *gohdfs.Client
}

type outage struct {
	err   error
	since time.Time
}

// query makes a call that is safe to repeat.
func query[T any](ctx context.Context, svc *service, f func(*gohdfs.Client) (T, error)) (T, error) {
	return call(ctx, svc, unanswered, f)
}

// change makes a call that is repeated only if no NameNode took it.
func change(ctx context.Context, svc *service, f func(*gohdfs.Client) error) error {
	_, err := call(ctx, svc, unsent, func(c *gohdfs.Client) (struct{}, error) { return struct{}{}, f(c) })
	return err
}

// call runs f within the timeout. Where another NameNode might take over, it
// tries again after the errors that again accepts.
func call[T any](ctx context.Context, svc *service, again func(error) bool, f func(*gohdfs.Client) (T, error)) (T, error) {
	var zero T
	if svc.life.Err() != nil {
		return zero, fs.ErrClosed
	}
	if o := svc.outage.Load(); o != nil && time.Since(o.since) < rest {
		return zero, o.err
	}
	limited, cancel := context.WithTimeout(ctx, svc.timeout)
	defer cancel()
	cause := timedOut(svc.timeout)
	for limited.Err() == nil {
		repeat := unanswered // nothing is at stake until f runs
		client, err := await(limited, svc.connect)
		result := zero
		if err == nil {
			repeat = again
			result, err = await(limited, func() (T, error) { return f(client) })
		}
		if err != nil && err == limited.Err() {
			break
		}
		if !unanswered(err) {
			return result, err
		}
		if cause = bare(err); len(svc.addresses) == 1 || !repeat(err) || svc.life.Err() != nil {
			break
		}
		sleep(limited, 250*time.Millisecond)
	}
	if ctx.Err() != nil {
		return zero, ctx.Err()
	}
	if svc.life.Err() != nil {
		return zero, fs.ErrClosed
	}
	err := fmt.Errorf("cannot use the NameNode at %s: %w", strings.Join(svc.addresses, " or "), cause)
	svc.outage.Store(&outage{err: err, since: time.Now()})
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

// connect returns the service's one client.
func (svc *service) connect() (*gohdfs.Client, error) {
	queued := time.Now()
	svc.mu.Lock()
	defer svc.mu.Unlock()
	if svc.client != nil {
		return svc.client, nil
	}
	if time.Since(queued) >= svc.timeout {
		return nil, &socketError{peer: svc.name, err: timedOut(svc.timeout)} // the caller has gone
	}
	opts := gohdfs.ClientOptionsFromConf(svc.conf.site)
	if err := svc.login(&opts); err != nil {
		return nil, err
	}
	patience := svc.timeout
	if n := len(svc.addresses); n > 1 {
		patience /= time.Duration(n + 1) // a frozen NameNode must leave time for the others
	}
	opts.Addresses = svc.addresses
	opts.NamenodeDialFunc = dialer(svc.life, "NameNode", patience)
	opts.DatanodeDialFunc = dialer(svc.life, "DataNode", svc.timeout)
	if opts.Token != nil {
		opts.NamenodeDialFunc = withTokenLogin(opts.NamenodeDialFunc)
	}
	client, err := gohdfs.NewClient(opts)
	if err != nil {
		return nil, err
	}
	// The library caches the defaults without a lock, so fetch them before the
	// client is shared. After a silent NameNode, it asks the next one.
	for range svc.addresses {
		if _, err = client.ServerDefaults(); !unanswered(err) {
			break
		}
	}
	if err != nil {
		_ = client.Close()
		if opts.KerberosClient == nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			// The library loses a NameNode's reason for refusing a login.
			err = fmt.Errorf("%w (check that this is its RPC port, and set HADOOP_CONF_DIR if it uses Kerberos)", err)
		}
		return nil, err
	}
	context.AfterFunc(svc.life, func() { _ = client.Close() })
	svc.client = client
	return client, nil
}

func (svc *service) mkdirAll(ctx context.Context, dir string) error {
	_, err := query(ctx, svc, func(c *gohdfs.Client) (struct{}, error) {
		return struct{}{}, c.MkdirAll(dir, 0o777&^svc.conf.umask)
	})
	return err
}
