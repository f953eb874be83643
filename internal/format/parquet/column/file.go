package column

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"
)

// A page or a row group ends at whichever of its two bounds comes first.
const (
	pageRows   = 8 << 10 // so that a page is still in the cache when it is encoded
	pageBytes  = 2 << 20 // in all columns, before encoding
	groupRows  = 1 << 20
	groupBytes = 16 << 20 // compressed pages and dictionaries
)

const maxEncoders = 4

// WriterMemory is about how many bytes a [File] holds.
const WriterMemory = groupBytes + 4*pageBytes

// File writes a file, a row at a time.
type File struct {
	Columns []Writer // by [Node.Column]

	out      *bufio.Writer // which keeps the first error
	offset   int64
	codec    format.CompressionCodec
	encoders []encoder // one for each goroutine
	meta     format.FileMetaData
	buffers  *Buffers

	rows, bytes int   // in the open pages
	group       int64 // rows in the row group's finished pages
}

// Buffers passes the memory of closed files on to new ones of the same schema. A job may write
// a file for every few megabytes, and growing buffers anew costs more than compressing them.
type Buffers struct{ pool sync.Pool }

type fileBuffers struct {
	columns  []Writer
	encoders []encoder
}

// Create starts a file. The codec is snappy, unless named: zstd, gzip, lz4 or none.
func Create(w io.Writer, schema *Schema, codec string, buffers *Buffers) (*File, error) {
	f := &File{out: bufio.NewWriterSize(w, 64<<10), buffers: buffers}
	number, compress, err := compressorFor(codec)
	if err != nil {
		return nil, err
	}
	b, ok := buffers.pool.Get().(*fileBuffers)
	if !ok {
		b = &fileBuffers{make([]Writer, len(schema.Columns)), make([]encoder, min(runtime.GOMAXPROCS(0), maxEncoders))}
	}
	f.codec, f.Columns, f.encoders = number, b.columns, b.encoders
	for i := range f.encoders {
		f.encoders[i].compress = compress
	}
	f.meta = format.FileMetaData{Version: 1, Schema: schema.elements, RowGroups: []format.RowGroup{}, CreatedBy: "sluice version 1 (build 0)"}
	for i, n := range schema.Columns {
		f.Columns[i].node = n
		f.meta.ColumnOrders = append(f.meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	return f, f.write([]byte(magic))
}

func (f *File) write(p []byte) error {
	f.offset += int64(len(p))
	_, err := f.out.Write(p)
	return err
}

// EndRow follows the entries of a row, which take about size bytes.
func (f *File) EndRow(size int) error {
	if f.rows, f.bytes = f.rows+1, f.bytes+size; f.rows < pageRows && f.bytes < pageBytes {
		return nil
	}
	return f.flush(false)
}

// flush ends the pages, and the row group too if it is full or the last.
func (f *File) flush(last bool) error {
	if err := f.endPages(); err != nil {
		return err
	}
	var memory int64
	for i := range f.Columns {
		memory += f.Columns[i].memory()
	}
	f.group, f.rows, f.bytes = f.group+int64(f.rows), 0, 0
	if last && f.group > 0 || f.group >= groupRows || memory >= groupBytes {
		return f.endGroup()
	}
	return nil
}

// endPages shares the columns among goroutines, since a job's one reducer would leave
// the other cores idle. The bytes do not depend on who encodes them.
func (f *File) endPages() error {
	if f.rows == 0 {
		return nil
	}
	var group errgroup.Group
	var taken atomic.Int64
	for e := range min(len(f.encoders), len(f.Columns)) {
		group.Go(func() (err error) {
			for err == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(f.Columns) {
					break
				}
				err = f.Columns[i].endPage(&f.encoders[e])
			}
			return err
		})
	}
	return group.Wait()
}

func (f *File) endGroup() error {
	group := format.RowGroup{NumRows: f.group, FileOffset: f.offset, Ordinal: int16(min(len(f.meta.RowGroups), math.MaxInt16))}
	for i := range f.Columns {
		pages, meta, err := f.Columns[i].endChunk(&f.encoders[0], f.offset)
		if err != nil {
			return err
		}
		for _, page := range pages {
			if err := f.write(page); err != nil {
				return err
			}
		}
		meta.Codec = f.codec
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
	}
	group.TotalCompressedSize = f.offset - group.FileOffset
	f.meta.RowGroups, f.meta.NumRows, f.group = append(f.meta.RowGroups, group), f.meta.NumRows+f.group, 0
	return nil
}

// Close writes the last row group and the footer. It is the last call.
func (f *File) Close() error {
	if err := f.flush(true); err != nil {
		return err
	}
	f.buffers.pool.Put(&fileBuffers{f.Columns, f.encoders}) // the last row group left them empty
	f.Columns, f.encoders = nil, nil
	footer, err := thrift.Marshal(&compact, &f.meta)
	if err != nil {
		return err
	} else if len(footer) > MaxFooter {
		return fmt.Errorf("the Parquet footer would be larger than the limit of %d MiB; use more reducers", MaxFooter>>20)
	}
	if err := f.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...)); err != nil {
		return err
	}
	return f.out.Flush()
}
