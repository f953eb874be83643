package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"sync/atomic"
	"time"
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// dialer returns a dial function whose connections fail when they have waited
// for patience, and are closed when life ends. The client library's own
// deadlines miss the handshake with a DataNode, and are not renewed by progress.
func dialer(life context.Context, role string, patience time.Duration, counts *received) dialFunc {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: patience}).DialContext(life, network, address)
		if err != nil {
			return nil, err
		}
		s := &socket{Conn: conn, life: life, peer: role + " " + address, patience: patience}
		if counts != nil {
			s.received = counts.from(conn.RemoteAddr())
		}
		s.release = context.AfterFunc(life, func() { _ = conn.Close() })
		return s, nil
	}
}

type socket struct {
	net.Conn
	life     context.Context
	peer     string
	patience time.Duration
	release  func() bool
	received *atomic.Int64 // nil for a NameNode
}

func (s *socket) Read(p []byte) (int, error) {
	_ = s.SetReadDeadline(time.Now().Add(s.patience)) // only fails if Read will
	n, err := s.Conn.Read(p)
	if s.received != nil {
		s.received.Add(int64(n))
	}
	return n, s.check(err)
}

func (s *socket) Write(p []byte) (int, error) {
	_ = s.SetWriteDeadline(time.Now().Add(s.patience))
	n, err := s.Conn.Write(p)
	return n, s.check(err)
}

// SetDeadline stops the client library from clearing the deadlines.
func (s *socket) SetDeadline(time.Time) error { return nil }

func (s *socket) Close() error {
	s.release()
	return s.Conn.Close()
}

// check closes a failed connection, which the client library forgets when it
// turns to another DataNode. It also hides io.EOF, which the library would pass
// on as the end of the file.
func (s *socket) check(err error) error {
	switch {
	case err == nil:
		return nil
	case s.life.Err() != nil:
		err = fs.ErrClosed
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = timedOut(s.patience)
	case err == io.EOF:
		err = errors.New("the connection was closed")
	}
	_ = s.Close()
	return &socketError{peer: s.peer, err: err}
}

type socketError struct {
	peer string
	err  error
}

func (e *socketError) Error() string { return e.peer + ": " + e.err.Error() }
func (e *socketError) Unwrap() error { return e.err }

func timedOut(d time.Duration) error {
	return fmt.Errorf("no answer in %v: %w", d.Round(time.Millisecond), os.ErrDeadlineExceeded)
}
