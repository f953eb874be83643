package storage

import (
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// decompressor reads a compressed file of one or more members.
type decompressor struct {
	codec   codec
	file    *stored
	decoder *decoder
	member  io.Reader // nil between members
	err     error
}

func newDecompressor(c codec, file *stored) *decompressor {
	d := &decompressor{codec: c, file: file, decoder: c.decoders.Get().(*decoder)}
	d.decoder.in.Reset(file)
	return d
}

// Read fills p if it can: deflate yields only 32 KB at a time.
func (d *decompressor) Read(p []byte) (n int, _ error) {
	if err := d.file.src.ctx.Err(); err != nil {
		return 0, err
	}
	for n < len(p) && d.err == nil {
		if d.member == nil {
			d.err = d.nextMember()
			continue
		}
		m, err := d.member.Read(p[n:])
		n += m
		if isEOF(err) {
			d.member = nil
		} else if err != nil {
			d.err = d.explain(err)
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, d.err
}

func (d *decompressor) nextMember() error {
	_, err := d.decoder.in.Peek(1)
	if isEOF(err) && d.file.offset > 0 {
		return io.EOF
	}
	if err == nil {
		d.member, err = d.decoder.start(d.decoder.in)
	}
	if err != nil {
		return d.explain(err)
	}
	return nil
}

// explain turns a decoder's error into one that names the file and is not io.EOF.
func (d *decompressor) explain(err error) error {
	path := d.file.src.split.Path
	switch {
	case d.file.failed != nil:
		return d.file.failed
	case d.file.offset == 0:
		return fmt.Errorf("%s is cut off: it has 0 bytes, and even empty %s data has a header", path, d.codec.name)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s is cut off: its %s data is unfinished after %d bytes", path, d.codec.name, d.file.offset)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("%s is corrupt, or needs a zstd window above the limit of %d MB: compress it without --long", path, maxZstdWindow>>20)
	}
	return fmt.Errorf("%s is corrupt, or is not %s data: %w", path, d.codec.name, err)
}

// close gives the decoder back. The Source's context must be done.
func (d *decompressor) close() error {
	d.decoder.in.Reset(nil)
	d.codec.decoders.Put(d.decoder)
	return nil
}
