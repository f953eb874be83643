package lines

import (
	"errors"
	"io"
	"unsafe"

	"github.com/sluice/sluice/internal/spec/record"
)

const (
	firstBlock = 8 << 10 // small files should not pay for a whole block
	blockSize  = 256 << 10
)

// Blocks reads a stream into blocks whose bytes are never written twice, so
// that any part of one is an ordinary string that costs no copy.
type Blocks struct {
	r   io.Reader
	buf []byte
	err error
}

// NewBlocks reads from r. If r knows that it is short, so is the first block.
func NewBlocks(r io.Reader) *Blocks {
	b := &Blocks{r: r}
	if sized, ok := r.(interface{ SizeHint() int64 }); ok && sized.SizeHint() > 0 && sized.SizeHint() < firstBlock {
		b.buf = make([]byte, 0, sized.SizeHint())
	}
	return b
}

// Extend returns rest followed by at least one more byte of the stream. rest
// must be a suffix of what Extend last returned. With an error, which is io.EOF
// at the end and record.ErrTooLarge once rest is past the limit, it returns rest.
func (b *Blocks) Extend(rest string) (string, error) {
	if len(rest) > record.MaxSize {
		return rest, record.ErrTooLarge
	}
	if b.err != nil {
		return rest, b.err
	}
	// Callers scan rest again, so a long one must grow by a factor to stay linear.
	want := 1 + len(rest)/2
	if cap(b.buf)-len(b.buf) < want {
		size := max(min(4*cap(b.buf), blockSize), firstBlock, min(2*len(rest), record.MaxSize+blockSize))
		b.buf = append(make([]byte, 0, size), rest...)
	}
	from := len(b.buf)
	goal := min(from+want, cap(b.buf))
	for len(b.buf) < goal && b.err == nil {
		var n int
		n, b.err = b.r.Read(b.buf[len(b.buf):cap(b.buf)])
		b.buf = b.buf[:len(b.buf)+n]
	}
	if len(b.buf) == from {
		return rest, b.err
	}
	text := b.buf[from-len(rest):]
	return unsafe.String(&text[0], len(text)), nil
}

// AtEnd reports whether err is the clean end of a stream.
func AtEnd(err error) bool { return errors.Is(err, io.EOF) }

// Rewind lets Extend write over the current block, for a caller that has kept no
// part of it but rest. It returns what to pass to Extend in place of rest.
func (b *Blocks) Rewind(rest string) string {
	if cap(b.buf) < blockSize || len(rest) > cap(b.buf)/2 {
		return rest
	}
	b.buf = append(b.buf[:0], rest...)
	return unsafe.String(unsafe.SliceData(b.buf), len(rest))
}
