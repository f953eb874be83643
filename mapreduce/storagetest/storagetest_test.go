package storagetest_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/internal/files/memfs"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce/storagetest"
)

func TestTheDiskAndMemoryConform(t *testing.T) {
	assert.NoError(t, storagetest.Check(t.Context(), storage.Disk{}, t.TempDir()+"/new"))
	assert.NoError(t, storagetest.Check(t.Context(), &memfs.FS{}, memfs.Root+"new"))
}

// careless overwrites, and reads every file from its start.
type careless struct{ *memfs.FS }

func (c careless) Open(ctx context.Context, name string, _ int64) (io.ReadCloser, error) {
	return c.FS.Open(ctx, name, 0)
}

func (c careless) Rename(ctx context.Context, from, to string) error {
	_ = c.RemoveAll(ctx, to)
	return c.FS.Rename(ctx, from, to)
}

func TestEveryFailureIsListed(t *testing.T) {
	err := storagetest.Check(t.Context(), careless{&memfs.FS{}}, memfs.Root+"new")
	assert.ErrorContains(t, err, "Open at 1 gives the rest")
	assert.ErrorContains(t, err, "Rename ab to file")
	assert.ErrorContains(t, storagetest.Check(t.Context(), storage.Disk{}, t.TempDir()), "must not exist")
}
