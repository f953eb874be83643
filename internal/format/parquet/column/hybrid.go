package column

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/parquet-go/bitpack"
)

// padding is the spare capacity after every page, which unpacking reads into.
const padding = 64

var errShort = errors.New("the page has fewer values than its header says")

// hybrid reads levels and dictionary indexes, which are runs of one value mixed
// with runs of packed values. Unlike parquet-go's decoder it gives a batch at a
// time, so five bytes cannot ask for gigabytes, and it never takes what lies after
// a short run for values.
type hybrid struct {
	data    []byte
	width   int // in bits
	repeats int // left in a run of value
	value   int32
	packed  int // left in a packed run, which data starts with
	group   [8]int32
	held    []int32 // what is left of group
}

// packedRun reads data as packed values with no header.
func packedRun(data []byte, width int) hybrid {
	return hybrid{data: data, width: width, packed: int(int64(len(data)) * 8 / int64(width))}
}

func (h *hybrid) nextRun() error {
	header, n := binary.Uvarint(h.data)
	if n <= 0 || header >= 1<<32 {
		return errShort
	}
	count, size := int64(header>>1), (h.width+7)/8
	switch h.data = h.data[n:]; {
	case header&1 == 0:
		if len(h.data) < size {
			return errShort
		}
		var value [4]byte
		copy(value[:], h.data[:size])
		h.repeats, h.value, h.data = int(count), int32(binary.LittleEndian.Uint32(value[:])), h.data[size:]
	case h.width == 0:
		h.repeats, h.value = int(min(8*count, 1<<31-1)), 0
	default: // some writers do not fill up the last group of 8
		h.packed = int(min(8*count, int64(len(h.data))*8/int64(h.width), 1<<31-8))
	}
	return nil
}

// skipRun passes over the next n values if they are one run of value.
func (h *hybrid) skipRun(n int, value int32) bool {
	if len(h.held)+h.repeats+h.packed == 0 && h.nextRun() != nil || h.repeats < n || h.value != value {
		return false
	}
	h.repeats -= n
	return true
}

func (h *hybrid) read(dst []int32) error {
	for len(dst) > 0 {
		n := 0
		switch {
		case len(h.held) > 0:
			n = copy(dst, h.held)
			h.held = h.held[n:]
		case h.repeats > 0:
			n = min(h.repeats, len(dst))
			for i, value := 0, h.value; i < n; i++ {
				dst[i] = value
			}
			h.repeats -= n
		case min(h.packed, len(dst)) >= 8:
			n = min(h.packed, len(dst)) &^ 7
			h.unpack(dst[:n])
		case h.packed > 0:
			h.held = h.group[:min(h.packed, 8)]
			h.unpack(h.held)
		default:
			if err := h.nextRun(); err != nil {
				return err
			}
		}
		dst = dst[n:]
	}
	return nil
}

func (h *hybrid) unpack(dst []int32) {
	// Without assembly, the library reads whole words and only within the length.
	bitpack.Unpack(dst, h.data[:len(h.data)+bitpack.PaddingInt32], uint(h.width))
	h.data, h.packed = h.data[(len(dst)*h.width+7)/8:], h.packed-len(dst)
}

// below reports whether all values are in [0, limit). It tests two in each word: adding
// bias sets the sign of one that is too large, and carries only from one whose sign is set.
func below(values []int32, limit int32) bool {
	const pair, signs = 1<<32 | 1, 1<<63 | 1<<31
	bias := (1<<31 - uint64(limit)) * pair
	var all uint64
	i := 0
	for ; i+8 <= len(values); i += 8 {
		w := (*[4]uint64)(unsafe.Pointer(&values[i]))
		all |= w[0] | w[1] | w[2] | w[3] | (w[0] + bias) | (w[1] + bias) | (w[2] + bias) | (w[3] + bias)
	}
	for _, v := range values[i:] {
		if v < 0 || v >= limit {
			return false
		}
	}
	return all&signs == 0
}
