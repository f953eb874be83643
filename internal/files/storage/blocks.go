package storage

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

// Snappy and LZ4 files come in two forms: frames, as those projects' own commands write
// them, and Hadoop's blocks. Frames start with a magic number.

func snappyDecoder() startFunc {
	frames, blocks := snappy.NewReader(nil), &hadoopBlocks{expand: func(dst, src []byte) (int, error) {
		if n, err := snappy.DecodedLen(src); err != nil || n > len(dst) {
			return 0, snappy.ErrCorrupt
		}
		out, err := snappy.Decode(dst, src)
		return len(out), err
	}}
	return func(in *bufio.Reader) (io.Reader, error) {
		if head, _ := in.Peek(4); string(head) == "\xff\x06\x00\x00" {
			frames.Reset(in)
			return frames, nil
		}
		return blocks.reset(in), nil
	}
}

func lz4Decoder() startFunc {
	blocks := &hadoopBlocks{expand: func(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) }}
	return func(in *bufio.Reader) (io.Reader, error) {
		const frame, legacy = "\x04\x22\x4d\x18", "\x02\x21\x4c\x18"
		if head, _ := in.Peek(4); string(head) == frame || string(head) == legacy {
			return lz4.NewReader(in), nil
		}
		return blocks.reset(in), nil
	}
}

// maxChunk bounds a chunk, packed or not. Hadoop's are 256 KB unless configured otherwise.
const maxChunk = 64 << 20

var errChunk = errors.New("a block is empty or above the limit of 64 MB")

// hadoopBlocks reads what Hadoop's BlockCompressorStream writes: for each block its
// length, and then chunks, each after its packed length, until that is reached.
type hadoopBlocks struct {
	in          io.Reader
	expand      func(dst, src []byte) (int, error)
	left        int64 // of the block, beyond ready
	ready       []byte
	packed, buf []byte
}

func (b *hadoopBlocks) reset(in io.Reader) io.Reader {
	b.in, b.left, b.ready = in, 0, nil
	return b
}

func (b *hadoopBlocks) Read(p []byte) (n int, err error) {
	for len(b.ready) == 0 && err == nil {
		if b.left == 0 {
			b.left, err = b.length()
		} else if err = b.chunk(); isEOF(err) {
			err = io.ErrUnexpectedEOF
		}
	}
	n = copy(p, b.ready)
	b.ready = b.ready[n:]
	return n, err
}

func (b *hadoopBlocks) length() (int64, error) {
	var n uint32
	err := binary.Read(b.in, binary.BigEndian, &n)
	return int64(n), err
}

func (b *hadoopBlocks) chunk() error {
	size, err := b.length()
	if err != nil || size == 0 || size > maxChunk {
		return cmp.Or(err, errChunk)
	}
	b.packed = slices.Grow(b.packed[:0], int(size))[:size]
	if _, err := io.ReadFull(b.in, b.packed); err != nil {
		return err
	}
	room := int(min(b.left, maxChunk, 256*size)) // neither codec packs more tightly
	b.buf = slices.Grow(b.buf[:0], room)[:room]
	n, err := b.expand(b.buf, b.packed)
	if err != nil || n == 0 {
		return cmp.Or(err, errChunk)
	}
	b.ready, b.left = b.buf[:n], b.left-int64(n)
	return nil
}
