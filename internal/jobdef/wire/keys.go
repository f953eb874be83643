package wire

import (
	"bytes"
	"io"

	"github.com/sluice/sluice/internal/shuffle/hot"
)

// keySampler samples the keys of whole lines on their way out, which spares each
// emit from doing it.
type keySampler struct {
	hot.Sampler
	out    io.Writer
	routed bool
}

func (s *keySampler) Write(lines []byte) (int, error) {
	const leap = 256
	lf, tab := []byte{'\n'}, []byte{'\t'}
	rest, passed := lines, 0
	s.Add(bytes.Count(lines, lf), func(i int) []byte {
		for len(rest) > leap {
			n := bytes.Count(rest[:leap], lf)
			if passed+n >= i {
				break
			}
			rest, passed = rest[leap:], passed+n
		}
		for ; passed < i; passed++ {
			_, rest, _ = bytes.Cut(rest, lf)
		}
		key, after, _ := bytes.Cut(rest, tab)
		if s.routed {
			key, _, _ = bytes.Cut(after, tab)
		}
		return key
	})
	return s.out.Write(lines)
}
