package format

import (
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
	return binaryFormat[T, *avro.Reader[T], *avro.Writer[T]]{
		checked: check("Avro", err), extension: ".avro", open: codec.Open, create: codec.Create,
		readerMemory: func(mapreduce.Split) int64 { return avro.ReaderMemory }, grain: 64 << 10,
	}
}
