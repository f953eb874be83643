package streaming

import (
	"fmt"
	"io"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/hdfs"
	"github.com/sluice/sluice/streaming/s3"
)

var storages = map[string]mapreduce.Storage{}

func init() {
	AddStorage(hdfs.Scheme, hdfs.New(hdfs.Options{}))
	buckets := s3.New()
	AddStorage(s3.Scheme, buckets)
	AddStorage(s3.HadoopScheme, buckets)
}

// AddStorage makes [Main] open the URLs of a scheme, such as "vault", with store.
// Call it before Main. It replaces any storage that the scheme had, as "hdfs", "s3"
// and "s3a" have by default. Main closes a store that is an [io.Closer].
func AddStorage(scheme string, store mapreduce.Storage) {
	if url := scheme + "://"; storage.OnDisk(url) || strings.ContainsAny(scheme, ":/") || store == nil {
		panic(fmt.Sprintf(`streaming.AddStorage(%q, %T): want a storage, and a scheme such as "vault", other than "file"`, scheme, store))
	}
	storages[strings.ToLower(scheme)] = store
}

func closeStorages() {
	for _, store := range storages {
		if closer, ok := store.(io.Closer); ok {
			_ = closer.Close() // every file has been closed, and has reported its own errors
		}
	}
}
