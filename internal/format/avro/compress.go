package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro/ocf"
	"github.com/ulikunitz/xz"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
)

var errBlockTooLarge = errors.New("the block is larger than the limit of 64 MiB")

func compressorFor(compression string) (ocf.Codec, error) {
	switch compression {
	case "":
		return ocf.SnappyCodec(), nil
	case "gzip":
		return ocf.DeflateCodec(flate.DefaultCompression), nil
	case "zstd":
		return ocf.ZstdCodec([]zstd.EOption{zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1 << 20)}, nil)
	}
	return nil, fmt.Errorf("unknown compression %q: use gzip or zstd", compression)
}

const (
	usualBlock = 256 << 10
	copies     = 3 // the last block, the next, and the buffer that it is made in

	// ReaderMemory is what a reader holds of blocks of the usual size. It asks its split for more.
	ReaderMemory = copies * usualBlock
)

// decompressor expands blocks into bytes that are never written again, so that
// strings can be parts of them.
type decompressor struct {
	split  spec.Split
	limit  int                                // the size of block that the task has memory for
	window int64                              // what the codec itself holds
	expand func(block []byte) ([]byte, error) // errBlockTooLarge past limit
	in     bytes.Reader
	out    []byte
}

func newDecompressor(codec string, s spec.Split) (*decompressor, error) {
	d := &decompressor{split: s, limit: usualBlock}
	switch codec {
	case "", "null":
		d.expand = func(block []byte) ([]byte, error) { return block, nil }
	case "deflate":
		inflater := flate.NewReader(&d.in)
		d.expand = d.streamed(func() (io.Reader, error) { return inflater, inflater.(flate.Resetter).Reset(&d.in, nil) })
	case "bzip2":
		d.window, d.expand = 4<<20, d.streamed(func() (io.Reader, error) { return bzip2.NewReader(&d.in), nil })
	case "xz":
		d.window, d.expand = 16<<20, d.streamed(func() (io.Reader, error) { return xz.NewReader(&d.in) })
	case "snappy":
		d.expand = d.unsnappy
	case "zstandard":
		d.expand = d.unzstd
	default:
		return nil, fmt.Errorf("the Avro codec %.40q is not supported; use null, deflate, snappy, zstandard, bzip2 or xz", codec)
	}
	return d, d.hold()
}

func (d *decompressor) hold() error { return spec.Hold(d.split, d.window+copies*int64(d.limit)) }

// decompress waits for memory before it makes a block larger than any so far.
func (d *decompressor) decompress(block []byte) ([]byte, error) {
	for {
		out, err := d.expand(block)
		if err != errBlockTooLarge || d.limit >= record.MaxSize {
			return out, err
		}
		d.limit = min(2*d.limit, record.MaxSize)
		if err := d.hold(); err != nil {
			return nil, err
		}
	}
}

func (d *decompressor) streamed(start func() (io.Reader, error)) func([]byte) ([]byte, error) {
	return func(block []byte) ([]byte, error) {
		d.in.Reset(block)
		r, err := start()
		if err != nil {
			return nil, err
		}
		d.out = slices.Grow(d.out[:0], d.limit+1+bytes.MinRead)
		out := bytes.NewBuffer(d.out)
		if _, err = out.ReadFrom(io.LimitReader(r, int64(d.limit)+1)); out.Len() > d.limit {
			return nil, errBlockTooLarge
		}
		return bytes.Clone(out.Bytes()), err
	}
}

func (d *decompressor) unsnappy(block []byte) ([]byte, error) {
	end := len(block) - crc32.Size
	if end < 0 {
		return nil, snappy.ErrCorrupt
	}
	if n, err := snappy.DecodedLen(block[:end]); err == nil && n > d.limit {
		return nil, errBlockTooLarge
	}
	out, err := snappy.Decode(nil, block[:end])
	if err == nil && crc32.ChecksumIEEE(out) != binary.BigEndian.Uint32(block[end:]) {
		err = errors.New("the checksum does not match")
	}
	return out, err
}

// One decoder serves every task: it works on as many blocks at once as there are
// processors, and starts no goroutine that would have to be closed.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(record.MaxSize), zstd.WithDecodeAllCapLimit(true))
})

func (d *decompressor) unzstd(block []byte) ([]byte, error) {
	z, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	d.out = slices.Grow(d.out[:0], d.limit)
	out, err := z.DecodeAll(block, d.out[:0:d.limit])
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return nil, errBlockTooLarge
	}
	return bytes.Clone(out), err
}
