package mapreduce

import (
	"errors"
	"io"
)

// RandomAccess gives the whole file of s, to be read at any offset.
func RandomAccess(s Split) (*io.SectionReader, error) {
	if file, ok := s.(interface {
		RandomAccess() (*io.SectionReader, error)
	}); ok {
		return file.RandomAccess()
	}
	return nil, ErrStream
}

// ErrStream refuses to go back in, or to skip, what comes through a pipe.
var ErrStream = errors.New("the input is a stream, which can be read only once, from its start; save it as a file")

// PathOf gives the full path of the file of s, as the user knows it. A split
// that has none gives its name.
func PathOf(s Split) string {
	if file, ok := s.(interface{ Path() string }); ok {
		return file.Path()
	}
	return s.Name()
}

// Hold waits until the reader of s may hold so many bytes, where the engine counts them.
// It is for a format that learns how many only as it reads.
func Hold(s Split, bytes int64) error {
	if file, ok := s.(interface{ Hold(int64) error }); ok {
		return file.Hold(bytes)
	}
	return nil
}
