package worker

import (
	"context"

	"github.com/sluice/sluice/internal/files/storage"
)

// ReadRange implements [storage.Ranger].
func (c countingStorage) ReadRange(ctx context.Context, name, etag string, p []byte, offset int64) error {
	defer c.n.Add(int64(len(p)))
	return c.Storage.(storage.Ranger).ReadRange(ctx, name, etag, p, offset)
}
