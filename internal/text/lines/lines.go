// Package lines reads text as Hadoop's line reader does, without copying it.
package lines

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	spec "github.com/sluice/sluice/internal/spec"
)

// BOM is the byte order mark of UTF-8.
const BOM = "\xef\xbb\xbf"

var errUTF16 = errors.New("the text is UTF-16, which is not read as lines: convert it to UTF-8, as with iconv -f UTF-16 -t UTF-8")

// Reader yields lines, which end at LF, CR, CRLF or the end of the file.
type Reader struct {
	blocks *Blocks
	text   string // the current block
	pos    int    // where the next line starts in text
	cr     int    // the first CR at or after pos, or len(text); stale if below pos
	base   int64  // the file offset of text
	end    int64  // lines that start after this offset are the next split's
	last   string
	count  int64
	bom    bool // whether a BOM is still to be dropped
	strict bool // whether binary data of an unknown kind is refused too
	Numbering
}

// New reads all of r, taking its bytes as they are.
func New(r io.Reader) *Reader {
	return &Reader{blocks: NewBlocks(r), end: math.MaxInt64}
}

// Open reads the lines of a split: those that start after its start and at or
// before its end, and in a file's first split the first line, less any BOM. The
// first split fails if the file is not text, or is UTF-16, whose lines would be cut
// within letters.
func Open(s spec.Split) (*Reader, error) {
	start, end := s.Bounds()
	file, err := s.Open(start)
	if err != nil {
		return nil, err
	}
	r := &Reader{blocks: NewBlocks(file), base: start, end: end, bom: start == 0}
	if start > 0 {
		var partial string
		if err := r.Read(&partial); err != nil && !AtEnd(err) {
			return nil, fmt.Errorf("after byte %d: %w", start, err)
		}
		r.count, r.Numbering = 0, Numbering{Split: s, Offset: r.base + int64(r.pos)}
	}
	return r, nil
}

// OpenText is [Open] for lines that no parser vouches for. It also refuses a file whose
// start looks like binary data of any kind.
func OpenText(s spec.Split) (*Reader, error) {
	r, err := Open(s)
	if err == nil {
		r.strict = true
	}
	return r, err
}

// Read sets *line to the next line, without its ending, or returns io.EOF.
func (r *Reader) Read(line *string) error {
	if r.base+int64(r.pos) > r.end {
		return io.EOF
	}
	// The common case: a whole line with no CR in or before it.
	if r.pos < r.cr {
		text := r.text[r.pos:r.cr]
		if i := strings.IndexByte(text, '\n'); i >= 0 {
			r.pos += i + 1
			r.count++
			r.last = text[:i]
			*line = text[:i]
			return nil
		}
	}
	err := r.readSlowly()
	*line = r.last
	return err
}

func (r *Reader) readSlowly() error {
	r.count++
	for ended := false; ; {
		rest := r.text[r.pos:]
		if r.cr < r.pos {
			r.cr = r.pos + indexOrLen(rest, '\r')
		}
		n := indexOrLen(r.text[r.pos:r.cr], '\n')
		// A CR at the end of a block may be half of a CRLF.
		if n < len(rest)-1 || n < len(rest) && rest[n] == '\n' || ended {
			return r.take(rest, n)
		}
		err := r.Extend()
		if ended = AtEnd(err); err != nil && !ended {
			r.last = rest
			return err
		}
	}
}

// take consumes the first n bytes of rest as a line, and the ending after them.
func (r *Reader) take(rest string, n int) error {
	if r.bom {
		if isUTF16(rest) || r.strict && isBareUTF16(rest) {
			return errUTF16
		}
		if err := CheckText(rest); err != nil {
			return err
		}
		if r.strict && isBinary(rest) {
			return errBinary
		}
	}
	r.last = rest[:n]
	r.pos += min(n+1, len(rest))
	if strings.HasPrefix(rest[n:], "\r\n") {
		r.pos++
	}
	if r.bom {
		r.bom, r.last, rest = false, strings.TrimPrefix(r.last, BOM), strings.TrimPrefix(rest, BOM)
	}
	if rest == "" {
		r.count--
		return io.EOF
	}
	return nil
}

// isUTF16 tells a byte order mark from a wire record that starts with the same
// bytes: such a record ends in LF and has no NUL.
func isUTF16(head string) bool {
	marked := strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff")
	return marked && (strings.Contains(head, "\x00") || !strings.Contains(head, "\n"))
}

// Last gives the place and the text of the line that was read last.
func (r *Reader) Last() (place, text string) { return r.Place(r.count), r.last }

func indexOrLen(s string, c byte) int {
	if i := strings.IndexByte(s, c); i >= 0 {
		return i
	}
	return len(s)
}

// Numbering turns the line numbers of a split into those of its file. The lines
// before the split are only counted when a message needs them. The zero value
// numbers from the start of a file.
type Numbering struct {
	Split  spec.Split
	Offset int64 // where the split's line 1 starts in the file
	before int64
}

// Place names the split's nth line, counted from 1.
func (n *Numbering) Place(nth int64) string {
	if n.Offset > 0 && n.before == 0 {
		var err error
		if n.before, err = n.countBefore(); err != nil {
			return fmt.Sprintf("line %d after byte %d", nth, n.Offset)
		}
	}
	return fmt.Sprintf("line %d", n.before+nth)
}

func (n *Numbering) countBefore() (int64, error) {
	if s, ok := n.Split.(interface{ LinesBefore(int64) (int64, error) }); ok {
		return s.LinesBefore(n.Offset)
	}
	return Count(n.Split, 0, n.Offset)
}

// Count counts the line endings that start at or after from, and before to.
func Count(s spec.Split, from, to int64) (int64, error) {
	start := max(from-1, 0) // the byte before may be the CR of a CRLF
	file, err := s.Open(start)
	if err != nil {
		return 0, err
	}
	var c endings
	if _, err = io.CopyN(&c, file, from-start); err == nil {
		c.count = 0
		_, err = io.CopyBuffer(&c, io.LimitReader(file, to-from), make([]byte, min(to-from+1, blockSize)))
	}
	return c.count, err
}

// endings counts the line endings that are written to it.
type endings struct {
	count   int64
	afterCR bool
}

func (e *endings) Write(p []byte) (int, error) {
	n := bytes.Count(p, []byte{'\n'})
	if bytes.IndexByte(p, '\r') >= 0 {
		n += bytes.Count(p, []byte{'\r'}) - bytes.Count(p, []byte("\r\n"))
	}
	if e.afterCR && p[0] == '\n' {
		n--
	}
	e.count, e.afterCR = e.count+int64(n), p[len(p)-1] == '\r'
	return len(p), nil
}
