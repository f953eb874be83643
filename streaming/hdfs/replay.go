package hdfs

import (
	"bytes"
	"io"
	"os"
)

// blockCopy keeps what has been sent of a block, to send it again if a DataNode
// fails: the start in memory, and the rest in a temporary file.
type blockCopy struct {
	start []byte
	file  *os.File
	named bool  // whether file is still to be removed
	rest  int64 // bytes in file
	err   error // why the copy is not whole, which matters only if it is needed
}

func (b *blockCopy) add(p []byte) {
	n := min(len(p), chunkSize-len(b.start))
	if b.start, p = append(b.start, p[:n]...), p[n:]; len(p) == 0 || b.err != nil {
		return
	}
	if b.file == nil {
		if b.file, b.err = os.CreateTemp("", "sluice-block-"); b.err != nil {
			return
		}
		b.named = os.Remove(b.file.Name()) != nil // Windows keeps an open file's name
	}
	_, b.err = b.file.WriteAt(p, b.rest)
	b.rest += int64(len(p))
}

func (b *blockCopy) reader() io.Reader {
	if b.rest == 0 {
		return bytes.NewReader(b.start)
	}
	return io.MultiReader(bytes.NewReader(b.start), io.NewSectionReader(b.file, 0, b.rest))
}

// reset prepares for the next block.
func (b *blockCopy) reset() { b.start, b.rest, b.err = b.start[:0], 0, nil }

func (b *blockCopy) close() {
	if b.file != nil {
		if _ = b.file.Close(); b.named {
			_ = os.Remove(b.file.Name())
		}
	}
	*b = blockCopy{}
}
