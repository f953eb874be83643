package storage

import (
	"bufio"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"path"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

const (
	maxZstdWindow = 128 << 20 // the most that the zstd command accepts by default
	maxXZWindow   = 128 << 20 // xz -9 uses half as much
	bufferSize    = 64 << 10
)

// codec is one kind of compression. Its coders are pooled because making one
// costs more than a small file does. A nil pool means that there is no such coder.
type codec struct {
	name     string
	decoders *sync.Pool // of *decoder
	encoders *sync.Pool // of *encoder
	// The bytes that a coder holds, a decoder's window aside.
	decoderSize, encoderSize int64
}

// codecs holds every extension that Hadoop decodes, and xz.
var codecs = map[string]codec{
	".gz":          {"gzip", decoders(gzipDecoder), encoders(func() compressor { return gzip.NewWriter(nil) }), 256 << 10, 1 << 20},
	".deflate":     {"deflate", decoders(zlibDecoder), encoders(func() compressor { return zlib.NewWriter(nil) }), 256 << 10, 1 << 20},
	".zst":         {"zstd", decoders(zstdDecoder), encoders(zstdEncoder), 1 << 20, 5 << 20},
	".bz2":         {name: "bzip2", decoders: decoders(bzip2Decoder), decoderSize: 4 << 20},
	".snappy":      {name: "Snappy", decoders: decoders(snappyDecoder), decoderSize: 1 << 20},
	".lz4":         {name: "LZ4", decoders: decoders(lz4Decoder), decoderSize: 16 << 20},
	".xz":          {name: "xz", decoders: decoders(xzDecoder), decoderSize: 1 << 20},
	".lzo":         {name: "LZO"},
	".lzo_deflate": {name: "LZO"},
}

func codecOf(name string) (codec, bool) {
	c, ok := codecs[strings.ToLower(path.Ext(name))]
	return c, ok
}

// Compressed reports whether name has the extension of a compressed file.
func Compressed(name string) bool {
	_, ok := codecOf(name)
	return ok
}

// CheckCompression refuses a name with the extension of a compression that cannot be read.
func CheckCompression(name string) error {
	if c, compressed := codecOf(name); compressed && c.decoders == nil {
		return marked{fmt.Errorf("%s: cannot read %s compression; use gzip, zstd, bzip2, xz, Snappy or LZ4", name, c.name), errors.ErrUnsupported}
	}
	return nil
}

// startFunc begins to decode in, reusing what it made for the file before.
type startFunc func(in *bufio.Reader) (io.Reader, error)

type decoder struct {
	in    *bufio.Reader
	start startFunc
}

func decoders(create func() startFunc) *sync.Pool {
	return &sync.Pool{New: func() any { return &decoder{bufio.NewReaderSize(nil, bufferSize), create()} }}
}

func gzipDecoder() startFunc {
	z := new(gzip.Reader)
	return func(in *bufio.Reader) (io.Reader, error) { return z, z.Reset(in) }
}

// zlibDecoder reads what Hadoop's DefaultCodec writes.
func zlibDecoder() startFunc {
	var z io.Reader
	return func(in *bufio.Reader) (_ io.Reader, err error) {
		if r, ok := z.(zlib.Resetter); ok {
			err = r.Reset(in, nil)
		} else {
			z, err = zlib.NewReader(in)
		}
		r := z
		if err != nil {
			z = nil // a reader whose Reset failed cannot be reset again
		}
		return r, err
	}
}

func zstdDecoder() startFunc {
	// With a concurrency of 1 it starts no goroutine, and so needs no Close.
	z, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow),
		zstd.WithDecoderMaxMemory(maxZstdWindow), zstd.WithDecoderLowmem(false))
	return func(in *bufio.Reader) (io.Reader, error) {
		if err != nil {
			return nil, err
		}
		return z, z.Reset(in)
	}
}

func bzip2Decoder() startFunc {
	return func(in *bufio.Reader) (io.Reader, error) { return bzip2.NewReader(in), nil }
}

func xzDecoder() startFunc {
	return func(in *bufio.Reader) (io.Reader, error) {
		return xz.ReaderConfig{DictCap: maxXZWindow}.NewReader(&xzInput{r: in})
	}
}

// xzInput lets the file end only after a footer and its padding, since the decoder takes
// a cut between two blocks for the end.
type xzInput struct {
	r    io.Reader
	tail [2]byte // the last that are not padding
}

func (x *xzInput) Read(p []byte) (int, error) {
	n, err := x.r.Read(p)
	for _, b := range p[:n] {
		if b != 0 {
			x.tail = [2]byte{x.tail[1], b}
		}
	}
	if isEOF(err) && string(x.tail[:]) != "YZ" {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// xzWindow reads the size of the dictionary from the first block's header, which
// follows the stream's. The decoder reports what is wrong with either.
func xzWindow(in *bufio.Reader) int64 {
	const lzma2 = "\x21\x01" // the filter, and the length of its one property
	head, _ := in.Peek(48)
	if len(head) < 48 || head[12] == 0 {
		return 0
	}
	flags, rest := head[13], head[14:]
	for range bits.OnesCount8(flags >> 6) { // the block's sizes
		_, n := binary.Uvarint(rest)
		rest = rest[max(n, 0):]
	}
	if string(rest[:2]) != lzma2 {
		return 0
	}
	size, _ := lzma.DecodeDictCap(rest[2])
	return size
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

type encoder struct {
	compressor
	out *bufio.Writer // deflate writes a few hundred bytes at a time
}

func encoders(create func() compressor) *sync.Pool {
	return &sync.Pool{New: func() any { return &encoder{create(), bufio.NewWriterSize(nil, bufferSize)} }}
}

func zstdEncoder() compressor {
	z, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	if err != nil {
		panic(err) // the options are constants
	}
	return z
}
