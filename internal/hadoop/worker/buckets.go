package worker

import (
	"cmp"
	"context"
	"maps"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
)

// settleStorage lets a task of Hadoop's open buckets only as submit has said. Hadoop's
// configuration may name another server than the node's environment does.
func (w *worker) settleStorage() {
	if !w.env.hadoop() {
		return
	}
	own := w.fs
	w.fs = maps.Clone(own)
	for scheme, store := range own {
		d, ok := store.(contract.Delegable)
		if dir := w.manifest.Access[scheme]; ok && dir != "" {
			w.fs[scheme] = d.WithAccess(func(ctx context.Context) ([]byte, error) { return contract.ReadAccess(ctx, own, dir) })
		} else if ok {
			delete(w.fs, scheme)
		}
	}
}

// staging runs body, and then waits for the files that it has written. Those for a
// bucket are uploaded there, and Hadoop commits only their tickets.
func (w *worker) staging(ctx context.Context, body func() error) error {
	if w.stage = w.fs; w.manifest.Uploads.Run == "" {
		return body()
	}
	dir, err := w.attemptDir()
	if err != nil {
		return err
	}
	stage := w.manifest.Uploads.Stage(ctx, w.fs, dir)
	w.stage = stage
	return cmp.Or(body(), stage.Close())
}

// ReadRange implements [storage.Ranger].
func (c countingStorage) ReadRange(ctx context.Context, name, etag string, p []byte, offset int64) error {
	defer c.n.Add(int64(len(p)))
	return c.Storage.(storage.Ranger).ReadRange(ctx, name, etag, p, offset)
}
