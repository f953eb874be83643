package csv

import (
	"math/bits"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
)

// cells walks down one column of a grid, and down the values that it is stored in.
//
// Its methods each store cells of one plain spelling, from row i up to row n. They return
// the first row that has any other. They call nothing, so that all stays in registers.
type cells struct {
	text   unsafe.Pointer // moved on by the rest of a long separator
	after  unsafe.Pointer // the first row's entry of grid.after
	step   int            // from there to the next row's, in bytes
	gap    int            // how much longer than a cell its stretch of text is
	quote  int            // or -1
	dst    unsafe.Pointer
	stride int
}

// at gives the text of the cell in row i, less any quotes.
func (c *cells) at(i int) (text unsafe.Pointer, size int) {
	bounds := (*[2]uint16)(unsafe.Add(c.after, i*c.step))
	text, size = unsafe.Add(c.text, bounds[0]), int(bounds[1])-int(bounds[0])-c.gap
	if int(*(*byte)(text)) == c.quote {
		return unsafe.Add(text, 1), size - 2
	}
	return text, size
}

func (c *cells) quoted(i int) bool {
	return int(at(c.text, int(*(*uint16)(unsafe.Add(c.after, i*c.step))))) == c.quote
}

// firstHolding gives the first row from i whose cell holds one of the offsets, or n, and the
// offsets from that cell on. They ascend.
func (c *cells) firstHolding(offsets []uint16, i, n int) (row int, rest []uint16) {
	for i < n && len(offsets) > 0 {
		switch bounds := (*[2]uint16)(unsafe.Add(c.after, i*c.step)); {
		case offsets[0] >= bounds[1]:
			i++
		case offsets[0] < bounds[0]:
			offsets = offsets[1:]
		default:
			return i, offsets
		}
	}
	return n, nil
}

// leading gives the values of the first n bytes, from 1 to 8, as digits.Gather takes them.
func leading(text unsafe.Pointer, n int) uint64 {
	return (load(text, 0) ^ digits.Zeros) << (-8 * n & 63)
}

// integers takes up to 16 digits.
func (c *cells) integers(i, n int, size uintptr, most uint64) int {
	for ; i < n; i++ {
		text, length := c.at(i)
		w := leading(text, length)
		if uint(length-1) < 8 {
			if digits.NonDigits(w) != 0 {
				break
			}
			w = digits.Gather(w)
		} else {
			if uint(length-1) >= 16 {
				break
			}
			low := load(text, length-8) ^ digits.Zeros
			if digits.NonDigits(w)|digits.NonDigits(low) != 0 {
				break
			}
			w = digits.Gather(w)*1e8 + digits.Gather(low)
		}
		if dst := unsafe.Add(c.dst, i*c.stride); size == 8 {
			*(*uint64)(dst) = w
		} else if w <= most {
			value.Store(dst, size, w)
		} else {
			break
		}
	}
	return i
}

var powers = [16]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// floats takes up to 7 digits, and then perhaps the decimal mark and up to 8 more, but not as
// many as unsure. All 15 are exact in a float64, so one division rounds rightly.
func (c *cells) floats(i, n int, mark byte, unsure int) int {
	for ; i < n; i++ {
		text, length := c.at(i)
		w := load(text, 0) ^ digits.Zeros
		whole := bits.TrailingZeros64(digits.NonDigits(w)) >> 3
		if uint(whole-1) >= 7 {
			break
		}
		w = digits.Gather(w << (-8 * whole & 63))
		decimals := length - whole - 1
		if uint(decimals-1) < 8 {
			fraction := leading(unsafe.Add(text, whole+1), decimals)
			if digits.NonDigits(fraction) != 0 || at(text, whole) != mark || decimals == unsure {
				break
			}
			w = w*digits.Powers[decimals&15] + digits.Gather(fraction)
		} else if decimals++; decimals != 0 {
			break
		}
		*(*float64)(unsafe.Add(c.dst, i*c.stride)) = float64(int64(w)) / powers[decimals&15]
	}
	return i
}

// copySize is how many bytes of a string are copied at once.
const copySize = 32

// strings copies text that needs no trimming, and can be no guard or null, to the start of *spare, for
// as long as that has room.
func (c *cells) strings(i, n int, spare *[]byte) int {
	base, used, room := unsafe.Pointer(unsafe.SliceData(*spare)), 0, cap(*spare)-copySize
	for ; i < n; i++ {
		text, length := c.at(i)
		if length == 0 || at(text, 0) <= guard[0] || at(text, 0) == dumpNull[0] || at(text, length-1) <= ' ' || used+length >= room {
			break
		}
		to := unsafe.Add(base, used)
		for p := 0; p < length; p += copySize {
			*(*[16]byte)(unsafe.Add(to, p)) = *(*[16]byte)(unsafe.Add(text, p))
			*(*[16]byte)(unsafe.Add(to, p+16)) = *(*[16]byte)(unsafe.Add(text, p+16))
		}
		*(*stringHeader)(unsafe.Add(c.dst, i*c.stride)) = stringHeader{to, length}
		used += length
	}
	*spare = (*spare)[used:used]
	return i
}

// stringHeader spares the checks of unsafe.String.
type stringHeader struct {
	data unsafe.Pointer
	len  int
}
