package contract

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

// Delegable is storage, such as a bucket, that tasks open themselves once submit
// has told them how.
type Delegable interface {
	// UnderHadoop gives the storage to use under Hadoop's configuration, or nil if
	// its files are left to Hadoop.
	UnderHadoop(site map[string]string) (mapreduce.Storage, error)
	// Access gives the server and the credentials, which may change as time passes.
	Access(ctx context.Context) ([]byte, error)
	// WithAccess gives the storage for a task. latest reads what Access last gave.
	WithAccess(latest func(context.Context) ([]byte, error)) mapreduce.Storage
}

// AccessFolder holds, in the staging folder, what Access gave for a scheme. Like a
// secret it is not shipped. Each renewal is a file with the next number.
func AccessFolder(scheme string) string { return "sluice-access-" + scheme }

// WriteAccess leaves the nth access in dir, whole or not at all.
func WriteAccess(ctx context.Context, store storage.Mux, dir string, n int, access []byte) error {
	draft := storage.Join(dir, fmt.Sprint("_", n))
	if _, err := storage.WriteFile(ctx, store, draft, bytes.NewReader(access)); err != nil {
		return err
	}
	return store.Rename(ctx, draft, storage.Join(dir, fmt.Sprint(n)))
}

// ReadAccess gives the latest access in dir.
func ReadAccess(ctx context.Context, store mapreduce.Storage, dir string) ([]byte, error) {
	names, err := Names(ctx, store, dir)
	if len(names) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s is gone, and with it the credentials that submit left: has submit ended?", dir))
	}
	return storage.ReadFile(ctx, store, storage.Join(dir, names[len(names)-1]))
}
