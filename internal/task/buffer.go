package task

import "io"

const flushSize = 256 << 10

// buffer gathers lines for a writer. Unlike bufio, it lets codecs append to it.
type buffer struct {
	w   io.Writer
	buf []byte
	err error // kept, because user code may recover the panic that carries it
}

// endLine takes buf, which is b.buf with a line appended.
func (b *buffer) endLine(buf []byte) {
	if b.buf = append(buf, '\n'); len(buf) >= flushSize {
		b.mustFlush()
	}
}

func (b *buffer) mustFlush() {
	if b.flush() != nil {
		panic(abort{b.err})
	}
}

func (b *buffer) flush() error {
	if b.err == nil && len(b.buf) > 0 {
		_, b.err = b.w.Write(b.buf)
	}
	b.buf = b.buf[:0]
	return b.err
}
