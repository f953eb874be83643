package bundle

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
)

var (
	errDamaged   = errors.New("a bundle of records was changed on its way from the mapper")
	errMisrouted = errors.New("a key came to the wrong reducer, so groups would be split: " +
		"leave out the property, of the command or the site, that changes how Hadoop partitions")
	errOrder = errors.New("keys are out of order, so groups would be split: " +
		"leave out the property, of the command or the site, that changes how Hadoop sorts")
)

// reader merges bundles. No record of those still to come sorts before the first
// record of the newest, so the next is read only once that record's turn has come.
type reader struct {
	Format
	size    int // of every value, or -1
	reducer int
	in      *lines.Reader
	block   []byte

	key     string
	current heap    // the bundles that are at key, by source and value
	waiting heap    // the others, by key
	newest  *cursor // nil before the first, and after the last
	started bool
	err     error
}

// NewReader groups the records of the bundles that Hadoop has sorted for a reducer.
func NewReader(r io.Reader, f Format, reducer int) task.Groups {
	return f.Packer.Unpack(newReader(r, f, reducer))
}

func newReader(r io.Reader, f Format, reducer int) *reader {
	return &reader{Format: f, size: f.Packer.Size(), reducer: reducer, in: lines.New(r)}
}

func (r *reader) Err() error { return guard.Prefix("the reducer's input", r.err) }

func (r *reader) NextKey() (string, bool) {
	if !r.started {
		r.started = true
		r.readBundle()
	}
	for r.NextValues() != "" { // the reducer did not want them
	}
	if len(r.waiting) == 0 || r.err != nil {
		return "", false
	}
	for r.key = r.waiting[0].key; len(r.waiting) > 0 && r.waiting[0].key == r.key; {
		r.enter(r.waiting.pop())
	}
	return r.key, true
}

func (r *reader) NextValues() string {
	if len(r.current) == 0 {
		return ""
	}
	c := r.current[0]
	if c == r.newest && r.err == nil {
		r.readBundle()
	}
	if r.err != nil {
		return ""
	}
	values := c.values
	if r.SortValues && len(r.current) > 1 {
		values = values[:r.upTo(c, r.current.second())]
	}
	if c.values = c.values[len(values):]; c.values == "" {
		r.nextEntry(c)
	} else {
		r.current.sink()
	}
	return values
}

// upTo gives the length of c's values that come before those of rival. If one
// does not, c is ranked by that one.
func (r *reader) upTo(c, rival *cursor) int {
	if c.source != rival.source {
		return len(c.values)
	}
	n := len(c.text)
	for r.size == 8 && n < len(c.values) && binary.BigEndian.Uint64(value.BytesOf(c.values[n:])) <= rival.word {
		n += 8
	}
	for n < len(c.values) {
		text := r.first(c.values[n:])
		if word := prefix(text); word > rival.word || word == rival.word && text > rival.text {
			c.word, c.text = word, text
			return n
		}
		n += len(text)
	}
	return len(c.values)
}

func (r *reader) first(values string) string {
	if r.size > 0 {
		return values[:r.size]
	}
	return values[:r.Packer.Skip(value.BytesOf(values))]
}

// nextEntry moves on the first of the current bundles, whose values have run out.
func (r *reader) nextEntry(c *cursor) {
	r.current.pop()
	if c.rest == "" {
		return
	}
	key, rest, ok := cutField(c.rest)
	if ok {
		c.key = key
		c.values, c.rest, ok = cutField(rest)
	}
	if !ok || c.values == "" {
		r.err = errDamaged
		return
	}
	r.place(c)
}

// place files a bundle that has reached a new entry.
func (r *reader) place(c *cursor) {
	switch order := strings.Compare(c.key, r.key); {
	case order < 0:
		r.err = errOrder
	case order == 0:
		r.enter(c)
	default:
		r.wait(c)
	}
}

// wait adds a bundle to those that are at a later key.
func (r *reader) wait(c *cursor) {
	c.rank, c.word, c.text = 0, prefix(c.key), c.key
	r.waiting.push(c)
}

// enter adds a bundle to those that are at the current key.
func (r *reader) enter(c *cursor) {
	if c.rank, c.word, c.text = c.source, 0, ""; r.SortValues {
		c.text = r.first(c.values)
		c.word = prefix(c.text)
	}
	r.current.push(c)
}

func (r *reader) readBundle() {
	last := r.newest
	var line string
	if r.newest, r.err = nil, r.in.Read(&line); r.err != nil {
		if r.err == io.EOF {
			r.err = nil
		}
		return
	}
	c, err := r.parse(line)
	switch {
	case err != nil:
		r.err = err
	case last == nil: // there is no current key yet
		r.wait(c)
	case c.key == last.key && (c.source < last.source || c.source == last.source && r.SortValues && c.values < last.values):
		r.err = errOrder
	default:
		c.serial = last.serial + 1
		r.place(c)
	}
	r.newest = c
}

// parse gives a cursor at a bundle's first record.
func (r *reader) parse(line string) (*cursor, error) {
	first, escaped, _ := strings.Cut(line, string(rune(mark)))
	r.block = appendUnescaped(r.block[:0], escaped)
	if len(r.block) < 4 || binary.BigEndian.Uint32(r.block) != checksum(value.BytesOf(first), r.block[4:]) {
		return nil, errDamaged
	}
	// Each has memory of its own, since a reducer may keep strings that point into it.
	body, err := s2.Decode(nil, r.block[4:])
	if err != nil || len(body) < 4 {
		return nil, errDamaged
	}
	if binary.BigEndian.Uint32(body) != uint32(r.reducer) {
		return nil, errMisrouted
	}
	if r.Layout.Routed {
		_, first, _ = strings.Cut(first, "\t")
	}
	if r.Layout.Sorted {
		first = strings.TrimSuffix(first, "\t")
	}
	source, key, values, err := r.Packer.ParseLine(first)
	return &cursor{source: source, key: value.StringOf(key), values: value.StringOf(values), rest: value.StringOf(body[4:])}, err
}
