package column

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// maxDictionary is the size in bytes past which a chunk's further pages are plain.
const maxDictionary = 2 << 20

// Writer gathers the entries of one column.
type Writer struct {
	page       staged
	defs, reps []uint8
	node       *Node

	dictionary dictionary
	chunk      chunkState
}

// chunkState is what has been encoded of a row group's column.
type chunkState struct {
	pages          [][]byte
	size, expanded int64
	entries, nulls int64
	indexed, plain bool // whether there are such pages
	bounds         bounds
}

// Levels starts an entry in a column that is optional or repeated at any level.
// Unless the entry is a null, its value follows.
func (w *Writer) Levels(def, rep int32) {
	if w.defs = append(w.defs, uint8(def)); w.node.Rep > 0 {
		w.reps = append(w.reps, uint8(rep))
	}
}

// Word adds a value in the form of [Values.Words].
func (w *Writer) Word(word uint64) { w.page.words = append(w.page.words, word) }

// Text adds a copy of a byte array.
func (w *Writer) Text(text string) { w.page.addText(text) }

// ShortASCII is a quicker Text, which takes only ASCII of 4 to 16 bytes and reports whether it did.
func (w *Writer) ShortASCII(text string) bool {
	const highs = 0x8080808080808080
	le, page, n := binary.LittleEndian, &w.page, len(text)
	from, at := unsafe.Slice(unsafe.StringData(text), n), len(page.bytes)
	if uint(n-4) > 12 || cap(page.bytes)-at < n {
		return false
	}
	to := page.bytes[at : at+n]
	if n >= 8 { // the two ends overlap
		a, b := le.Uint64(from), le.Uint64(from[n-8:])
		if (a|b)&highs != 0 {
			return false
		}
		le.PutUint64(to, a)
		le.PutUint64(to[n-8:], b)
	} else {
		a, b := le.Uint32(from), le.Uint32(from[n-4:])
		if uint64(a|b)&highs != 0 {
			return false
		}
		le.PutUint32(to, a)
		le.PutUint32(to[n-4:], b)
	}
	page.bytes, page.ends = page.bytes[:at+n], append(page.ends, uint32(at+n))
	return true
}

// encoder has the buffers that columns use in turn.
type encoder struct {
	compress   compressor
	body, part []byte
	index      []int32
}

// endPage encodes the entries that have been added.
func (w *Writer) endPage(e *encoder) (err error) {
	c, values := &w.chunk, w.page.count()
	entries := max(len(w.defs), values)
	e.body = e.body[:0]
	if err := e.levels(w.reps, w.node.Rep); err != nil {
		return err
	}
	if err := e.levels(w.defs, w.node.Def); err != nil {
		return err
	}
	header := format.DataPageHeader{
		NumValues: int32(entries), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(entries - values)},
	}
	if values > 0 && w.index(e) {
		// At least one bit, since not every reader takes none.
		width := max(bits.Len(uint(w.dictionary.count()-1)), 1)
		if e.part, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(e.part, e.index); err != nil {
			return err
		}
		header.Encoding, c.indexed = format.RLEDictionary, true
		e.body = append(append(e.body, byte(width)), e.part...)
	} else {
		c.plain = c.plain || values > 0
		c.bounds.add(w.node, &w.page)
		e.body = w.page.appendPlain(e.body, w.node.Type)
	}
	c.entries, c.nulls = c.entries+int64(entries), c.nulls+int64(entries-values)
	w.page.reset()
	w.defs, w.reps = w.defs[:0], w.reps[:0]
	return c.addPage(e, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)})
}

// index numbers the page's values by the dictionary, unless that has ceased to pay.
func (w *Writer) index(e *encoder) bool {
	if w.chunk.plain || w.node.Type == format.Boolean {
		return false
	}
	d, values := &w.dictionary, w.page.count()
	if !w.chunk.indexed {
		d.reset()
	}
	before := d.count()
	ok := d.number(Resize(&e.index, values), &w.page)
	if added := d.count() - before; !ok || d.size() > maxDictionary || added >= values-values/16 {
		d.truncate(before)
		return false
	}
	return true
}

func (e *encoder) levels(levels []uint8, most int32) (err error) {
	if most > 0 {
		e.part, err = (&rle.Encoding{BitWidth: bits.Len32(uint32(most))}).EncodeLevels(e.part, levels)
		e.body = append(binary.LittleEndian.AppendUint32(e.body, uint32(len(e.part))), e.part...)
	}
	return err
}

// addPage compresses e.body, and keeps it behind its header.
func (c *chunkState) addPage(e *encoder, h format.PageHeader) (err error) {
	if e.part, err = e.compress(e.part, e.body); err != nil {
		return err
	}
	h.UncompressedPageSize, h.CompressedPageSize, h.CRC = int32(len(e.body)), int32(len(e.part)), int32(crc32.ChecksumIEEE(e.part))
	header, err := thrift.Marshal(&compact, &h)
	page := append(slices.Clip(header), e.part...)
	c.pages = append(c.pages, page)
	c.size, c.expanded = c.size+int64(len(page)), c.expanded+int64(len(header)+len(e.body))
	return err
}

// memory is about how many bytes the chunk holds.
func (w *Writer) memory() int64 {
	return w.chunk.size + int64(w.dictionary.size()+24*w.dictionary.count())
}

// endChunk gives the chunk's pages, and describes them as they will lie at offset.
func (w *Writer) endChunk(e *encoder, offset int64) (pages [][]byte, meta format.ColumnMetaData, err error) {
	c := &w.chunk
	meta = format.ColumnMetaData{
		Type: w.node.Type, PathInSchema: w.node.names(), NumValues: c.entries, DataPageOffset: offset,
		Encoding: []format.Encoding{format.Plain, format.RLE},
	}
	pages = c.pages
	if d := &w.dictionary; c.indexed {
		c.bounds.add(w.node, &d.staged)
		e.body = d.appendPlain(e.body[:0], w.node.Type)
		header := format.DictionaryPageHeader{NumValues: int32(d.count()), Encoding: format.Plain}
		if err := c.addPage(e, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}); err != nil {
			return nil, meta, err
		}
		first := c.pages[len(pages)]
		pages = append([][]byte{first}, pages...)
		meta.DictionaryPageOffset, meta.DataPageOffset = offset, offset+int64(len(first))
		meta.Encoding = append(meta.Encoding, format.RLEDictionary)
	}
	meta.TotalCompressedSize, meta.TotalUncompressedSize, meta.Statistics.NullCount = c.size, c.expanded, c.nulls
	meta.Statistics.MinValue, meta.Statistics.MaxValue = c.bounds.encode(w.node)
	*c = chunkState{}
	w.dictionary.staged.reset()
	return pages, meta, nil
}
