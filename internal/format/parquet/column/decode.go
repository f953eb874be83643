package column

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sys/cpu"
)

// maxDecoded is the most values in a dictionary or a delta-encoded page, which are decoded whole.
const maxDecoded = MaxPage / 16

var errTooManyValues = fmt.Errorf("the page is past the limit of %d values", maxDecoded)

// identity is the Index of values that come from no dictionary.
var identity = func() (index [MaxBatch]int32) {
	for i := range index {
		index[i] = int32(i)
	}
	return index
}()

var booleans = Values{Words: []uint64{0, 1}}

// decoder gives the values of a page. They come from one of three places.
type decoder struct {
	node *Node
	from source

	plain   []byte
	indexes hybrid
	table   Values // that indexes point into
	whole   Values // what is left of a page that was decoded at once

	dictionary    Values
	hasDictionary bool
	dictionaries  int
	buf           Values
	indexBuf      []int32
	delta         deltaBuffers
}

type source uint8

const (
	fromPlain source = iota
	fromIndexes
	fromWhole
)

func (d *decoder) setDictionary(page []byte, h headerV1) error {
	switch n := int(h.Entries); {
	case h.Encoding != format.Plain && h.Encoding != oldDictionary || d.node.Type == format.Boolean:
		return fmt.Errorf("a dictionary of %s cannot have the encoding %s", d.node.Type, h.Encoding)
	case n > len(page):
		return errShort
	case n > maxDecoded:
		return errTooManyValues
	default:
		d.plain, d.hasDictionary = page, true
		d.dictionaries++
		return d.readPlain(&d.dictionary, n)
	}
}

// open starts on the values of a page, of which there are no more than most.
func (d *decoder) open(data []byte, encoding format.Encoding, most int) (err error) {
	t := d.node.Type
	switch {
	case len(data) == 0 && t != format.Boolean: // all are null
		d.from, d.plain = fromPlain, nil
	case t == format.Boolean && (encoding == format.Plain || len(data) == 0):
		d.from, d.table, d.indexes = fromIndexes, booleans, packedRun(data, 1)
	case t == format.Boolean && encoding == format.RLE:
		d.from, d.table = fromIndexes, booleans
		d.indexes, _, err = cutLevels(data, encoding, most, 1)
	case encoding == format.Plain:
		d.from, d.plain = fromPlain, data
	case encoding == format.RLEDictionary || encoding == oldDictionary:
		if !d.hasDictionary || data[0] > 32 {
			return errors.New("its dictionary is missing, or its indexes have more than 32 bits")
		}
		d.from, d.table, d.indexes = fromIndexes, d.dictionary, hybrid{data: data[1:], width: int(data[0])}
	case encoding == format.ByteStreamSplit && d.node.Width > 0:
		d.from = fromPlain
		d.plain, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(nil, data, d.node.Width)
	case encoding == format.DeltaBinaryPacked && (t == format.Int32 || t == format.Int64):
		d.from = fromWhole
		d.whole, err = d.deltaIntegers(data, most)
	case encoding == format.DeltaLengthByteArray && t == format.ByteArray, encoding == format.DeltaByteArray && t >= format.ByteArray:
		d.from = fromWhole
		d.whole, err = d.deltaStrings(data, most, encoding == format.DeltaByteArray)
	default:
		return fmt.Errorf("the encoding %s (%d) is not supported for %s", encoding, int(encoding), t)
	}
	return err
}

func (d *decoder) next(b *Batch, n int) error {
	b.Index, b.Dictionary = identity[:n], 0
	switch d.from {
	case fromPlain:
		err := d.readPlain(&d.buf, n)
		b.Values = d.buf
		return err
	case fromIndexes:
		b.Index, b.Values, b.Dictionary = Resize(&d.indexBuf, n), d.table, d.dictionaries+1
		if err := d.indexes.read(b.Index); err != nil {
			return err
		}
		if !below(b.Index, int32(d.table.Len())) {
			return errors.New("an index is past the end of the dictionary")
		}
	case fromWhole:
		if b.Values = d.whole; n > d.whole.Len() {
			return errShort
		} else if d.node.IsBytes() {
			d.whole.Strings = d.whole.Strings[n:]
		} else {
			d.whole.Words = d.whole.Words[n:]
		}
	}
	return nil
}

// Len is how many values there are.
func (v *Values) Len() int { return len(v.Words) + len(v.Strings) }

func (d *decoder) readPlain(dst *Values, n int) error {
	src, width := d.plain, d.node.Width
	if d.node.Type == format.ByteArray {
		return d.readByteArrays(Resize(&dst.Strings, n))
	}
	if int64(n)*int64(width) > int64(len(src)) {
		return errShort
	}
	switch d.plain = src[n*width:]; {
	case d.node.IsBytes():
		for i := range Resize(&dst.Strings, n) {
			dst.Strings[i] = freeze(src[i*width:][:width])
		}
	case width == 8 && !cpu.IsBigEndian:
		copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(Resize(&dst.Words, n)))), 8*n), src)
	case width == 8:
		words := Resize(&dst.Words, n)
		for i := range words {
			words[i] = binary.LittleEndian.Uint64(src[8*i : 8*i+8])
		}
	default:
		readInt32s(Resize(&dst.Words, n), src, d.node.mask32())
	}
	return nil
}

func readInt32s(words []uint64, src []byte, mask uint64) {
	for ; len(words) >= 4 && len(src) >= 16; words, src = words[4:], src[16:] {
		words[0] = uint64(int32(binary.LittleEndian.Uint32(src))) & mask
		words[1] = uint64(int32(binary.LittleEndian.Uint32(src[4:]))) & mask
		words[2] = uint64(int32(binary.LittleEndian.Uint32(src[8:]))) & mask
		words[3] = uint64(int32(binary.LittleEndian.Uint32(src[12:]))) & mask
	}
	for i := range words {
		words[i] = uint64(int32(binary.LittleEndian.Uint32(src[4*i:]))) & mask
	}
}

// mask32 undoes the extension of the sign, for 32 bits that have none.
func (n *Node) mask32() uint64 {
	if n.Logical == Unsigned || n.Type == format.Float {
		return 1<<32 - 1
	}
	return 1<<64 - 1
}

func (d *decoder) readByteArrays(dst []string) error {
	src, at := d.plain, 0
	for i := range dst {
		if len(src)-at < 4 {
			return errShort
		}
		size := binary.LittleEndian.Uint32(src[at:])
		if at += 4; uint64(size) > uint64(len(src)-at) {
			return errShort
		}
		dst[i] = freeze(src)[at : at+int(size)]
		at += int(size)
	}
	d.plain = src[at:]
	return nil
}

// freeze gives b as a string, for as long as b is not changed.
func freeze(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

const oldDictionary = format.PlainDictionary //nolint:staticcheck // old writers' files still have it
