package worker

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/text/lines"
)

// stdinSplit is the lines that Hadoop writes to stdin, as a split from which a format
// reads exactly those lines.
type stdinSplit struct {
	contract.Piece
	stdin  io.Reader
	keyed  bool
	opened bool
}

func (f *stdinSplit) Name() string               { return f.File.Name }
func (f *stdinSplit) Bounds() (start, end int64) { return f.Start, math.MaxInt64 }
func (f *stdinSplit) Path() string               { return f.Shown() }
func (f *stdinSplit) Close() error               { return nil }

// FedByHadoop tells a format that it cannot look elsewhere in the file.
func (f *stdinSplit) FedByHadoop() {}

func (f *stdinSplit) Open(offset int64) (io.Reader, error) {
	if f.opened || (offset == 0) != (f.Start == 0) {
		return nil, errors.New("the lines that Hadoop feeds can be read only once, from their start")
	}
	f.opened = true
	in := f.stdin
	if f.keyed {
		in = &unkeyed{r: in}
	}
	// Hadoop already removed the partial first line and the BOM, so add dummies
	// for the reader to skip.
	if offset > 0 {
		return io.MultiReader(strings.NewReader("\n"), in), nil
	}
	peeker := bufio.NewReader(in)
	if head, _ := peeker.Peek(len(lines.BOM)); string(head) == lines.BOM {
		return io.MultiReader(strings.NewReader(lines.BOM), peeker), nil
	}
	return peeker, nil
}

// unkeyed drops each line's start, up to and with its first TAB.
type unkeyed struct {
	r      io.Reader
	inLine bool // whether the current line's key has been dropped
}

func (u *unkeyed) Read(p []byte) (kept int, err error) {
	for kept == 0 && err == nil && len(p) > 0 {
		var n int
		n, err = u.r.Read(p)
		for rest := p[:n]; len(rest) > 0; {
			if !u.inLine {
				_, rest, u.inLine = bytes.Cut(rest, []byte{'\t'})
				continue
			}
			end := bytes.IndexByte(rest, '\n') + 1
			if u.inLine = end == 0; u.inLine {
				end = len(rest)
			}
			kept += copy(p[kept:], rest[:end])
			rest = rest[end:]
		}
	}
	return kept, err
}
