package format

import (
	"io"

	"github.com/sluice/sluice/internal/format/parquet"
	"github.com/sluice/sluice/mapreduce"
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
	return parquetFormat[T]{codec: codec, checked: check("Parquet", err)}
}

type parquetFormat[T any] struct {
	codec       parquet.Codec[T]
	compression string // of the pages that it writes; "" is snappy
	checked
}

func (parquetFormat[T]) Splitting() mapreduce.Splitting { return mapreduce.ByOffset }
func (parquetFormat[T]) WriterMemory() int64            { return parquet.WriterMemory }
func (parquetFormat[T]) Extension() string              { return ".parquet" }

func (f parquetFormat[T]) WithCompression(codec string) mapreduce.Output[T] {
	f.compression = codec
	return f
}

func (f parquetFormat[T]) ReaderMemory(s mapreduce.Split) int64 {
	if f.err != nil {
		return 0
	}
	return f.codec.ReaderMemory(s)
}

func (f parquetFormat[T]) Open(s mapreduce.Split) (mapreduce.Reader[T], error) {
	if f.err != nil {
		return nil, f.err
	}
	r, err := f.codec.Open(s)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (f parquetFormat[T]) Create(w io.Writer) (mapreduce.Writer[T], error) {
	if f.err != nil {
		return nil, f.err
	}
	file, err := f.codec.Create(w, f.compression)
	if err != nil {
		return nil, err
	}
	return file, nil
}
