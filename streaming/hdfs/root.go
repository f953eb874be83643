package hdfs

import (
	"context"
	"io/fs"
)

// Root returns the default file system, from its root. It is a constructor for
// a job's container, which closes it:
//
//	job.Share(func(c *di.Container) { di.Provide(c, hdfs.Root) })
//
// A field of type fs.FS then gets it, and a test can bind an fstest.MapFS instead.
func Root(ctx context.Context) fs.FS {
	s := New(Options{})
	return root{s.FS(ctx, "hdfs:///"), s}
}

type root struct {
	fs.FS
	storage *Storage
}

func (r root) Close() error { return r.storage.Close() }
