package commit

import (
	"errors"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/hdfs"
)

func TestOnHDFS(t *testing.T) {
	nameNode := hadooptest.HDFS(t).NameNode
	client := hdfs.New(hdfs.Options{ConfDir: hadooptest.HDFS(t).ConfDir, Timeout: 2 * time.Minute})
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	ctx, store := t.Context(), storage.Mux{"hdfs": client}
	parent := "hdfs://" + nameNode + "/made/for"
	out := parent + "/out"

	publish := func(on mapreduce.Storage, mode Mode, names ...string) error {
		o, err := Begin(ctx, on, out, mode, nil)
		if err != nil {
			return err
		}
		for _, name := range names {
			w, err := storage.Create(ctx, on, storage.Join(o.Dir(), name))
			require.NoError(t, err)
			_, err = io.WriteString(w, name)
			require.NoError(t, errors.Join(err, w.Close()))
		}
		return o.Commit(ctx)
	}
	requireHolds := func(want ...string) {
		t.Helper()
		found, err := storage.List(ctx, store, []string{parent + "/{o,x}u?"})
		require.NoError(t, err)
		var got []string
		for _, split := range storage.Plan(found, mapreduce.ByFile, 1) {
			src := split.Source(ctx, store)
			r, err := src.Open(0)
			require.NoError(t, err)
			text, err := io.ReadAll(r)
			require.NoError(t, errors.Join(err, src.Close()))
			require.Equal(t, split.Name, string(text))
			got = append(got, split.Name)
		}
		require.Equal(t, want, got)
		beside, err := store.List(ctx, parent)
		require.NoError(t, err)
		require.Len(t, beside, 1, "nothing is left")
	}

	o, err := Begin(ctx, store, out, Create, nil)
	require.NoError(t, err)
	assert.ErrorIs(t, publish(store, Overwrite), ErrLocked)
	o.Abort()
	made, err := place{store: store}.exists(ctx, "hdfs://"+nameNode+"/made")
	require.NoError(t, err)
	assert.False(t, made)

	require.NoError(t, publish(store, Create, "0"))
	assert.ErrorIs(t, publish(store, Create), ErrExists)
	require.NoError(t, publish(store, Overwrite, "a/0", "a/k/0.gz", "b/0"))
	requireHolds("a/0", "a/k/0.gz", "b/0")

	require.ErrorIs(t, publish(stopBefore{store, "out/a/1", new(bool)}, ReplaceFolders, "a/1"), errFault)
	require.NoError(t, store.RemoveAll(ctx, parent+"/.out"+leaseSuffix)) // its holder is this process
	_, err = storage.List(ctx, store, []string{out + "/b"})
	assert.ErrorIs(t, err, storage.ErrUnfinished)
	assert.ErrorIs(t, publish(store, Create), ErrExists)
	requireHolds("a/1", "a/k/0.gz", "b/0")

	require.NoError(t, publish(store, ReplaceFolders, "a/1", "c/1"))
	requireHolds("a/1", "a/k/0.gz", "b/0", "c/1")

	_, port, err := net.SplitHostPort(nameNode)
	require.NoError(t, err)
	for _, host := range []string{"localhost", "127.0.0.1"} {
		_, err = Begin(ctx, store, out, Overwrite, []string{fmt.Sprintf("hdfs://%s:%s/made/for/out/b/0", host, port)})
		assert.ErrorContains(t, err, "holds, the input", host)
	}
}
