package column

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/parquet-go/parquet-go/format"
)

// maxBound is the longest least or greatest value that a footer is burdened with.
const maxBound = 256

// bounds finds the least and the greatest value of a chunk, by which readers skip it.
type bounds struct {
	seen            bool
	low, high       uint64 // as keys
	least, greatest string
}

func (b *bounds) add(n *Node, values *staged) {
	if values.count() == 0 {
		return
	}
	if !n.IsBytes() {
		if !b.seen {
			b.seen, b.low = true, math.MaxUint64
		}
		low, high := b.low, b.high
		sign, negative := n.order()
		for _, w := range values.words {
			key := w ^ sign ^ negative&-min(w&sign, 1)
			low, high = min(low, key), max(high, key)
		}
		b.low, b.high = low, high
		return
	}
	if !b.seen {
		b.seen, b.least, b.greatest = true, values.text(0), values.text(0)
	}
	for i := range values.ends {
		if s := values.text(i); n.less(s, b.least) {
			b.least = s
		} else if n.less(b.greatest, s) {
			b.greatest = s
		}
	}
	keep := func(s string) string { return strings.Clone(s[:min(len(s), maxBound+1)]) }
	b.least, b.greatest = keep(b.least), keep(b.greatest)
}

// order gives the bits to flip so that words sort as unsigned keys: the sign, and
// the others if that is set.
func (n *Node) order() (sign, negative uint64) {
	switch {
	case n.Type == format.Float:
		return 1 << 31, 1<<31 - 1
	case n.Type == format.Double:
		return 1 << 63, 1<<63 - 1
	case n.Logical == Unsigned:
		return 0, 0
	}
	return 1 << 63, 0
}

func (n *Node) less(a, b string) bool {
	if n.Logical == Decimal && (a[0]^b[0])&0x80 != 0 { // the signs differ
		return a[0] > b[0]
	}
	return a < b
}

// encode gives the bounds as a footer has them, or nil if none are to be trusted.
func (b *bounds) encode(n *Node) (least, greatest []byte) {
	switch {
	case !b.seen || max(len(b.least), len(b.greatest)) > maxBound:
		return nil, nil
	case n.IsBytes():
		return []byte(b.least), []byte(b.greatest)
	}
	sign, negative := n.order()
	word := func(key uint64) uint64 { return key ^ sign ^ negative&-min(^key&sign, 1) }
	low, high := word(b.low), word(b.high)
	if negative != 0 {
		infinity := math.Float64bits(math.Inf(1))
		if n.Type == format.Float {
			infinity = uint64(math.Float32bits(float32(math.Inf(1))))
		}
		if max(low&^sign, high&^sign) > infinity { // readers disagree on where NaN sorts
			return nil, nil
		}
		if low == 0 { // the bounds must hold both zeros
			low = sign
		}
		if high == sign {
			high = 0
		}
	}
	size := max(n.Width, 1)
	return binary.LittleEndian.AppendUint64(nil, low)[:size], binary.LittleEndian.AppendUint64(nil, high)[:size]
}
