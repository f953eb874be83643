package format

import (
	"io"

	"github.com/sluice/sluice/internal/format/avro"
	"github.com/sluice/sluice/mapreduce"
)

// Avro reads and writes Avro object container files. Fields are named by their
// avro tag, or else as in Go, and are found in any order and letter case, with or
// without underscores. A file's other fields are passed over.
//
//	type Rating struct {
//		Movie  int     `avro:"movieId,alias=item"`    // older files say "item"
//		Source string  `avro:"source,default=legacy"` // older files lack it
//		Note   *string // nil where it is null or absent
//	}
//
// A value that its field cannot hold, such as null for an int, makes a bad record.
// A file that is cut short or corrupt, or whose schema cannot fit T, is an error.
//
// It reads every codec of the specification. It writes snappy, or under -compress
// deflate or zstandard, with a schema inferred from T.
func Avro[T any]() Format[T] {
	codec, err := avro.For[T]()
	return avroFormat[T]{codec: codec, checked: check("Avro", err)}
}

type avroFormat[T any] struct {
	codec       avro.Codec[T]
	compression string
	checked
}

func (avroFormat[T]) Splitting() mapreduce.Splitting { return mapreduce.ByOffset }

func (avroFormat[T]) Extension() string { return ".avro" }

func (avroFormat[T]) ReaderMemory(mapreduce.Split) int64 { return avro.ReaderMemory }

func (f avroFormat[T]) WithCompression(codec string) mapreduce.Output[T] {
	f.compression = codec
	return f
}

func (f avroFormat[T]) Open(s mapreduce.Split) (mapreduce.Reader[T], error) {
	if f.err != nil {
		return nil, f.err
	}
	r, err := f.codec.Open(s)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (f avroFormat[T]) Create(w io.Writer) (mapreduce.Writer[T], error) {
	if f.err != nil {
		return nil, f.err
	}
	file, err := f.codec.Create(w, f.compression)
	if err != nil {
		return nil, err
	}
	return file, nil
}
