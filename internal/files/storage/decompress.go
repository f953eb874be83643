package storage

import (
	"errors"
	"fmt"
	"io"
	"weak"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice/sluice/internal/shuffle/mem"
)

// decompressor reads a compressed file of one or more members.
type decompressor struct {
	codec   codec
	file    *stored
	decoder *decoder
	large   *startFunc // replaces the decoder's, for a large zstd window
	member  io.Reader  // nil between members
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
	if isEOF(err) { // also in a file of 0 bytes, which is how some writers leave one with no data
		return io.EOF
	}
	if err != nil {
		return d.explain(err)
	}
	window := d.window()
	need := d.codec.decoderSize + window
	if d.file.src.split.readsAhead() {
		need += chunksAhead * chunkSize
	}
	if err := mem.Reserve(d.file.src.ctx, mem.Decompressing, need); err != nil {
		return err
	}
	start := d.decoder.start
	if window > maxPooledWindow && d.codec.name == "zstd" {
		if d.large == nil {
			d.large = takeLargeDecoder()
		}
		start = *d.large
	}
	if d.member, err = start(d.decoder.in); err != nil {
		return d.explain(err)
	}
	return nil
}

// window returns the size of the history that the coming frame needs.
func (d *decompressor) window() int64 {
	var h zstd.Header
	if d.codec.name == "xz" {
		return min(xzWindow(d.decoder.in), maxXZWindow)
	} else if d.codec.name != "zstd" {
		return 0
	}
	head, _ := d.decoder.in.Peek(zstd.HeaderMaxSize) // the decoder reports what is wrong
	if h.Decode(head) != nil || h.Skippable {
		return maxPooledWindow
	}
	if h.SingleSegment {
		h.WindowSize = h.FrameContentSize
	}
	return int64(min(h.WindowSize, maxZstdWindow))
}

// maxPooledWindow is the largest window that zstd uses without --long or --ultra.
const maxPooledWindow = 8 << 20

// largeDecoders holds idle zstd decoders with larger windows. A sync.Pool would
// keep one for each core, and keep them through a garbage collection.
var largeDecoders = make(chan weak.Pointer[startFunc], 64)

func takeLargeDecoder() *startFunc {
	for {
		select {
		case idle := <-largeDecoders:
			if start := idle.Value(); start != nil {
				return start
			}
		default:
			return new(zstdDecoder())
		}
	}
}

// explain turns a decoder's error into one that names the file and is not io.EOF.
func (d *decompressor) explain(err error) error {
	path := d.file.src.split.Path
	switch {
	case d.file.failed != nil:
		return d.file.failed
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
	if d.large != nil {
		select {
		case largeDecoders <- weak.Make(d.large):
		default:
		}
	}
	d.decoder, d.large, d.member = nil, nil, nil
	return nil
}

// readsAhead reports whether a goroutine to decompress the file pays off.
func (f File) readsAhead() bool { return f.Size < 0 || f.Size >= aheadFrom }
