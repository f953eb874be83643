package commit

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/files/storage"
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

const (
	// Files up to smallFile are sent while their writer goes on, since that takes
	// several round trips and a task may write thousands.
	smallFile   = 128 << 10
	smallAtOnce = 32
)

// Stage is storage on which to write a result. On an Uploader a file that is
// created below the staging folder is uploaded to its final name, unfinished, and
// only its ticket is staged.
type Stage struct {
	mapreduce.Storage
	dir     string
	uploads Uploads

	ctx    context.Context // of the small files
	cancel context.CancelFunc
	small  *errgroup.Group
	mu     sync.RWMutex // keeps a file from joining small once Close waits for it
	closed bool
}

// Stage gives the stage whose folder is dir. The caller closes it.
func (u Uploads) Stage(ctx context.Context, store mapreduce.Storage, dir string) *Stage {
	s := &Stage{Storage: store, dir: dir, uploads: u}
	ctx, s.cancel = context.WithCancel(ctx)
	s.small, s.ctx = errgroup.WithContext(ctx)
	s.small.SetLimit(smallAtOnce)
	return s
}

// Close waits until every file that has been closed is staged.
func (s *Stage) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	defer s.cancel()
	return s.small.Wait()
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
	return &stagedUpload{stage: s, ctx: ctx, uploader: uploader, name: name, target: target}, nil
}

type stagedUpload struct {
	stage        *Stage
	ctx          context.Context
	uploader     mapreduce.Uploader
	name, target string

	held   bytes.Buffer // until the upload starts
	upload mapreduce.Upload
	err    error
	closed bool
}

func (f *stagedUpload) Write(p []byte) (n int, _ error) {
	switch {
	case f.closed:
		return 0, fs.ErrClosed
	case f.upload == nil && f.held.Len()+len(p) <= smallFile:
		return f.held.Write(p)
	}
	if f.start(); f.err == nil {
		n, f.err = f.upload.Write(p)
	}
	return n, f.err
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
	if f.closed = true; f.upload != nil || f.err != nil {
		return f.finish()
	}
	s := f.stage
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.closed {
		return &fs.PathError{Op: "write", Path: f.target, Err: fs.ErrClosed}
	}
	if err := context.Cause(s.ctx); err != nil {
		return err // that of an earlier file
	}
	f.ctx = s.ctx
	s.small.Go(f.finish)
	return nil
}

func (f *stagedUpload) finish() error {
	if f.start(); f.upload != nil {
		f.err = cmp.Or(f.err, f.upload.Close())
	}
	if f.err != nil {
		return f.err
	}
	_, err := storage.WriteFile(f.ctx, f.stage.Storage, f.name, strings.NewReader(ticketHeader(f.stage.uploads.Run)+f.upload.Ticket()))
	return err
}
