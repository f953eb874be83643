package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/sluice/sluice/mapreduce"
)

// AsRenamer gives s as a storage that can rename. A mapreduce.Uploader does so by
// copying, which suits small files: each appears whole, but a folder does not.
func AsRenamer(s mapreduce.Storage) (mapreduce.Renamer, error) {
	switch r := s.(type) {
	case mapreduce.Renamer:
		return r, nil
	case mapreduce.Uploader:
		return copier{s}, nil
	}
	return nil, fmt.Errorf("its storage, %T, has no Rename method, which an output needs", s)
}

type copier struct{ mapreduce.Storage }

func (c copier) Rename(ctx context.Context, from, to string) error {
	info, err := c.Stat(ctx, from)
	if err != nil {
		return err
	}
	if _, err := c.Stat(ctx, to); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or[error](err, &fs.PathError{Op: "rename", Path: to, Err: fs.ErrExist})
	}
	if err := c.copy(ctx, from, to, info); err != nil {
		return err
	}
	return c.RemoveAll(ctx, from)
}

func (c copier) copy(ctx context.Context, from, to string, info fs.FileInfo) error {
	if !info.IsDir() {
		_, err := Split{File: File{Path: from}}.Source(ctx, c.Storage).Copy(c.Storage, to)
		return err
	}
	infos, err := c.List(ctx, from)
	if err == nil && len(infos) == 0 {
		return c.MkdirAll(ctx, to)
	}
	return cmp.Or(err, InParallel(ctx, len(infos), func(ctx context.Context, i int) error {
		return c.copy(ctx, Join(from, infos[i].Name()), Join(to, infos[i].Name()), infos[i])
	}))
}
