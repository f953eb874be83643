package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
)

// Create makes a new file and any missing folders above it. The file is whole,
// and on the DataNodes' disks, once Close returns nil.
// Otherwise Close removes it, if the NameNode answers.
// The error for a file that would be erasure-coded matches [errors.ErrUnsupported].
func (s *Storage) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	svc, file, err := s.locate(name)
	w := &writer{ctx: ctx, svc: svc, name: name, path: file}
	if err == nil {
		err = w.create()
	}
	if err != nil {
		return nil, pathError("create", name, err)
	}
	return w, nil
}

type writer struct {
	ctx        context.Context
	svc        *service
	name, path string

	file      *gohdfs.FileWriter
	id        uint64     // the NameNode's number for file, once known
	busy      sync.Mutex // held while file is in use
	buf       []byte
	blockSize int64
	room      int64 // what the current block still takes
	err       error // the first failure: the library would complete the file without what it lost
	closed    bool

	sent  blockCopy // of the current block
	tries int       // that have failed to send it
	done  func()    // ends the NameNode client's care of the file
}

func (w *writer) create() (err error) {
	conf := w.svc.conf
	create := func(c *gohdfs.Client) (*gohdfs.FileWriter, error) {
		defaults, err := c.ServerDefaults()
		if err != nil {
			return nil, err
		}
		return c.CreateFile(w.path, cmp.Or(int(conf.replication), defaults.Replication),
			cmp.Or(conf.blockSize, defaults.BlockSize), 0o666&^conf.umask)
	}
	w.file, err = call(w.ctx, w.svc, create)
	if errors.Is(err, fs.ErrNotExist) {
		if err = w.svc.mkdirAll(w.ctx, path.Dir(w.path)); err == nil {
			w.file, err = call(w.ctx, w.svc, create)
		}
	}
	if err != nil {
		return err
	}
	// A file takes its folder's coding, and the library would write plain blocks.
	info, err := call(w.ctx, w.svc, func(c *gohdfs.Client) (fs.FileInfo, error) { return c.Stat(w.path) })
	if err == nil {
		w.blockSize = int64(status(info).GetBlocksize())
		w.room = w.blockSize
		if w.id = status(info).GetFileId(); erasureCoded(info) {
			err = errErasureCoded
		}
	}
	if err != nil {
		w.discard()
		return err
	}
	w.done = w.svc.names.Writing(w.id)
	return nil
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.closed {
		return 0, pathError("write", w.name, fs.ErrClosed)
	}
	for n < len(p) && w.err == nil {
		more := min(len(p)-n, chunkSize-len(w.buf))
		w.buf = append(w.buf, p[n:n+more]...)
		if len(w.buf) == chunkSize {
			w.flush()
		}
		if w.err == nil {
			n += more
		}
	}
	return n, pathError("write", w.name, w.err)
}

func (w *writer) flush() {
	for rest := w.buf; w.err == nil && len(rest) > 0; {
		if w.room == 0 {
			w.err = w.nextBlock()
			continue
		}
		part := rest[:min(int64(len(rest)), w.room)]
		w.sent.add(part)
		w.err = w.mend(w.send(part))
		rest, w.room = rest[len(part):], w.room-int64(len(part))
	}
	w.buf = w.buf[:0]
}

func (w *writer) send(p []byte) error {
	return w.use(func() error {
		_, err := w.file.Write(p)
		return err
	})
}

// nextBlock completes the file and opens it again, so that a block that fails is
// always the first that the library's writer has had.
func (w *writer) nextBlock() error {
	if err := w.complete(); err != nil {
		return err
	}
	w.sent.reset()
	w.room, w.tries = w.blockSize, 0
	return w.reopen()
}

func (w *writer) reopen() error {
	file, err := call(w.ctx, w.svc, func(c *gohdfs.Client) (*gohdfs.FileWriter, error) {
		info, err := c.Stat(w.path)
		if err != nil {
			return nil, err
		}
		if status(info).GetFileId() != w.id {
			return nil, errors.New("the file was replaced while it was being written")
		}
		return c.Append(w.path)
	})
	if err == nil {
		w.file = file
	}
	return err
}

func (w *writer) use(f func() error) error {
	_, err := await(w.ctx, func() (struct{}, error) {
		w.busy.Lock()
		defer w.busy.Unlock()
		return struct{}{}, f()
	})
	return err
}

// Close completes the file. Closing again gives the same result.
func (w *writer) Close() error {
	if !w.closed {
		w.closed = true
		if w.flush(); w.err == nil {
			w.err = w.complete()
		}
		if w.err != nil {
			w.discard()
		}
		w.sent.close()
		w.done()
	}
	return pathError("close", w.name, w.err)
}

// complete has the DataNodes sync the last block to their disks, and waits until
// the NameNode has heard of it. Until then, the file's length is not final.
func (w *writer) complete() error {
	for {
		err := w.use(w.file.Sync)
		if err == nil {
			err = w.untilReported(func() (bool, error) {
				if err := w.use(w.file.Close); !gohdfs.IsErrReplicating(err) {
					return true, err
				}
				return false, nil
			})
		}
		if !gohdfs.IsErrWritePipelineFailed(err) {
			return err
		}
		if err := w.mend(err); err != nil {
			return err
		}
	}
}

// untilReported tries to complete the file until the NameNode agrees to.
func (w *writer) untilReported(complete func() (bool, error)) error {
	var refused time.Time
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		if done, err := complete(); done || err != nil {
			return err
		}
		if refused.IsZero() { // the call itself may have waited out a failover
			refused = time.Now()
		}
		if time.Since(refused) > w.svc.timeout {
			return fmt.Errorf("no DataNode reported the last block to the NameNode in %v", w.svc.timeout)
		}
		sleep(w.ctx, pause)
	}
}

// discard drops the unfinished file, whose lease the client would renew for ever.
func (w *writer) discard() {
	go func() { // an abandoned write may hold the file until its socket times out
		w.busy.Lock()
		defer w.busy.Unlock()
		_ = w.file.Abandon()
	}()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), grace)
	defer cancel()
	_ = do(ctx, w.svc, func(c *gohdfs.Client) error {
		info, err := c.Stat(w.path)
		if err != nil || w.id != 0 && w.id != status(info).GetFileId() {
			return err // the name has passed to another file
		}
		return c.Remove(w.path)
	})
}
