package wire

import (
	"io"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task/guard"
)

// FlushSize is how many bytes of lines are worth a write.
const FlushSize = 256 << 10

// Buffer gathers lines for a writer. Unlike bufio, it lets codecs append to it.
type Buffer struct {
	W     io.Writer
	Bytes []byte
	err   error // kept, because user code may recover the panic that carries it
}

// EndLine takes buf, which is b.Bytes with a line appended.
func (b *Buffer) EndLine(buf []byte) {
	if b.Bytes = append(buf, '\n'); len(buf) >= FlushSize {
		b.mustFlush()
	}
}

func (b *Buffer) mustFlush() {
	if b.Flush() != nil {
		panic(guard.Abort(b.err))
	}
}

// Flush writes what has been gathered.
func (b *Buffer) Flush() error {
	if b.err == nil && len(b.Bytes) > 0 {
		_, err := b.W.Write(b.Bytes)
		b.err = record.Blameless(err)
	}
	b.Bytes = b.Bytes[:0]
	return b.err
}
