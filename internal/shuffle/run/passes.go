package run

import (
	"context"

	"github.com/sluice/sluice/internal/shuffle/spool"
)

const (
	minRead = 4 << 10
	maxRead = 64 << 10
	// minFanIn segments are merged at once whatever the memory.
	minFanIn = 4
)

// OpenWithin starts to merge any number of segments, sorted by source, with about
// memory bytes of buffers. If they are too many, it first merges neighbours into
// scratch, in as few passes as will do.
func (m *Merger) OpenWithin(ctx context.Context, segments []Segment, memory int, scratch *spool.Spool) error {
	w := NewWriter(ctx, scratch)
	for {
		excess := -memory
		for _, s := range segments {
			excess += s.bufferSize(minRead)
		}
		if excess <= 0 || len(segments) <= minFanIn {
			break
		}
		var merged []Segment
		for rest := segments; len(rest) > 0; {
			n, size := 1, rest[0].bufferSize(minRead)
			for ; excess > 0 && n < len(rest) && rest[n].Source == rest[0].Source; n++ {
				more := rest[n].bufferSize(minRead)
				if n >= minFanIn && size+more > memory {
					break
				}
				size += more
			}
			s := rest[0]
			if n > 1 {
				var err error
				if s, err = m.rewrite(rest[:n], w); err != nil {
					return err
				}
				excess -= size - s.bufferSize(minRead)
			}
			merged, rest = append(merged, s), rest[n:]
		}
		if len(merged) == len(segments) {
			break // one is left of each source
		}
		segments = merged
	}
	return m.open(segments, min(max(memory/(2*len(segments)+1), minRead), maxRead), true)
}

// rewrite merges segments of one source into w, and discards them.
func (m *Merger) rewrite(segments []Segment, w *Writer) (Segment, error) {
	err := m.open(segments, minRead, false)
	for err == nil && m.Head() != nil {
		if err = w.Add(0, m.Head().Key(), m.Head().Value()); err == nil {
			err = m.Pop()
		}
	}
	if err != nil {
		return Segment{}, err
	}
	for _, s := range segments {
		s.Spool.Discard(s.Start, s.End)
	}
	return w.Segment(segments[0].Source)
}
