package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/sluice/sluice/internal/spec/record"
)

var errBlockTooLarge = errors.New("the block is larger than the limit of 64 MiB")

// decompressor expands a block into bytes that are never written again, so that
// strings can be parts of them. It does not change the block.
type decompressor func(block []byte) ([]byte, error)

func decompressorFor(codec string) (decompressor, error) {
	switch codec {
	case "", "null":
		return func(block []byte) ([]byte, error) { return block, nil }, nil
	case "deflate":
		return new(inflater).inflate, nil
	case "snappy":
		return unsnappy, nil
	case "zstandard":
		return unzstd, nil
	}
	return nil, fmt.Errorf("the Avro codec %.40q is not supported; use null, deflate, snappy or zstandard", codec)
}

type inflater struct {
	in    bytes.Reader
	flate io.Reader
	out   bytes.Buffer
}

func (f *inflater) inflate(block []byte) ([]byte, error) {
	f.in.Reset(block)
	f.out.Reset()
	if f.flate == nil {
		f.flate = flate.NewReader(&f.in)
	} else if err := f.flate.(flate.Resetter).Reset(&f.in, nil); err != nil {
		return nil, err
	}
	n, err := f.out.ReadFrom(io.LimitReader(f.flate, record.MaxSize+1))
	if n > record.MaxSize {
		return nil, errBlockTooLarge
	}
	return bytes.Clone(f.out.Bytes()), err
}

func unsnappy(block []byte) ([]byte, error) {
	end := len(block) - crc32.Size
	if end < 0 {
		return nil, snappy.ErrCorrupt
	}
	if n, err := snappy.DecodedLen(block[:end]); err == nil && n > record.MaxSize {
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
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(record.MaxSize))
})

func unzstd(block []byte) ([]byte, error) {
	d, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	out, err := d.DecodeAll(block, nil)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = errBlockTooLarge
	}
	return out, err
}
