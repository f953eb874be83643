package hdfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
)

// chunkSize is how much is moved for each wait on the client library. A call
// that is abandoned keeps its buffer, so the caller's is never lent.
const chunkSize = 256 << 10

// readRetries is how often a block is asked for again when none of its DataNodes gave it.
const readRetries = 3

// Open reads a file from offset. Readers are independent, each with its own
// connection to a DataNode. The error for an erasure-coded file matches
// [errors.ErrUnsupported].
func (s *Storage) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	svc, path, err := s.locate(name)
	if err == nil && offset < 0 {
		err = fs.ErrInvalid
	}
	r := &reader{ctx: ctx, svc: svc, name: name, path: path, next: offset}
	if err == nil {
		err = r.open()
	}
	if err != nil {
		return nil, pathError("open", name, err)
	}
	return r, nil
}

type reader struct {
	ctx        context.Context
	svc        *service
	name, path string

	file    *gohdfs.FileReader
	busy    sync.Mutex // held while file is in use
	opened  int64      // the offset at which file was opened
	next    int64      // the offset after what has been fetched
	retries int        // since a byte last came
	buf     []byte
	unread  []byte
	err     error // what follows unread
}

// open sets r.file, at r.next.
func (r *reader) open() error {
	offset := r.next
	file, err := call(r.ctx, r.svc, func(c *gohdfs.Client) (*gohdfs.FileReader, error) {
		file, err := c.Open(r.path)
		switch {
		case err != nil:
			return nil, err
		case file.Stat().IsDir():
			return nil, errIsFolder
		case erasureCoded(file.Stat()):
			return nil, errErasureCoded
		}
		// An empty read asks where the blocks are, here under the timeout.
		if _, err := file.Read(nil); err != nil && err != io.EOF {
			return nil, err
		}
		return file, nil
	})
	if err != nil {
		return err
	}
	if r.file != nil && status(r.file.Stat()).GetFileId() != status(file.Stat()).GetFileId() {
		return errors.New("the file was replaced while it was being read")
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		r.err = io.EOF // it only refuses to go past the end
	}
	r.file, r.opened = file, offset
	return nil
}

func (r *reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.fetch()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// fetch sets r.unread, r.err or both.
func (r *reader) fetch() {
	size := r.file.Stat().Size()
	if r.buf == nil {
		r.buf = make([]byte, min(chunkSize, max(size-r.next, 0)+4096))
	}
	file, buf := r.file, r.buf
	n, err := await(r.ctx, func() (n int, err error) {
		r.busy.Lock()
		defer r.busy.Unlock()
		// Stop short of the end: the library is slow to fill a last few bytes.
		for err == nil && n <= len(buf)/4*3 {
			var more int
			more, err = file.Read(buf[n:])
			n += more
		}
		return n, err
	})
	r.unread, r.next = buf[:n], r.next+int64(n)
	switch {
	case err == nil:
	case err == io.EOF && r.next >= size:
		r.err = io.EOF
	case err == io.EOF:
		r.err = pathError("read", r.name, io.ErrUnexpectedEOF)
	case r.next > r.opened && r.ctx.Err() == nil && !errors.Is(err, os.ErrDeadlineExceeded):
		// Under a slow reader, DataNodes hang up, blocks move and their tokens expire.
		r.retries = 0
		r.reopen()
	case r.retries < readRetries && r.ctx.Err() == nil && !errors.Is(err, os.ErrDeadlineExceeded):
		// No copy of the block could be read, but a DataNode may be restarting, or a new NameNode not know them all.
		r.retries++
		sleep(r.ctx, min(time.Duration(r.retries)*time.Second, r.svc.timeout/10))
		r.reopen()
	default:
		r.err = pathError("read", r.name, err)
	}
}

func (r *reader) reopen() {
	_ = r.file.Close()
	if err := r.open(); err != nil {
		r.err = pathError("read", r.name, err)
	}
}

func (r *reader) Close() error {
	r.unread, r.err = nil, pathError("read", r.name, fs.ErrClosed)
	if file := r.file; file != nil {
		r.file = nil
		go func() { // an abandoned read may hold the file until its socket times out
			r.busy.Lock()
			defer r.busy.Unlock()
			_ = file.Close()
		}()
	}
	return nil
}
