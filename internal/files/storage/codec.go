package storage

import (
	"bufio"
	"compress/bzip2"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	maxZstdWindow = 128 << 20 // the most that the zstd command accepts by default
	bufferSize    = 64 << 10
)

// codec is one kind of compression. Its coders are pooled because making one
// costs more than a small file does. A nil pool means that there is no such coder.
type codec struct {
	name     string
	decoders *sync.Pool // of *decoder
	encoders *sync.Pool // of *encoder
	// The bytes that a coder holds, a zstd decoder's window aside.
	decoderSize, encoderSize int64
}

// codecs holds every extension that Hadoop decodes.
var codecs = map[string]codec{
	".gz":          {"gzip", decoders(gzipDecoder), encoders(func() compressor { return gzip.NewWriter(nil) }), 256 << 10, 1 << 20},
	".deflate":     {"deflate", decoders(zlibDecoder), encoders(func() compressor { return zlib.NewWriter(nil) }), 256 << 10, 1 << 20},
	".zst":         {"zstd", decoders(zstdDecoder), encoders(zstdEncoder), 1 << 20, 5 << 20},
	".bz2":         {name: "bzip2", decoders: decoders(bzip2Decoder), decoderSize: 4 << 20},
	".snappy":      {name: "Snappy"},
	".lz4":         {name: "LZ4"},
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
