package shuffle

import (
	"hash/maphash"
	"math"
	"math/bits"
)

const sketchBits = 8

// distinct estimates, within about a tenth, how many different keys there are
// among thousands or more. It is a HyperLogLog.
type distinct struct {
	seed      maphash.Seed
	added     int
	registers [1 << sketchBits]uint8
}

func (d *distinct) add(key []byte) {
	hash := maphash.Bytes(d.seed, key)
	r := &d.registers[hash>>(64-sketchBits)]
	*r = max(*r, uint8(bits.TrailingZeros64(hash)+1))
	d.added++
}

// repeats is how many times each key has come, on average.
func (d *distinct) repeats() float64 {
	const m, bias = 1 << sketchBits, 0.72
	var sum float64
	for _, r := range d.registers {
		sum += math.Ldexp(1, -int(r))
	}
	return float64(d.added) / (bias * m * m / sum)
}
