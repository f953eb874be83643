package codec

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIntegersMatchStrconv(t *testing.T) {
	try := func(u uint64) {
		want := strconv.FormatUint(u, 10)
		back, ok := parseDigits(want)
		if got := string(appendUint(nil, u)); got != want || !ok || back != u {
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
		_, ok := parseDigits(s)
		assert.False(t, ok, s)
	}
}

func TestFloatsMatchStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 50000 {
		decimal := float64(r.Int64()>>r.IntN(64)) / math.Pow10(r.IntN(10))
		for _, f := range []float64{decimal, -decimal, math.Nextafter(decimal, 1)} {
			for size, f := range map[uintptr]float64{8: f, 4: float64(float32(f))} {
				got := string(appendFloat(nil, f, size))
				format := byte('f')
				if f != 0 && math.Abs(f) < 0.9999999e-6 {
					format = 'e'
				}
				back, err := parseFloat(got, size)
				if want := strconv.FormatFloat(f, format, -1, 8*int(size)); got != want || err != nil || back != f {
					t.Fatalf("%s is written as %s and read as %v, %v", want, got, back, err)
				}
			}
		}
	}
	for _, s := range []string{"", ".", "1.2.3", "1..", "1,5"} {
		_, err := parseFloat(s, 8)
		assert.Error(t, err, s)
	}
}

func TestScanningSeesEveryByteInEveryPlace(t *testing.T) {
	for length := 1; length < 26; length++ {
		for at := range length {
			for b := range 256 {
				s := strings.Repeat("\x0f", at) + string([]byte{byte(b)}) + strings.Repeat("~", length-at-1)
				out, ok := appendPlain(append(make([]byte, 0, 20), '<'), s)
				if ok != (b > escape) || ok && string(out) != "<"+s || !ok && string(out) != "<" {
					t.Fatalf("copied %q as %q, %v", s, out, ok)
				}
				if isPlain(s, false) != (b > escape) || isPlain(s, true) != (b > escape && b < asciiMark) {
					t.Fatalf("misjudged %q", s)
				}
			}
		}
	}
}
