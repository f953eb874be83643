package column

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

var errDelta = errors.New("the page's deltas are corrupt")

type deltaBuffers struct {
	ints, prefixes []int32
	longs          []int64
}

// cutDeltas splits data after its delta-encoded integers, once it has seen that they
// are all there and no more than most. The library would fill up a short block with zeros.
func cutDeltas(data []byte, most, maxWidth int) (deltas, rest []byte, err error) {
	rest, ok := data, true
	varint := func() uint64 {
		v, n := binary.Uvarint(rest)
		rest, ok = rest[max(n, 0):], ok && n > 0
		return v
	}
	block, parts, count, _ := varint(), varint(), varint(), varint()
	if !ok || block > 1<<16 || parts == 0 || parts > block/32 || count > uint64(most) {
		return nil, nil, errDelta
	} else if count > maxDecoded {
		return nil, nil, errTooManyValues
	}
	each := int(block / parts)
	for left := int(count) - 1; left > 0; {
		if varint(); !ok || len(rest) < int(parts) {
			return nil, nil, errShort
		}
		widths := rest[:parts]
		for rest = rest[parts:]; left > 0 && len(widths) > 0; left, widths = left-each, widths[1:] {
			width := int(widths[0])
			if width > maxWidth || len(rest) < (min(left, each)*width+7)/8 {
				return nil, nil, errDelta
			}
			rest = rest[min(each*width/8, len(rest)):]
		}
	}
	return data[:len(data)-len(rest)], rest, nil
}

func deltaInt32s(dst *[]int32, data []byte, most int) (rest []byte, err error) {
	deltas, rest, err := cutDeltas(data, most, 32)
	if err == nil {
		clear((*dst)[:cap(*dst)]) // the library does not write deltas of no bits
		*dst, err = new(delta.BinaryPackedEncoding).DecodeInt32(*dst, deltas)
	}
	return rest, err
}

func (d *decoder) deltaIntegers(data []byte, most int) (Values, error) {
	b := &d.delta
	if d.node.Type == format.Int32 {
		_, err := deltaInt32s(&b.ints, data, most)
		return widen(&d.buf.Words, b.ints, d.node.mask32()), err
	}
	deltas, _, err := cutDeltas(data, most, 64)
	if err == nil {
		clear(b.longs[:cap(b.longs)])
		b.longs, err = new(delta.BinaryPackedEncoding).DecodeInt64(b.longs, deltas)
	}
	return widen(&d.buf.Words, b.longs, 1<<64-1), err
}

func widen[E int32 | int64](buf *[]uint64, values []E, mask uint64) Values {
	words := Resize(buf, len(values))
	for i, v := range values {
		words[i] = uint64(v) & mask
	}
	return Values{Words: words}
}

// deltaStrings decodes lengths and then bytes. With prefixed, each value starts
// with a part of the one before.
func (d *decoder) deltaStrings(data []byte, most int, prefixed bool) (_ Values, err error) {
	b := &d.delta
	if prefixed {
		if data, err = deltaInt32s(&b.prefixes, data, most); err != nil {
			return Values{}, err
		}
	}
	if data, err = deltaInt32s(&b.ints, data, most); err != nil {
		return Values{}, err
	}
	values, text := Resize(&d.buf.Strings, len(b.ints)), freeze(data)
	for i, size := range b.ints {
		if size < 0 || int(size) > len(text) {
			return Values{}, errShort
		}
		values[i], text = text[:size], text[size:]
	}
	if prefixed {
		err = addPrefixes(values, b.prefixes, d.node.Width)
	}
	return Values{Strings: values}, err
}

func addPrefixes(values []string, prefixes []int32, width int) error {
	if len(prefixes) != len(values) {
		return errDelta
	}
	total, size := 0, 0
	for i, prefix := range prefixes {
		if prefix < 0 || int(prefix) > size {
			return errDelta
		}
		if size = int(prefix) + len(values[i]); width > 0 && size != width {
			return errDelta
		}
		if total += size; total > MaxPage {
			return errPageTooLarge
		}
	}
	joined, last := make([]byte, 0, total), ""
	for i, prefix := range prefixes {
		from := len(joined)
		joined = append(append(joined, last[:prefix]...), values[i]...)
		last = freeze(joined[from:])
		values[i] = last
	}
	return nil
}
