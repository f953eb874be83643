package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/sluice/sluice/streaming/hdfs/internal/namenode"
)

const (
	// blockTries is how often a block is sent before the file is given up.
	blockTries = 8
	// probeTime is how long a DataNode under suspicion has to show that it runs.
	probeTime = 5 * time.Second
)

// mend answers a failure to send the current block by sending all of it again, to
// other DataNodes. The library's own recovery never tells the NameNode of the new
// pipeline, and cannot help a block that has one copy or has yet to start.
func (w *writer) mend(err error) error {
	var broken error // the first pipeline's failure, which says most
	for dead := false; err != nil; err = w.resend() {
		w.tries++
		refusal, _ := errors.AsType[*namenode.Exception](bare(err))
		switch noNodes := refusal != nil && refusal.Class == "IOException"; {
		case w.ctx.Err() != nil:
			return w.ctx.Err()
		case gohdfs.IsErrWritePipelineFailed(err):
			broken, dead = cmp.Or(broken, err), w.exclude()
			if w.sent.err != nil {
				return fmt.Errorf("%w, and no copy of the block could be kept to send again: %v", broken, w.sent.err)
			}
			if w.tries >= blockTries {
				return broken
			}
			if err := w.dropBlock(); err != nil {
				return fmt.Errorf("%w, and the block cannot be sent again: %v", broken, bare(err))
			}
		case noNodes && !dead && w.tries < blockTries:
			w.svc.names.Readmit() // they may be back, or were wrongly suspected
		case noNodes && broken != nil:
			return fmt.Errorf("%w, and no other DataNode can take the block", broken)
		default:
			return err
		}
	}
	return nil
}

// exclude keeps the next blocks from the DataNodes of the broken pipeline that are
// dead, and reports whether any is. The error does not tell which one failed.
func (w *writer) exclude() bool {
	var dead atomic.Bool
	var probes sync.WaitGroup
	pipeline := w.svc.names.Pipeline(w.id)
	for _, address := range pipeline {
		probes.Go(func() {
			if !w.alive(address) {
				w.svc.names.Exclude(w.id, address)
				dead.Store(true)
			}
		})
	}
	probes.Wait()
	if !dead.Load() && w.tries > 1 && len(pipeline) > 0 { // one runs, but is sick: try without each in turn
		w.svc.names.Exclude(w.id, pipeline[w.tries%len(pipeline)])
	}
	return dead.Load()
}

// alive reports whether a DataNode hangs up on a caller that has nothing to say.
// A frozen one would still accept the connection.
func (w *writer) alive(address string) bool {
	deadline := time.Now().Add(min(probeTime, w.svc.timeout))
	conn, err := (&net.Dialer{Deadline: deadline}).DialContext(w.ctx, "tcp", address)
	if err != nil {
		return w.ctx.Err() != nil
	}
	defer func() { _ = conn.Close() }()
	if err = cmp.Or(conn.SetDeadline(deadline), conn.(*net.TCPConn).CloseWrite()); err == nil {
		_, err = await(w.ctx, func() (int64, error) { return io.Copy(io.Discard, conn) })
	}
	return err == nil || w.ctx.Err() != nil
}

// dropBlock takes the file back to the end of its last whole block.
func (w *writer) dropBlock() error {
	if err := w.use(w.file.Abandon); err != nil {
		return err
	}
	err := w.untilReported(func() (bool, error) {
		return call(w.ctx, w.svc, func(c *gohdfs.Client) (bool, error) { return w.svc.names.Complete(w.path, c.Name(), w.id) })
	})
	if err != nil {
		return err
	}
	return w.reopen()
}

func (w *writer) resend() error {
	if w.sent.err != nil {
		return w.sent.err
	}
	block := w.sent.reader()
	for buf := make([]byte, chunkSize); ; {
		n, err := block.Read(buf)
		if err != nil && err != io.EOF {
			return err
		}
		if n == 0 {
			return nil
		}
		if err := w.send(buf[:n]); err != nil {
			return err
		}
	}
}
