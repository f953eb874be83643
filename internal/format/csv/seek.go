package csv

import (
	"bufio"
	"bytes"
	"errors"
	"strings"
	"unsafe"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
)

// seeker finds the first row of a split.
//
// A line starts either a row or inside a cell. From some way back, both readings
// are followed until they agree, or until one of them needs a row longer than
// span. Were that one the true reading, the split that owns the row would fail
// the job.
type seeker struct {
	*syntax
	split  spec.Split
	top    int64 // where the file's first row starts
	end    int64 // of the split
	near   int64 // how far back to look at first
	span   int64
	footer int
}

// reading is one account of the lines seen so far.
type reading struct {
	open bool
	row  int64 // the latest offset at which the open row can have started
}

var (
	errUndecided = errors.New("both readings hold")
	errNoRow     = errors.New("no row starts in the split")
)

// firstRow returns the offset of the first row that starts after start, which is
// at or after top, or else one past the split or at the end of the file.
func (s *seeker) firstRow(start int64) (int64, error) {
	for _, back := range []int64{s.near, s.span + s.near} {
		if start-back <= s.top {
			break
		}
		if row, err := s.follow(start-back, start); !errors.Is(err, errUndecided) {
			return row, err
		}
	}
	return s.follow(s.top, start)
}

func (s *seeker) follow(offset, start int64) (int64, error) {
	file, err := s.split.Open(offset)
	if err != nil {
		return 0, err
	}
	blocks := bufio.NewScanner(dropFooter(file, s.footer)) // unlike lines.Blocks, it uses one buffer throughout
	blocks.Buffer(make([]byte, s.near), 2*record.MaxSize)
	blocks.Split(wholeLines(func(size int) bool { return offset+int64(size) >= s.end }))
	var readings []reading // none until a line starts
	if offset == s.top {
		readings = []reading{{row: offset}}
	}
	for blocks.Scan() {
		block := unsafe.String(unsafe.SliceData(blocks.Bytes()), len(blocks.Bytes()))
		for block != "" {
			line, next := "", 0
			if s.quotes {
				next = unquotedLines(block[:max(0, min(int64(len(block)), start-offset))])
			}
			if next == 0 {
				line, next = cutLine(block)
			}
			if readings == nil {
				readings = []reading{{row: offset + int64(next)}, {open: true, row: offset}}
			} else if readings = s.advance(readings, line, block[len(line):next], offset+int64(next)); len(readings) == 0 {
				return 0, errSpan
			}
			offset, block = offset+int64(next), block[next:]
			switch {
			case offset <= start:
			case len(readings) > 1:
				return 0, errUndecided
			case !readings[0].open:
				return offset, blocks.Err()
			}
		}
	}
	switch blocks.Err() {
	case bufio.ErrTooLong:
		return 0, record.ErrTooLarge
	case errNoRow:
		return s.end + 1, nil
	}
	return offset, blocks.Err()
}

// advance takes the readings past a line, after which the next starts at next.
func (s *seeker) advance(readings []reading, line, ending string, next int64) []reading {
	left := readings[:0]
	for _, r := range readings {
		if r.open = s.endsOpen(line, ending, r.open); !r.open {
			r.row = next
		}
		switch {
		case next-r.row > s.span:
		case len(left) == 1 && left[0].open == r.open:
			left[0].row = max(left[0].row, r.row)
		default:
			left = append(left, r)
		}
	}
	return left
}

// unquotedLines returns the length of the whole lines before the first quote.
// They change no reading.
func unquotedLines(text string) int {
	if quote := strings.IndexByte(text, '"'); quote >= 0 {
		text = text[:quote]
	}
	return strings.LastIndexAny(text, "\r\n") + 1
}

// wholeLines splits after the last line break that is at hand. It gives up on
// a line once that runs past the split, or every split inside one would read all of it.
func wholeLines(pastSplit func(size int) bool) bufio.SplitFunc {
	seen := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		n := len(data)
		if !atEOF {
			sure := bytes.TrimSuffix(data, []byte{'\r'}) // an LF may follow
			if n = seen + bytes.LastIndexAny(sure[seen:], "\r\n") + 1; n == seen {
				n, seen = 0, len(sure)
				if pastSplit(seen) {
					return 0, nil, errNoRow
				}
			}
		}
		if n == 0 {
			return 0, nil, nil
		}
		seen = 0
		return n, data[:n], nil
	}
}
