package format

import (
	"io"

	"github.com/sluice/sluice/mapreduce"
)

// binaryFormat is a format whose files are cut by offset, and compress their own blocks.
type binaryFormat[T any, R mapreduce.Reader[T], W mapreduce.Writer[T]] struct {
	checked
	extension    string
	compression  string // "" is the format's default
	open         func(mapreduce.Split) (R, error)
	create       func(w io.Writer, compression string) (W, error)
	readerMemory func(mapreduce.Split) int64
	writerMemory int64
	grain        int64 // the usual size of a block
}

func (binaryFormat[T, R, W]) Splitting() mapreduce.Splitting { return mapreduce.ByOffset }
func (f binaryFormat[T, R, W]) Extension() string            { return f.extension }
func (f binaryFormat[T, R, W]) WriterMemory() int64          { return f.writerMemory }
func (f binaryFormat[T, R, W]) Grain() int64                 { return f.grain }

func (f binaryFormat[T, R, W]) WithCompression(codec string) mapreduce.Output[T] {
	f.compression = codec
	return f
}

func (f binaryFormat[T, R, W]) ReaderMemory(s mapreduce.Split) int64 {
	if f.err != nil {
		return 0
	}
	return f.readerMemory(s)
}

func (f binaryFormat[T, R, W]) Open(s mapreduce.Split) (mapreduce.Reader[T], error) {
	if f.err != nil {
		return nil, f.err
	}
	r, err := f.open(s)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (f binaryFormat[T, R, W]) Create(w io.Writer) (mapreduce.Writer[T], error) {
	if f.err != nil {
		return nil, f.err
	}
	file, err := f.create(w, f.compression)
	if err != nil {
		return nil, err
	}
	return file, nil
}
