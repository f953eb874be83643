package format

import (
	"github.com/sluice/sluice/internal/format/parquet"
)

// Parquet reads and writes Parquet files. T is a struct, and only the columns that
// it names are read. Fields are named by their parquet tag, or else as in Go, and are
// found as for [Avro]: in any order and letter case, with or without underscores.
//
//	type Order struct {
//		ID     int64           `parquet:"order_id,alias=id"` // older files say "id"
//		Placed time.Time       // a timestamp of any unit, or a date
//		Total  decimal.Decimal `decimal:"12,2"`
//		Note   *string         // nil where it is null or absent
//	}
//
// A value that its field cannot hold, such as null for an int, makes a bad record.
// A file that is cut short or corrupt, or whose schema cannot fit T, is an error.
//
// It reads snappy, zstd, gzip, LZ4 and Brotli. It writes snappy, with dictionaries,
// statistics and checksums, and a schema inferred from T.
func Parquet[T any]() Format[T] {
	codec, err := parquet.For[T]()
	return binaryFormat[T, *parquet.Reader[T], *parquet.Writer[T]]{
		checked: check("Parquet", err), extension: ".parquet", open: codec.Open, create: codec.Create,
		readerMemory: codec.ReaderMemory, writerMemory: parquet.WriterMemory, grain: 32 << 20,
	}
}
