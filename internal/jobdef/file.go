package jobdef

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	spec "github.com/sluice/sluice/internal/spec"
)

// File is a side file. One that was given as a folder has several parts.
type File struct{ Parts []Part }

// Part is one file of a [File].
type Part struct {
	Name string
	Open func() OpenSplit
}

// OpenSplit is a split that must be closed. Until that succeeds, what was read
// may be of a file that has changed.
type OpenSplit interface {
	spec.Split
	io.Closer
}

// Open reads the parts one after another.
func (f *File) Open() (io.ReadCloser, error) {
	if i := slices.IndexFunc(f.Parts, func(p Part) bool { return isExactPart(p.Name) }); i >= 0 {
		return nil, fmt.Errorf("%s: %w", f.Parts[i].Name, errExact)
	}
	c := &concatenation{rest: f.Parts}
	if err := c.advance(); err != nil {
		return nil, err
	}
	return c, nil
}

type concatenation struct {
	current OpenSplit
	r       io.Reader
	rest    []Part
	err     error
}

func (c *concatenation) advance() error {
	if c.err = c.Close(); c.err == nil && len(c.rest) > 0 {
		c.current, c.rest = c.rest[0].Open(), c.rest[1:]
		if c.r, c.err = c.current.Open(0); c.err != nil {
			c.err = errors.Join(c.err, c.Close())
		}
	}
	return c.err
}

func (c *concatenation) Read(p []byte) (int, error) {
	for c.current != nil {
		n, err := c.r.Read(p)
		if err != io.EOF {
			return n, err
		}
		if err := c.advance(); n > 0 || err != nil {
			return n, err
		}
	}
	if c.err != nil {
		return 0, c.err
	}
	return 0, io.EOF
}

func (c *concatenation) Close() error {
	current := c.current
	if c.current = nil; current == nil {
		return nil
	}
	return current.Close()
}

// Whole is a stream as one split.
type Whole struct {
	File   string
	Reader io.Reader
}

// Name names the stream.
func (w Whole) Name() string { return w.File }

// Bounds covers everything.
func (w Whole) Bounds() (start, end int64) { return 0, math.MaxInt64 }

// Open returns the stream.
func (w Whole) Open(offset int64) (io.Reader, error) {
	if offset != 0 {
		return nil, spec.ErrStream
	}
	return w.Reader, nil
}

// Close leaves the stream to its owner.
func (Whole) Close() error { return nil }
