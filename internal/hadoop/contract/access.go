package contract

import (
	"context"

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
