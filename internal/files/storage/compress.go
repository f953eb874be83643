package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/mapreduce"
)

// Compression gives the extension of the output compression that a user named.
func Compression(name string) (ext string, err error) {
	switch name {
	case "":
		return "", nil
	case "gzip":
		return ".gz", nil
	case "zstd":
		return ".zst", nil
	}
	return "", fmt.Errorf("unknown compression %q: use gzip or zstd", name)
}

// Create makes a new file, compressed as its extension says. It does not buffer
// an uncompressed one. Close reports every error, those of earlier writes too.
func Create(ctx context.Context, store mapreduce.Storage, name string) (io.WriteCloser, error) {
	c, err := writable(name)
	if err != nil {
		return nil, err
	}
	if err := mem.Reserve(ctx, mem.Compressing, c.encoderSize); err != nil {
		return nil, err
	}
	file, err := store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	return newWriter(c, file, file), nil
}

// Compress compresses what is written to w as the extension ext says, which may
// be not at all. Close finishes the data, and does not close w.
func Compress(w io.Writer, ext string) io.WriteCloser {
	c, err := writable(ext)
	if err != nil {
		return &writer{err: err}
	}
	return newWriter(c, w, nil)
}

func writable(name string) (codec, error) {
	c, compressed := codecOf(name)
	if compressed && c.encoders == nil {
		return c, fmt.Errorf("%s: cannot write %s compression; use gzip or zstd", name, c.name)
	}
	return c, nil
}

type writer struct {
	w       io.Writer
	codec   codec
	encoder *encoder  // nil without compression
	file    io.Closer // nil if it is the caller's
	err     error
	closed  bool
}

func newWriter(c codec, to io.Writer, file io.Closer) *writer {
	w := &writer{w: to, codec: c, file: file}
	if c.encoders != nil {
		w.encoder = c.encoders.Get().(*encoder)
		w.encoder.out.Reset(to)
		w.encoder.Reset(w.encoder.out)
		w.w = w.encoder
	}
	return w
}

func (w *writer) Write(p []byte) (n int, _ error) {
	if w.closed {
		return 0, fs.ErrClosed
	}
	if w.err == nil {
		n, w.err = w.w.Write(p)
	}
	return n, w.err
}

func (w *writer) Close() error {
	if w.closed {
		return w.err
	}
	w.closed = true
	if e := w.encoder; e != nil && w.err == nil {
		w.err = cmp.Or(e.Close(), e.out.Flush())
		e.out.Reset(nil)
		w.codec.encoders.Put(e)
	}
	if w.file != nil {
		w.err = errors.Join(w.err, w.file.Close())
	}
	return w.err
}
