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
type Storage interface {
	// Abs gives the one spelling that all names of a file share. The file need
	// not exist.
	Abs(ctx context.Context, name string) (string, error)
	// Stat describes a file or folder.
	Stat(ctx context.Context, name string) (fs.FileInfo, error)
	// List describes what a folder holds, in any order.
	List(ctx context.Context, dir string) ([]fs.FileInfo, error)
	// Open reads a file from offset. The error matches errors.ErrUnsupported
	// for a file that exists but that only Hadoop can read.
	Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error)
	// Create makes a new file and any missing folders above it. Of two calls
	// for one name, one fails. The file is whole once Close returns nil.
	Create(ctx context.Context, name string) (io.WriteCloser, error)
	// MkdirAll makes a folder and any missing folders above it.
	MkdirAll(ctx context.Context, dir string) error
	// Rename moves a file or folder in one step. It fails if to exists.
	Rename(ctx context.Context, from, to string) error
	// RemoveAll removes a file or folder. A missing one is no error.
	RemoveAll(ctx context.Context, name string) error
}
