package column

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"
)

// MaxBatch is the most entries that [Reader.Next] decodes at once.
const MaxBatch = 1024

// Values are those of a column, in one of two forms.
type Values struct {
	// Words holds booleans as 0 and 1, integers widened to 64 bits, and the bits of floats.
	Words []uint64
	// Strings holds byte arrays. Their bytes never change.
	Strings []string
}

// Batch is some entries of a column: values, and nulls at any level.
type Batch struct {
	Defs []int32 // nil if every entry is a value
	Reps []int32 // nil if the column is not repeated
	// Index says where in Values each value is. A dictionary is thus never copied.
	Index []int32
	Values
	// Dictionary is a number that differs for each of the column's dictionaries. If it is 0,
	// Values is no dictionary, and starts with the batch's values in order.
	Dictionary int
}

// Reader decodes the chunks of one column.
type Reader struct {
	Batch // from the last call of Next
	Node  *Node

	pages      pages
	codec      format.CompressionCodec
	unopened   int64 // entries in the pages that follow
	left       int   // entries in this page
	page       []byte
	defs, reps hybrid
	values     decoder
	defBuf     []int32
	repBuf     []int32
}

// NewReader makes a reader that asks file for about readAhead bytes at a time.
func NewReader(file io.ReaderAt, n *Node, readAhead int) *Reader {
	return &Reader{Node: n, pages: pages{file: file, ahead: readAhead}, values: decoder{node: n}}
}

// Start turns to a chunk, and passes over skip of its entries.
func (r *Reader) Start(c Chunk, skip int64) error {
	if c.err != nil {
		return c.err
	}
	r.pages.at, r.pages.end, r.pages.window = c.start, c.end, nil
	r.codec, r.unopened, r.left, r.values.hasDictionary = c.codec, c.entries, 0, false
	for skip > 0 {
		if r.left == 0 {
			skipped, err := r.nextPage(skip)
			if err != nil {
				return err
			}
			skip -= skipped
			continue
		}
		n := int(min(skip, int64(r.left), MaxBatch))
		if err := r.Next(n); err != nil {
			return err
		}
		skip -= int64(n)
	}
	return nil
}

// Available gives how many entries Next can decode, or 0 at the end of the chunk.
// It may spoil the Batch.
func (r *Reader) Available() (int, error) {
	for r.left == 0 && r.unopened > 0 {
		if _, err := r.nextPage(0); err != nil {
			return 0, err
		}
	}
	return min(r.left, MaxBatch), nil
}

// Next decodes n entries into the Batch.
func (r *Reader) Next(n int) (err error) {
	r.left -= n
	r.Defs = nil
	values := n
	if r.Node.Rep > 0 {
		if r.Reps, err = levels(&r.reps, &r.repBuf, n, r.Node.Rep); err != nil {
			return err
		}
	}
	if def := r.Node.Def; def > 0 && !r.defs.skipRun(n, def) {
		if r.Defs, err = levels(&r.defs, &r.defBuf, n, def); err != nil {
			return err
		}
		for _, level := range r.Defs {
			values += int((level - def) >> 31)
		}
	}
	return r.values.next(&r.Batch, values)
}

func levels(h *hybrid, buf *[]int32, n int, most int32) ([]int32, error) {
	dst := Resize(buf, n)
	if err := h.read(dst); err != nil {
		return nil, err
	}
	if !below(dst, most+1) {
		return nil, errors.New("a level is deeper than the schema")
	}
	return dst, nil
}

// Resize gives *buf the length n, and any content.
func Resize[E any](buf *[]E, n int) []E {
	if cap(*buf) < n {
		*buf = make([]E, n)
	}
	*buf = (*buf)[:n]
	return *buf
}

// nextPage opens a page, or passes over it if all its entries are to be skipped.
func (r *Reader) nextPage(skip int64) (skipped int64, err error) {
	if r.pages.at == r.pages.end {
		return 0, errors.New("its pages have fewer values than the footer says")
	}
	at := r.pages.at
	defer func() {
		if err != nil {
			err = fmt.Errorf("the page at byte %d: %w", at, err)
		}
	}()
	h, err := r.pages.header()
	if err != nil {
		return 0, err
	}
	entries, _ := h.data()
	switch r.unopened -= int64(entries); {
	case r.unopened < 0:
		return 0, errors.New("it has more values than the footer says")
	case h.Type == format.DictionaryPage:
		page, err := r.body(h, true)
		if err != nil {
			return 0, err
		}
		return 0, r.values.setDictionary(page, h.Dictionary)
	case int64(entries) <= skip:
		r.pages.skip(int(h.Size))
		return int64(entries), nil
	}
	return 0, r.open(h)
}

// body expands a page, into memory of its own if strings will be parts of it.
func (r *Reader) body(h *pageHeader, holdsValues bool) (page []byte, err error) {
	if holdsValues && r.Node.IsBytes() {
		return r.pages.body(nil, h, r.codec)
	}
	r.page, err = r.pages.body(r.page, h, r.codec)
	return r.page, err
}

func (r *Reader) open(h *pageHeader) error {
	entries, encoding := h.data()
	page, err := r.body(h, encoding != format.RLEDictionary && encoding != oldDictionary)
	if err != nil {
		return err
	}
	repWidth, defWidth := bits.Len32(uint32(r.Node.Rep)), bits.Len32(uint32(r.Node.Def))
	if h.Type == format.DataPageV2 {
		r.reps, page = hybrid{data: page[:h.V2.RepBytes], width: repWidth}, page[h.V2.RepBytes:]
		r.defs, page = hybrid{data: page[:h.V2.DefBytes], width: defWidth}, page[h.V2.DefBytes:]
	} else {
		if r.reps, page, err = cutLevels(page, h.V1.Reps, entries, repWidth); err != nil {
			return err
		}
		if r.defs, page, err = cutLevels(page, h.V1.Defs, entries, defWidth); err != nil {
			return err
		}
	}
	r.left = entries
	return r.values.open(page, encoding, entries)
}

// cutLevels takes levels from the front of a page of version 1.
func cutLevels(page []byte, encoding format.Encoding, entries, width int) (h hybrid, rest []byte, err error) {
	switch {
	case width == 0:
		return h, page, nil
	case encoding == format.RLE:
		if len(page) < 4 || uint64(binary.LittleEndian.Uint32(page)) > uint64(len(page)-4) {
			return h, nil, errShort
		}
		end := 4 + int(binary.LittleEndian.Uint32(page))
		return hybrid{data: page[4:end], width: width}, page[end:], nil
	case encoding == format.BitPacked: // an old form, which starts at the high bit
		size := (int64(entries)*int64(width) + 7) / 8
		if size > int64(len(page)) {
			return h, nil, errShort
		}
		lowFirst := sized(nil, int(size))
		for from := range int64(entries) * int64(width) {
			to := from + int64(width) - 1 - 2*(from%int64(width))
			lowFirst[to/8] |= page[from/8] >> (7 - from%8) & 1 << (to % 8)
		}
		return packedRun(lowFirst, width), page[size:], nil
	}
	return h, nil, fmt.Errorf("levels cannot have the encoding %s", encoding)
}
