package hdfs

import (
	"errors"
	"fmt"
	"io/fs"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/sluice/sluice/streaming/hdfs/internal/namenode"
)

var (
	errErasureCoded = fmt.Errorf("only Hadoop itself can read and write erasure-coded files: %w", errors.ErrUnsupported)
	errIsFolder     = errors.New("is a folder")
)

// pathError names the operation and the whole name in err, if there is one.
func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: bare(err)}
}

// bare drops the client library's own note of the path, which lacks the host, and
// gives a NameNode's exception its message.
func bare(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok {
		err = pathErr.Err
	}
	if remote, ok := err.(gohdfs.Error); ok {
		return namenode.NewException(remote.Exception(), remote.Message())
	}
	return err
}
