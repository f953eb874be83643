// Package column reads and writes the parts of a Parquet file that know no Go
// type: its footer, and the pages of levels and values in each column chunk.
//
// Thrift, bit packing and most encodings are those of parquet-go. Lengths and
// counts are checked here first, because that library trusts them.
package column

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The limits, in bytes.
const (
	MaxFooter = 128 << 20
	MaxPage   = 256 << 20 // compressed or not
)

const (
	magic       = "PAR1"
	trailerSize = 8 // the footer's length, and the magic
)

// Footer describes a file. It is safe for concurrent use.
type Footer struct {
	Root   *Node
	Groups []Group
	raw    []byte
	at     int64
}

// Group is a row group.
type Group struct {
	Rows       int64
	Start, End int64   // the bytes that its chunks span
	Chunks     []Chunk // by [Node.Column]
}

// Chunk is one column of a row group.
type Chunk struct {
	start, end int64
	entries    int64 // values and nulls
	expanded   int64 // its size without compression
	codec      format.CompressionCodec
	err        error // why it cannot be read
}

// Size is how many bytes of the file the chunk takes.
func (c Chunk) Size() int64 { return c.end - c.start }

// Bounds gives the offsets of the chunk's start and end.
func (c Chunk) Bounds() [2]int64 { return [2]int64{c.start, c.end} }

// These are the parts of [format.FileMetaData] that reading needs. The rest would
// take ten times the memory, and some writers get it wrong.
type (
	fileMeta struct {
		Schema thrift.Slice[format.SchemaElement] `thrift:"2,required"`
		Rows   int64                              `thrift:"3,required"`
		Groups thrift.Slice[groupMeta]            `thrift:"4,required"`
		Notes  thrift.Slice[note]                 `thrift:"5,optional"`
	}
	note struct {
		Key   string `thrift:"1,optional"`
		Value string `thrift:"2,optional"`
	}
	groupMeta struct {
		Chunks thrift.Slice[chunkMeta] `thrift:"1,required"`
		Rows   int64                   `thrift:"3,required"`
	}
	chunkMeta struct {
		File      string     `thrift:"1,optional"`
		Column    columnMeta `thrift:"3,optional"`
		Encrypted []byte     `thrift:"9,optional"`
	}
	columnMeta struct {
		Type       format.Type             `thrift:"1,required"`
		Codec      format.CompressionCodec `thrift:"4,required"`
		Entries    int64                   `thrift:"5,required"`
		Expanded   int64                   `thrift:"6,required"`
		Size       int64                   `thrift:"7,required"`
		Data       int64                   `thrift:"9,required"`
		Dictionary int64                   `thrift:"11,optional"`
	}
)

// Footers reads footers, and keeps the last so that the splits of a file share
// one. It is safe for concurrent use.
type Footers struct{ last atomic.Pointer[Footer] }

// Read gives the footer of a file.
func (fs *Footers) Read(file *io.SectionReader) (*Footer, error) {
	size, err := footerSize(file)
	if err != nil {
		return nil, err
	}
	f := &Footer{raw: make([]byte, size), at: file.Size() - trailerSize - size}
	if err := readAt(file, f.raw, f.at); err != nil {
		return nil, err
	}
	if last := fs.last.Load(); last != nil && last.at == f.at && bytes.Equal(last.raw, f.raw) {
		return last, nil
	}
	if err := f.decode(); err != nil {
		// Not wrapped, lest an io.EOF pass for the end of the file.
		return nil, fmt.Errorf("unreadable Parquet footer: %v", err)
	}
	fs.last.Store(f)
	return f, nil
}

func footerSize(file *io.SectionReader) (int64, error) {
	var trailer [trailerSize]byte
	room := file.Size() - trailerSize - int64(len(magic))
	if room >= 0 {
		if err := readAt(file, trailer[:], file.Size()-trailerSize); err != nil {
			return 0, err
		}
	}
	switch size, end := int64(binary.LittleEndian.Uint32(trailer[:])), string(trailer[4:]); {
	case end == "PARE":
		return 0, errors.New("the Parquet file is encrypted, which is not supported")
	case end != magic:
		head := make([]byte, min(file.Size(), int64(len(magic))))
		if err := readAt(file, head, 0); err != nil {
			return 0, err
		}
		if string(head) == magic {
			return 0, errors.New("the Parquet file has no footer: it is cut short, or still being written")
		}
		return 0, fmt.Errorf("not a Parquet file: it starts with %q, not %q", head, magic)
	case size > room:
		return 0, errors.New("unreadable Parquet footer: it is longer than the file")
	case size > MaxFooter:
		return 0, fmt.Errorf("the Parquet footer is larger than the limit of %d MiB", MaxFooter>>20)
	default:
		return size, nil
	}
}

func readAt(file io.ReaderAt, p []byte, offset int64) error {
	n, err := file.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return err
}

func (f *Footer) decode() error {
	var meta fileMeta
	if _, err := unmarshal(f.raw, &meta); err != nil {
		return err
	}
	schema, err := NewSchema(meta.Schema)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(meta.Notes, func(n note) bool { return n.Key == arrowKey }); i >= 0 {
		schema.markDurations(meta.Notes[i].Value)
	}
	f.Root = schema.Root
	var rows int64
	for i, g := range meta.Groups {
		if g.Rows < 0 || g.Rows > math.MaxInt64/2-rows || len(g.Chunks) != len(schema.Columns) {
			return fmt.Errorf("row group %d has %d rows and %d of %d columns", i+1, g.Rows, len(g.Chunks), len(schema.Columns))
		}
		group := Group{Rows: g.Rows, Start: f.at, Chunks: make([]Chunk, len(g.Chunks))}
		for j := range g.Chunks {
			c := f.chunk(&g.Chunks[j], schema.Columns[j], g.Rows)
			if group.Chunks[j] = c; c.err == nil {
				group.Start, group.End = min(group.Start, c.start), max(group.End, c.end)
			}
		}
		f.Groups, rows = append(f.Groups, group), rows+g.Rows
	}
	if meta.Rows != rows && meta.Rows != 0 { // early versions of parquet-rs left it at 0
		return fmt.Errorf("the file has %d rows, but its row groups have %d", meta.Rows, rows)
	}
	return nil
}

func (f *Footer) chunk(meta *chunkMeta, n *Node, rows int64) Chunk {
	m := &meta.Column
	start := m.Data
	if m.Dictionary > 0 && (m.Dictionary < start || start == 0) {
		start = m.Dictionary
	}
	var err error
	switch {
	case meta.Encrypted != nil:
		err = errors.New("it is encrypted, which is not supported")
	case meta.File != "":
		err = fmt.Errorf("its data is in another file, %.200q; read that instead", meta.File)
	case start < int64(len(magic)) || m.Size < 0 || m.Size > f.at-start:
		err = errors.New("the footer places it outside the file")
	case m.Type != n.Type:
		err = fmt.Errorf("it holds %s, but the schema says %s", m.Type, n.Type)
	case m.Entries < rows || m.Entries > rows && n.Rep == 0:
		err = fmt.Errorf("it has %d values for %d rows", m.Entries, rows)
	default:
		return Chunk{start: start, end: start + m.Size, entries: m.Entries, expanded: m.Expanded, codec: m.Codec}
	}
	return Chunk{err: err}
}
