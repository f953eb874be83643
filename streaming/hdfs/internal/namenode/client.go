// Package namenode is the connection to a name service: it logs in, fails over,
// and repeats calls as Hadoop's own client does. The client library sends its calls
// through it, and library.go holds all that depends on that library's private parts.
package namenode

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Patience is how many times its timeout a call waits for NameNodes that answer
	// but are not ready: in safe mode, too busy, or all standing by.
	Patience = 4
	// rest is how long calls fail at once after an outage, so that cleaning up does
	// not wait all over again. The client library rests for as long.
	rest = 5 * time.Second
)

// Config describes a name service.
type Config struct {
	Addresses []string
	// Dial must give connections that fail when they have waited too long.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Timeout is how long a call is tried while no NameNode answers.
	Timeout time.Duration
	Login   Login
	// ByHostName is whether DataNodes are reached by name rather than by address.
	ByHostName bool
}

// Client makes calls one at a time. It is safe for concurrent use.
type Client struct {
	Config
	life context.Context
	id   [16]byte

	outage    atomic.Pointer[outage]
	pipelines pipelines

	mu      sync.Mutex
	calls   int32
	host    int // the index of the address in use
	session *session
	reached bool // whether a NameNode has ever answered
}

type outage struct {
	err   error
	since time.Time
}

// New returns a client that works until life ends. It opens no connection.
func New(life context.Context, config Config) *Client {
	c := &Client{Config: config, life: life}
	_, _ = rand.Read(c.id[:]) // it never fails
	return c
}

// Resting gives the outage that calls fail with at once, if there is one.
func (c *Client) Resting() error {
	if o := c.outage.Load(); o != nil && time.Since(o.since) < rest {
		return o.err
	}
	return nil
}

// call makes a call, and gives the answer's message.
func (c *Client) call(method string, request message) (message, error) {
	a, err := c.insist(method, request)
	if err == nil && a.refusal != nil {
		err = a.refusal
	}
	return a.body, err
}

// insist repeats a call until a NameNode has carried it out or refused it for good.
// Every try has the same number, by which NameNodes know a change that one of them
// has already made: so a rename whose answer was lost neither fails nor happens twice.
func (c *Client) insist(method string, request message) (answer, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.Resting(); err != nil {
		return answer{}, err
	}
	var notReady error // the last such answer, which says more than a dead neighbour's silence
	id, start := c.nextCall(), time.Now()
	for try, logins, heard := 0, 0, start; ; try++ {
		a, err := c.try(id, try, method, request)
		if _, refused := errors.AsType[loginError](err); refused {
			if logins++; logins == len(c.Addresses) { // it may be only the standby's principal that is amiss
				return a, err
			}
		}
		switch {
		case c.life.Err() != nil:
			return a, fs.ErrClosed
		case err != nil:
			c.failOver()
		case a.refusal == nil || !a.refusal.standby() && !a.refusal.passing():
			return a, nil
		default:
			if notReady, err, heard = a.refusal, a.refusal, time.Now(); a.refusal.standby() {
				c.failOver()
			}
		}
		silent := time.Since(heard) >= c.Timeout
		// A lone NameNode that was never there is more likely misspelt than restarting.
		if silent || time.Since(start) >= Patience*c.Timeout || !c.reached && len(c.Addresses) == 1 {
			if notReady != nil && !silent {
				err = notReady
			}
			err = &Outage{c.Addresses, err}
			c.outage.Store(&outage{err, time.Now()})
			return answer{}, err
		}
		// Each NameNode gets its turn before the pauses begin.
		if round := try / len(c.Addresses); round > 0 {
			select {
			case <-c.life.Done():
			case <-time.After(min(25*time.Millisecond<<min(round, 6), c.Timeout/8)):
			}
		}
	}
}

func (c *Client) nextCall() int32 {
	c.calls = max(c.calls+1, 0) // negative numbers have meanings of their own
	return c.calls
}

// try sends a call once, on the connection in use or else a new one.
func (c *Client) try(id int32, try int, method string, request message) (a answer, err error) {
	if c.session == nil {
		c.session, err = c.connect(c.Addresses[c.host])
	}
	if refusal, ok := err.(*Exception); ok && (refusal.standby() || refusal.passing()) {
		// A NameNode that is catching up does not know the newest tokens.
		c.reached = true
		return answer{refusal: refusal}, nil
	} else if ok {
		return a, loginError{errors.New("the NameNode at " + c.Addresses[c.host] + " refused the login: " + refusal.Error())}
	} else if err != nil {
		return a, err
	}
	a, err = c.session.call(id, try, method, request)
	if c.reached = c.reached || err == nil; err != nil || a.fatal {
		c.hangUp()
	}
	return a, err
}

func (c *Client) hangUp() {
	if c.session != nil {
		_ = c.session.conn.Close()
		c.session = nil
	}
}

func (c *Client) failOver() {
	c.hangUp()
	c.host = (c.host + 1) % len(c.Addresses)
}

// attempt offers a call to each NameNode at most once, and reports whether one took it.
func (c *Client) attempt(method string, request message) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := c.nextCall()
	for try := range c.Addresses {
		if a, err := c.try(id, try, method, request); err == nil && (a.refusal == nil || !a.refusal.standby()) {
			return a.refusal == nil
		}
		c.failOver()
	}
	return false
}
