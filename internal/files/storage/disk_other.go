//go:build !linux

package storage

import (
	"errors"
	"os"
)

func openToRead(path string) (*os.File, error) { return os.Open(path) }

func renameNew(_, _ string) error { return errors.ErrUnsupported }

func exchange(_, _ string) error { return errors.ErrUnsupported }

func startWriting(*os.File, int64, int64) {}

func syncFileSystem(*os.File) error { return errors.ErrUnsupported }

func checkEncryption(_, _ string) error { return nil }
