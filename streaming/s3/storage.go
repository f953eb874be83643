// Package s3 is Amazon S3, or a server that speaks its protocol, as a
// [mapreduce.Storage] for names such as s3://bucket/logs and s3a://bucket/logs.
//
// Credentials, the region and the endpoint come from where the AWS command line
// takes them: the environment, the shared files, or the machine's role. Nothing is
// looked up before the first use.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/sluice/sluice/mapreduce"
)

// The schemes of the names that a [Storage] takes. Add it under both: they name
// the same objects, and Abs spells every name with the first.
const (
	Scheme       = "s3"
	HadoopScheme = "s3a"
)

// Storage opens buckets. A folder is a prefix of keys that ends in a slash.
type Storage struct {
	*client
	usable func() bool // nil if it always is
}

var _ interface {
	mapreduce.Storage
	mapreduce.Uploader
} = (*Storage)(nil)

// New returns a storage with the standard AWS configuration.
func New() *Storage { return &Storage{client: &client{}} }

// object is a parsed name. The key of a bucket's root is empty.
type object struct{ bucket, key string }

func parse(name string) (object, error) {
	scheme, rest, _ := strings.Cut(name, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	if scheme = strings.ToLower(scheme); scheme != Scheme && scheme != HadoopScheme || bucket == "" {
		return object{}, fmt.Errorf("%s: write s3://bucket/path", name)
	}
	if strings.ContainsAny(bucket, ":@") {
		return object{}, errors.New("an S3 URL names only a bucket and a path: the server goes in AWS_ENDPOINT_URL, and keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return object{bucket, path.Clean("/" + key)[1:]}, nil
}

func (o object) String() string { return Scheme + "://" + o.bucket + "/" + o.key }

// prefix starts the keys of all that lies in o.
func (o object) prefix() string { return strings.TrimPrefix(o.key+"/", "/") }

// Abs implements [mapreduce.Storage].
func (s *Storage) Abs(_ context.Context, name string) (string, error) {
	o, err := parse(name)
	if err != nil {
		return "", err
	}
	return o.String(), nil
}

// info describes an object or a folder.
type info struct {
	name     string
	size     int64
	modified time.Time
	etag     string
	isDir    bool
}

func (i info) Name() string { return i.name }
func (i info) Size() int64  { return i.size }
func (i info) IsDir() bool  { return i.isDir }
func (i info) Sys() any     { return i }

// ModTime is in whole seconds, since only a listing has more.
func (i info) ModTime() time.Time { return i.modified.Truncate(time.Second) }

// ETag tells this version of an object from any other.
func (i info) ETag() string { return strings.Trim(i.etag, `"`) }

func (i info) Mode() fs.FileMode {
	if i.isDir {
		return fs.ModeDir
	}
	return 0
}
