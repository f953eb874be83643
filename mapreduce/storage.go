package mapreduce

import (
	"context"
	"io"
	"io/fs"
)

// Storage is a file system that holds inputs, outputs and side files. Names are
// whole, as the user wrote them ("hdfs://namenode/logs"), and their elements are
// joined with "/". Errors match fs.ErrNotExist and fs.ErrExist where those
// apply. A Storage is safe for concurrent use; an open file is not.
//
// A Storage says what else it can do by also being a [Renamer] or an [Uploader],
// one of which it must be to hold an output, a [Syncer] or a [Protector].
// The further methods of packages hdfs and s3 are for submit, and no other storage needs them.
type Storage interface {
	// Abs gives the one spelling that all names of a file share. The file need
	// not exist.
	Abs(ctx context.Context, name string) (string, error)
	// Stat describes a file or folder. A file must have its Size and ModTime, by which
	// a change is noticed.
	Stat(ctx context.Context, name string) (fs.FileInfo, error)
	// List describes what a folder holds, in any order, with the names that start
	// with "." or "_".
	List(ctx context.Context, dir string) ([]fs.FileInfo, error)
	// Open reads a file from offset, which may be its size. The error matches
	// errors.ErrUnsupported for a file that exists but that only Hadoop can read.
	Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error)
	// Create makes a new file and any missing folders above it. Of two calls
	// for one name, one fails. The file is whole once Close returns nil.
	Create(ctx context.Context, name string) (io.WriteCloser, error)
	// MkdirAll makes a folder and any missing folders above it.
	MkdirAll(ctx context.Context, dir string) error
	// RemoveAll removes a file or folder. A missing one is no error.
	RemoveAll(ctx context.Context, name string) error
}

// Renamer is a [Storage] that moves folders as well as files.
type Renamer interface {
	// Rename moves a file or folder in one step. It fails if to exists, or if the
	// folder above to does not.
	Rename(ctx context.Context, from, to string) error
}

// Uploader is a [Storage], such as a bucket, that cannot rename but can finish an
// upload later. A file that it creates appears only once it is whole, so it may be
// Close that finds the name taken.
type Uploader interface {
	// Upload starts a file that stays out of sight, even once it is closed.
	Upload(ctx context.Context, name string) (Upload, error)
	// Finish makes an upload appear, in place of any file of that name. It may be
	// called by another process, and more than once. The error for an upload that
	// was discarded matches fs.ErrNotExist.
	Finish(ctx context.Context, name, ticket string) error
	// Discard drops the unfinished uploads below dir.
	Discard(ctx context.Context, dir string) error
	// Swap replaces the text of a small file in one step, or removes the file if
	// text is empty. The error matches fs.ErrNotExist unless the file held old.
	Swap(ctx context.Context, name, old, text string) error
}

// Upload is a file that waits for [Uploader.Finish].
type Upload interface {
	io.WriteCloser
	// Ticket identifies the upload, once Close has returned nil.
	Ticket() string
}

// Syncer is a [Storage] whose changes may be lost in a power cut until they are synced.
type Syncer interface {
	// Sync makes the contents of files, and the entries of folders, durable.
	Sync(ctx context.Context, names ...string) error
}

// Protector is a [Storage] whose folders have owners, permissions or quotas.
type Protector interface {
	// MkdirPrivate makes a folder that only its owner can enter, and any above it.
	MkdirPrivate(ctx context.Context, dir string) error
	// CopyProtection gives the folder dst the protection of src, which it is to replace.
	// If some of that cannot be copied, dst is left no more open than src, and the
	// error matches errors.ErrUnsupported. The run then keeps src, and replaces only
	// its contents. Any other error refuses the run.
	CopyProtection(ctx context.Context, src, dst string) error
}
