package value

import (
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/sluice/sluice/internal/value/digits"
)

// maxDecimal bounds the bytes, the digits and the scale of a decimal, whose digits take
// more than linear time to find.
const maxDecimal = 1024

var errHugeDecimal = fmt.Errorf("the decimal is past the limit of %d bytes or places", maxDecimal)

// A Scaled is a decimal number: an integer, and how many of its digits follow the point.
type Scaled struct {
	small int64
	large *big.Int // if small cannot hold it; never changed
	scale int
}

// SmallDecimal is unscaled / 10^scale.
func SmallDecimal(unscaled int64, scale int) Scaled { return Scaled{small: unscaled, scale: scale} }

func bigDecimal(unscaled *big.Int, scale int) Scaled {
	if unscaled.IsInt64() {
		return SmallDecimal(unscaled.Int64(), scale)
	}
	return Scaled{large: unscaled, scale: scale}
}

// DecimalOfBytes reads an unscaled value in big-endian two's complement.
func DecimalOfBytes(raw string, scale int) (Scaled, error) {
	if len(raw) > maxDecimal {
		return Scaled{}, errHugeDecimal
	}
	var n int64
	if raw != "" && raw[0] >= 0x80 {
		n = -1
	}
	for i := range len(raw) {
		if n<<8>>8 != n {
			large := new(big.Int).SetBytes(BytesOf(raw))
			if n < 0 {
				large.Sub(large, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
			}
			return Scaled{large: large, scale: scale}, nil
		}
		n = n<<8 | int64(raw[i])
	}
	return SmallDecimal(n, scale), nil
}

func parseDecimal(text string, style *Style) (Scaled, error) {
	var n numeral
	if err := n.read(text, style, true); err != nil {
		return Scaled{}, err
	}
	d := Scaled{scale: len(n.fraction) - n.exponent}
	switch count := len(n.whole) + len(n.fraction); {
	case count > maxDecimal || d.isHuge():
		return d, errHugeDecimal
	case count <= 18:
		v, _ := digits.Scan(n.whole, 0, 0)
		v, _ = digits.Scan(n.fraction, 0, v)
		if d.small = int64(v); n.negative {
			d.small = -d.small
		}
		return d, nil
	}
	large, _ := new(big.Int).SetString(n.whole+n.fraction, 10)
	if n.negative {
		large.Neg(large)
	}
	return bigDecimal(large, d.scale), nil
}

func (d Scaled) isHuge() bool { return d.scale > maxDecimal || d.scale < -maxDecimal }

// Int64 gives the unscaled value, which must have no more than 18 digits.
func (d Scaled) Int64() int64 { return d.small }

// unscaled must not be changed.
func (d Scaled) unscaled() *big.Int {
	if d.large != nil {
		return d.large
	}
	return big.NewInt(d.small)
}

func powerOfTen(n int) *big.Int {
	if n <= 18 {
		return new(big.Int).SetUint64(digits.Powers[n])
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// rescale gives the same number with another scale, unless that would lose a digit.
func (d Scaled) rescale(scale int) (_ Scaled, exact bool) {
	more := scale - d.scale
	switch {
	case more == 0:
		return d, true
	case d.large != nil || more > 18 || more < -18:
	case more < 0:
		power := int64(digits.Powers[-more])
		return SmallDecimal(d.small/power, scale), d.small%power == 0
	case digits.Magnitude(d.small) <= math.MaxInt64/digits.Powers[more]:
		return SmallDecimal(d.small*int64(digits.Powers[more]), scale), true
	}
	if more > 0 {
		return bigDecimal(new(big.Int).Mul(d.unscaled(), powerOfTen(more)), scale), true
	}
	return divide(d.unscaled(), powerOfTen(-more), scale)
}

func divide(a, b *big.Int, scale int) (_ Scaled, exact bool) {
	quotient, rest := new(big.Int).QuoRem(a, b, new(big.Int))
	return bigDecimal(quotient, scale), rest.Sign() == 0
}

// fits reports whether the unscaled value has no more digits than precision.
func (d Scaled) fits(precision int) bool {
	if d.large == nil {
		return precision > 18 || digits.Magnitude(d.small) < digits.Powers[precision]
	}
	return d.large.CmpAbs(powerOfTen(precision)) < 0
}

// AppendBytes appends the unscaled value in big-endian two's complement, in width
// bytes. A width of 0 means as few as will hold it.
func (d Scaled) AppendBytes(dst []byte, width int) []byte {
	if d.large == nil {
		for needed := width == 0; needed; needed = width < 8 && d.small>>(8*width-1) != d.small>>63 {
			width++
		}
		for i := width - 1; i >= 0; i-- {
			dst = append(dst, byte(d.small>>min(8*i, 63)))
		}
		return dst
	}
	n := d.large
	if width == 0 {
		width = n.BitLen()/8 + 1
	}
	if n.Sign() < 0 {
		n = new(big.Int).Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*width)))
	}
	return append(dst, n.FillBytes(make([]byte, width))...)
}

// appendText writes every place, and no exponent unless the scale is negative or huge.
func (d Scaled) appendText(dst []byte) []byte {
	var room [24]byte
	numeral := strconv.AppendInt(room[:0], d.small, 10)
	if d.large != nil {
		numeral = d.large.Append(nil, 10)
	}
	if numeral[0] == '-' {
		dst, numeral = append(dst, '-'), numeral[1:]
	}
	if d.scale < 0 || d.isHuge() {
		return strconv.AppendInt(append(append(dst, numeral...), 'e'), -int64(d.scale), 10)
	}
	whole := max(len(numeral)-d.scale, 0)
	if dst = append(dst, numeral[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if d.scale > 0 {
		dst = append(dst, '.')
		for range d.scale - len(numeral) {
			dst = append(dst, '0')
		}
	}
	return append(dst, numeral[whole:]...)
}

func (d Scaled) String() string { return string(d.appendText(nil)) }
