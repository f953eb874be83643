package column

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// staged is values on their way to a page: words, or strings.
type staged struct {
	words []uint64
	bytes []byte
	ends  []uint32 // of each string in bytes
}

func (s *staged) reset()     { s.truncate(0) }
func (s *staged) count() int { return len(s.words) + len(s.ends) }
func (s *staged) size() int  { return 8*len(s.words) + 4*len(s.ends) + len(s.bytes) }

func (s *staged) truncate(n int) {
	s.words, s.ends = s.words[:min(n, len(s.words))], s.ends[:min(n, len(s.ends))]
	s.bytes = s.bytes[:s.start(len(s.ends))]
}

func (s *staged) addText(text string) {
	if len(text) > cap(s.bytes)-len(s.bytes) { // append would grow it by only a quarter
		s.bytes = slices.Grow(s.bytes, max(len(text), len(s.bytes)))
	}
	s.bytes = append(s.bytes, text...)
	s.ends = append(s.ends, uint32(len(s.bytes)))
}

func (s *staged) start(i int) uint32 {
	if i == 0 {
		return 0
	}
	return s.ends[i-1]
}

func (s *staged) text(i int) string { return freeze(s.bytes)[s.start(i):s.ends[i]] }

// appendPlain appends the values in the PLAIN encoding.
func (s *staged) appendPlain(b []byte, t format.Type) []byte {
	b = slices.Grow(b, s.size())
	switch t {
	case format.Boolean:
		for i, w := range s.words {
			if i%8 == 0 {
				b = append(b, 0)
			}
			b[len(b)-1] |= byte(w) << (i % 8)
		}
	case format.Int32, format.Float:
		for _, w := range s.words {
			b = binary.LittleEndian.AppendUint32(b, uint32(w))
		}
	case format.Int64, format.Double:
		for _, w := range s.words {
			b = binary.LittleEndian.AppendUint64(b, w)
		}
	case format.ByteArray:
		for i := range s.ends {
			text := s.text(i)
			b = append(binary.LittleEndian.AppendUint32(b, uint32(len(text))), text...)
		}
	default:
		b = append(b, s.bytes...)
	}
	return b
}
