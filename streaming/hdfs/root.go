package hdfs

import (
	"context"
	"io/fs"
	"path"

	gohdfs "github.com/colinmarc/hdfs/v2"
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

// MkdirPrivate makes a folder that only its owner can enter. Missing folders
// above it are made as by [Storage.MkdirAll].
func (s *Storage) MkdirPrivate(ctx context.Context, dir string) error {
	svc, name, err := s.locate(dir)
	if err == nil {
		err = svc.mkdirAll(ctx, path.Dir(name))
	}
	if err == nil {
		err = change(ctx, svc, func(c *gohdfs.Client) error { return c.Mkdir(name, 0o700) })
	}
	return pathError("mkdir", dir, err)
}
