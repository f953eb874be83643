package digits

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
)

func TestIntegersMatchStrconv(t *testing.T) {
	try := func(u uint64) {
		want := strconv.FormatUint(u, 10)
		back, ok := Parse(want)
		if scanned, end := Scan(want+",12345678"[:u%10], 0, 0); scanned != u || end != len(want) {
			t.Fatalf("%s is scanned as %d, up to %d", want, scanned, end)
		}
		if got := string(AppendUint(nil, u)); got != want || !ok || back != u {
			t.Fatalf("%s is written as %s and read as %d, %v", want, got, back, ok)
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	for i := range uint64(100000) {
		try(i)
		try(i * 1e4)
		try(r.Uint64() >> (i % 64))
	}
	for i, ten := 0, uint64(1); i < 64; i, ten = i+1, ten*10 {
		for _, edge := range []uint64{ten - 1, ten, 1<<i - 1, 1 << i} {
			try(edge)
		}
	}
	try(math.MaxUint64)
	for _, s := range []string{"", "18446744073709551616", "99999999999999999999", "1234567/", "123:5678", "1234567\xb0", "1 "} {
		_, ok := Parse(s)
		assert.False(t, ok, s)
	}
}

func TestFloatsMatchStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 50000 {
		decimal := float64(r.Int64()>>r.IntN(64)) / math.Pow10(r.IntN(10))
		for _, f := range []float64{decimal, -decimal, math.Nextafter(decimal, 1)} {
			for size, f := range map[uintptr]float64{8: f, 4: float64(float32(f))} {
				got := string(new(Spelling).Append(nil, f, size))
				format := byte('f')
				if f != 0 && math.Abs(f) < 0.9999999e-6 {
					format = 'e'
				}
				if want := strconv.FormatFloat(f, format, -1, 8*int(size)); got != want {
					t.Fatalf("%s is written as %s", want, got)
				}
			}
		}
	}
}

func TestDivide(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		a := rapid.Uint64().Draw(t, "a")
		tie := (a>>11|1<<53|1)*10 + a%3 - 1 // over ten, it is at or beside the middle of two floats
		for decimals, power := range Powers {
			for _, a := range []uint64{a, tie} {
				want, err := strconv.ParseFloat(fmt.Sprint(a, "e-", decimals), 64)
				require.NoError(t, err)
				require.Equal(t, math.Float64bits(want), math.Float64bits(Divide(a, power)), "%d/%d", a, power)
			}
		}
	})
}
