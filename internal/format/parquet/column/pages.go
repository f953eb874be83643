package column

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	headerGuess = 256
	maxHeader   = 16 << 20 // its statistics may hold whole values
)

var errPageTooLarge = fmt.Errorf("the page is larger than the limit of %d MiB", MaxPage>>20)

// These are the parts of [format.PageHeader] that reading needs.
type (
	pageHeader struct {
		Type       format.PageType    `thrift:"1,required"`
		Expanded   int32              `thrift:"2,required"`
		Size       int32              `thrift:"3,required"`
		CRC        thrift.Null[int32] `thrift:"4,optional"`
		V1         headerV1           `thrift:"5,optional"`
		Dictionary headerV1           `thrift:"7,optional"`
		V2         headerV2           `thrift:"8,optional"`
	}
	headerV1 struct {
		Entries  int32           `thrift:"1,required"`
		Encoding format.Encoding `thrift:"2,required"`
		Defs     format.Encoding `thrift:"3,optional"`
		Reps     format.Encoding `thrift:"4,optional"`
	}
	headerV2 struct {
		Entries    int32             `thrift:"1,required"`
		Encoding   format.Encoding   `thrift:"4,required"`
		DefBytes   int32             `thrift:"5,required"`
		RepBytes   int32             `thrift:"6,required"`
		Compressed thrift.Null[bool] `thrift:"7,optional"`
	}
)

// data gives the number of entries in a data page, and the encoding of its values.
func (h *pageHeader) data() (int, format.Encoding) {
	switch h.Type {
	case format.DataPage:
		return int(h.V1.Entries), h.V1.Encoding
	case format.DataPageV2:
		return int(h.V2.Entries), h.V2.Encoding
	}
	return 0, format.Plain
}

// pages reads the pages of a chunk, and no byte outside it.
type pages struct {
	file    io.ReaderAt
	at, end int64  // what is left of the chunk
	window  []byte // the bytes from at on that have been read
	buf     []byte // that window lies in
	ahead   int    // the least that is worth a read
}

// peek gives the next n bytes or more, or all that are left.
func (p *pages) peek(n, ahead int) ([]byte, error) {
	left := p.end - p.at
	if int64(len(p.window)) >= min(int64(n), left) {
		return p.window, nil
	}
	n = int(min(int64(max(n+headerGuess, ahead)), left))
	p.buf = sized(p.buf, n)
	kept := copy(p.buf, p.window)
	p.window = p.buf
	return p.window, readAt(p.file, p.buf[kept:], p.at+int64(kept))
}

// sized gives n bytes with padding, in buf if they fit.
func sized(buf []byte, n int) []byte {
	if cap(buf) < n+padding {
		return make([]byte, n, n+padding+min(cap(buf), n/8))
	}
	return buf[:n]
}

func (p *pages) skip(n int) {
	p.at, p.window = p.at+int64(n), p.window[min(n, len(p.window)):]
}

// header reads the next page's header, after which comes body or skip.
func (p *pages) header() (*pageHeader, error) {
	for want := headerGuess; ; {
		data, err := p.peek(want, 0)
		if err != nil {
			return nil, err
		}
		h := new(pageHeader)
		n, err := unmarshal(data, h)
		if err == nil {
			p.skip(n)
			return h, h.check(p.end - p.at)
		}
		cut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if want = 8 * len(data); !cut || int64(len(data)) == p.end-p.at || len(data) >= maxHeader {
			return nil, fmt.Errorf("unreadable page header: %v", err)
		}
		want = min(want, maxHeader)
	}
}

func (h *pageHeader) check(room int64) error {
	entries, _ := h.data()
	levels := int64(h.V2.DefBytes) + int64(h.V2.RepBytes)
	switch {
	case min(h.Size, h.Expanded, h.Dictionary.Entries, h.V2.DefBytes, h.V2.RepBytes) < 0 || entries < 0:
		return errors.New("the page's header has a negative size")
	case int64(h.Size) > room:
		return errors.New("the page runs past the end of its column")
	case max(h.Size, h.Expanded) > MaxPage:
		return errPageTooLarge
	case levels > int64(min(h.Size, h.Expanded)):
		return errors.New("the page's levels are longer than the page")
	}
	return nil
}

// body expands the page into dst, or into new memory if that is too small.
func (p *pages) body(dst []byte, h *pageHeader, codec format.CompressionCodec) ([]byte, error) {
	src, err := p.peek(int(h.Size), p.ahead)
	if err != nil {
		return nil, err
	}
	src = src[:h.Size]
	p.skip(len(src))
	if h.CRC.Valid && crc32.ChecksumIEEE(src) != uint32(h.CRC.V) {
		return nil, errors.New("the page's checksum does not match")
	}
	dst = sized(dst, int(h.Expanded))
	levels := 0
	if h.Type == format.DataPageV2 { // whose levels are never compressed
		levels = copy(dst, src[:h.V2.RepBytes+h.V2.DefBytes])
		if h.V2.Compressed.Valid && !h.V2.Compressed.V {
			codec = format.Uncompressed
		}
	}
	return dst, expand(codec, dst[levels:], src[levels:])
}

// Memory estimates the bytes that a [Reader] of the chunk holds: a dictionary, and
// a page both compressed and not. Only the pages' headers tell their sizes.
func (c Chunk) Memory(file io.ReaderAt) int64 {
	if c.expanded <= 1<<20 {
		return 2 * max(c.expanded, 0)
	}
	p := pages{file: file, at: c.start, end: c.end}
	var total int64
	for range 2 {
		h, err := p.header()
		if err != nil { // which reading will report
			break
		}
		total += int64(h.Size) + 2*int64(h.Expanded)
		p.skip(int(h.Size))
	}
	return total
}
