package commit

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/mapreduce"
)

// Uploads says where the files of a result on an Uploader belong. It can be sent
// to tasks. The zero value is that of any other storage.
type Uploads struct {
	Run string
	// Folders gives the place of each table that is replaced apart. That of "" takes the rest.
	Folders map[string]string
	// StageBad says that the commit must be able to read the bad records.
	StageBad bool
}

// Uploads tells a task how to write the result.
func (o *Output) Uploads() Uploads {
	if o.uploader == nil {
		return Uploads{}
	}
	u := Uploads{Run: o.id, Folders: map[string]string{"": o.dir}, StageBad: o.mode == ReplaceFolders}
	for _, t := range o.folders {
		u.Folders[t.table] = t.dir
	}
	return u
}

// ticketHeader starts a staged file that stands for an upload.
func ticketHeader(run string) string { return "sluice upload 1 " + run + "\n" }

// Closing a file takes several round trips, and a task may write thousands, so its
// writer goes on meanwhile if there is memory for that.
const (
	closingAtOnce = 32
	// smallFile is how much is held back before an upload starts. There is always room for it.
	smallFile = 128 << 10
)

// Stage is storage on which to write a result. On an Uploader a file that is
// created below the staging folder is uploaded to its final name, unfinished, and
// only its ticket is staged.
type Stage struct {
	mapreduce.Storage
	dir     string
	uploads Uploads

	ctx     context.Context // of the uploads
	cancel  context.CancelFunc
	closing *errgroup.Group
	bytes   atomic.Int64 // of the large files that are closing
	mu      sync.RWMutex // keeps a file from joining closing once Close waits for it
	closed  bool
}

// Stage gives the stage whose folder is dir. The caller closes it.
func (u Uploads) Stage(ctx context.Context, store mapreduce.Storage, dir string) *Stage {
	s := &Stage{Storage: store, dir: dir, uploads: u}
	ctx, s.cancel = context.WithCancel(ctx)
	s.closing, s.ctx = errgroup.WithContext(ctx)
	s.closing.SetLimit(closingAtOnce)
	return s
}

// Close waits until every file that has been closed is staged.
func (s *Stage) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	defer s.cancel()
	return s.closing.Wait()
}

// Create implements mapreduce.Storage.
func (s *Stage) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	rel, below := strings.CutPrefix(name, s.dir+"/")
	table, rest, _ := strings.Cut(rel, "/")
	if !below || s.uploads.Run == "" || s.uploads.StageBad && table == record.BadFolder {
		return s.Storage.Create(ctx, name)
	}
	target := storage.Join(s.uploads.Folders[""], rel)
	if dir, apart := s.uploads.Folders[table]; apart {
		target = storage.Join(dir, rest)
	}
	uploader, err := storage.UploaderFor(s.Storage, target)
	if err != nil {
		return nil, err
	}
	// The upload ends with the stage, and until it is closed with the caller.
	own, cancel := context.WithCancel(context.WithoutCancel(ctx))
	withStage := context.AfterFunc(s.ctx, cancel)
	return &stagedUpload{
		stage: s, ctx: own, uploader: uploader, name: name, target: target,
		leaveCaller: context.AfterFunc(ctx, cancel), release: func() { withStage(); cancel() },
	}, nil
}

type stagedUpload struct {
	stage        *Stage
	ctx          context.Context
	uploader     mapreduce.Uploader
	name, target string
	leaveCaller  func() bool
	release      func()

	held   bytes.Buffer // until the upload starts
	size   int64
	upload mapreduce.Upload
	err    error
	closed bool
}

func (f *stagedUpload) Write(p []byte) (n int, _ error) {
	switch f.size += int64(len(p)); {
	case f.closed:
		return 0, fs.ErrClosed
	case f.upload == nil && f.held.Len()+len(p) <= smallFile:
		return f.held.Write(p)
	}
	if f.start(); f.err == nil {
		n, f.err = f.upload.Write(p)
	}
	return n, f.cause()
}

func (f *stagedUpload) start() {
	if f.upload != nil || f.err != nil {
		return
	}
	if f.upload, f.err = f.uploader.Upload(f.ctx, f.target); f.err == nil {
		_, f.err = f.held.WriteTo(f.upload)
	}
}

func (f *stagedUpload) Close() error {
	if f.closed {
		return nil
	}
	f.closed = true
	s, large := f.stage, max(f.size-smallFile, 0)
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.bytes.Add(large) > mem.Share(f.ctx)/2 && large > 0 || f.err != nil || s.closed || s.ctx.Err() != nil {
		s.bytes.Add(-large)
		defer f.leaveCaller()
		return f.finish()
	}
	f.leaveCaller()
	s.closing.Go(func() error {
		defer s.bytes.Add(-large)
		return f.finish()
	})
	return nil
}

// cause gives the file's error or, if that of another file has stopped it, that one.
func (f *stagedUpload) cause() error {
	if f.err == nil {
		return nil
	}
	return cmp.Or(context.Cause(f.stage.ctx), f.err)
}

func (f *stagedUpload) finish() error {
	defer f.release()
	f.err = cmp.Or(f.err, f.stage.ctx.Err())
	if f.start(); f.upload != nil {
		f.err = cmp.Or(f.err, f.upload.Close())
	}
	if f.err != nil {
		return f.cause()
	}
	_, err := storage.WriteFile(f.ctx, f.stage.Storage, f.name, strings.NewReader(ticketHeader(f.stage.uploads.Run)+f.upload.Ticket()))
	return err
}
