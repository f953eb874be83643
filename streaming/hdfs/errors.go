package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"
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
	err = bare(err)
	if remote, ok := err.(gohdfs.Error); ok {
		err = exception(remote)
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// bare drops the client library's own note of the path, which lacks the host.
func bare(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok {
		return pathErr.Err
	}
	return err
}

// remoteError is a Java exception, with its message but not its stack.
type remoteError struct{ class, message string }

func exception(err gohdfs.Error) *remoteError {
	class := err.Exception()
	message, _, _ := strings.Cut(err.Message(), "\n")
	return &remoteError{class: class[strings.LastIndex(class, ".")+1:], message: message}
}

func (e *remoteError) Error() string { return e.message + " (" + e.class + ")" }

func (e *remoteError) Unwrap() error {
	switch e.class {
	case "FileNotFoundException":
		return fs.ErrNotExist
	case "FileAlreadyExistsException":
		return fs.ErrExist
	case "AccessControlException":
		return fs.ErrPermission
	case "InvalidPathException":
		return fs.ErrInvalid
	}
	return nil
}

// unsent reports whether err says that no NameNode accepted a request. The
// client library gives only the text.
func unsent(err error) bool {
	return err != nil && strings.HasPrefix(bare(err).Error(), "no available namenodes")
}

// unanswered reports whether err says that a request got no answer.
func unanswered(err error) bool {
	_, broken := errors.AsType[*socketError](err)
	return broken || unsent(err)
}
