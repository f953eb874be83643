package column

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	pqgzip "github.com/parquet-go/parquet-go/compress/gzip"
	pqlz4 "github.com/parquet-go/parquet-go/compress/lz4"
	pqzstd "github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errWrongSize = errors.New("the page does not have the size that its header gives")

// expand fills dst, exactly, from src. It does not use parquet-go's codecs, which
// grow their output without limit.
func expand(codec format.CompressionCodec, dst, src []byte) (err error) {
	n := 0
	switch {
	case len(dst) == 0: // some writers do not compress nothing
	case codec == format.Uncompressed:
		n = len(src)
		copy(dst, src)
	case codec == format.Snappy:
		if n, err = s2.DecodedLen(src); err == nil && n == len(dst) {
			_, err = s2.Decode(dst, src)
		}
	case codec == format.Zstd:
		n, err = unzstd(dst, src)
	case codec == format.Gzip:
		n, err = gunzip(dst, src)
	case codec == format.Brotli:
		n, err = readWhole(dst, brotli.NewReader(bytes.NewReader(src)))
	case codec == format.Lz4 && hadoopLZ4(dst, src):
		return nil
	case codec == format.Lz4 || codec == format.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return fmt.Errorf("the codec %s is not supported; use snappy, zstd, gzip, LZ4 or Brotli", codec)
	}
	if err != nil {
		return fmt.Errorf("%s: %v", codec, err) // not wrapped, lest an io.EOF pass for the end of the file
	} else if n != len(dst) {
		return errWrongSize
	}
	return nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func unzstd(dst, src []byte) (int, error) {
	d, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err := d.DecodeAll(src, dst[:0])
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return len(out), err
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func gunzip(dst, src []byte) (int, error) {
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return 0, err
	}
	return readWhole(dst, r)
}

// readWhole reads on past dst, so that r checks its checksum or shows that it has more.
func readWhole(dst []byte, r io.Reader) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(more), err
}

// hadoopLZ4 expands blocks that follow their two sizes. Other writers used the
// same codec number for one bare block.
func hadoopLZ4(dst, src []byte) bool {
	for len(src) >= 8 {
		expanded, size := binary.BigEndian.Uint32(src), binary.BigEndian.Uint32(src[4:])
		if src = src[8:]; uint64(size) > uint64(len(src)) || uint64(expanded) > uint64(len(dst)) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:size], dst[:expanded]); err != nil || n != int(expanded) {
			return false
		}
		dst, src = dst[expanded:], src[size:]
	}
	return len(src) == 0 && len(dst) == 0
}

// compressor overwrites dst with src, compressed.
type compressor func(dst, src []byte) ([]byte, error)

var (
	gzipCodec = pqgzip.Codec{Level: pqgzip.DefaultCompression}
	zstdCodec pqzstd.Codec
	lz4Codec  = pqlz4.Codec{Level: pqlz4.Fastest}
)

func compressorFor(name string) (format.CompressionCodec, compressor, error) {
	switch name {
	case "", "snappy":
		return format.Snappy, func(dst, src []byte) ([]byte, error) {
			return s2.EncodeSnappy(slices.Grow(dst[:0], s2.MaxEncodedLen(len(src))), src), nil
		}, nil
	case "none":
		return format.Uncompressed, func(dst, src []byte) ([]byte, error) { return append(dst[:0], src...), nil }, nil
	case "gzip":
		return format.Gzip, gzipCodec.Encode, nil
	case "zstd":
		return format.Zstd, zstdCodec.Encode, nil
	case "lz4":
		return format.Lz4Raw, lz4Codec.Encode, nil
	}
	return 0, nil, fmt.Errorf("a Parquet file cannot be compressed with %q; use snappy, zstd, gzip, lz4 or none", name)
}
