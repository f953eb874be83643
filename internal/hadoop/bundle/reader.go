package bundle

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/sluice/sluice/internal/hadoop/partition"
	"github.com/sluice/sluice/internal/jobdef/wire"
	"github.com/sluice/sluice/internal/text/lines"
)

var (
	errDamaged   = errors.New("a bundle of records was changed on its way from the mapper")
	errMisrouted = errors.New("a key came to the wrong reducer, so groups would be split: " +
		"leave out the property, of the command or the site, that changes how Hadoop partitions")
)

// reader merges bundles. No line of those still to come sorts before the first
// line of the next, so up to that one the open bundles are all that there is.
type reader struct {
	layout wire.Layout
	route  func(line []byte) int
	number int // of the reducer
	in     *lines.Reader
	open   []*cursor // a heap, with the least line first
	next   *cursor   // nil at the start and at the end of the input
	bound  []byte    // lines below it are safe to yield
	out    bytes.Buffer
	err    error // of the input, io.EOF included
}

// cursor is the line that a bundle has reached, and those that follow.
type cursor struct {
	line []byte
	rest string
}

// NewReader yields, in order, the lines of the bundles that Hadoop has sorted for
// one of so many reducers.
func NewReader(r io.Reader, layout wire.Layout, number, reducers int) io.Reader {
	return &reader{layout: layout, route: partition.ByLine(layout, reducers), number: number, in: lines.New(r)}
}

func (r *reader) Read(p []byte) (int, error) {
	for r.out.Len() < len(p) {
		switch {
		case len(r.open) > 0 && (r.err == io.EOF || r.err == nil && bytes.Compare(r.open[0].line, r.bound) < 0):
			r.yield()
		case r.err == nil:
			r.take()
		case r.out.Len() == 0:
			return 0, r.err
		default:
			return r.out.Read(p)
		}
	}
	return r.out.Read(p)
}

// take opens the next bundle, and reads the one after it.
func (r *reader) take() {
	if r.next != nil {
		r.push(r.next)
	}
	var text string
	if r.next, r.err = nil, r.in.Read(&text); r.err != nil {
		return
	}
	first, rest := cut(text)
	if r.layout.Sorted {
		first = strings.TrimSuffix(first, "\t")
	}
	// A copy, or a bundle that stays open would pin a whole block of input.
	r.next = &cursor{[]byte(first), strings.Clone(rest)}
	if r.route(r.next.line) != r.number {
		r.err = errMisrouted
	}
	// LF sorts after the TAB that ends a key, and before any byte that continues one.
	r.bound = append(append(r.bound[:0], r.layout.SortKey(first)...), '\n')
}

// cut cuts text before its first mark.
func cut(text string) (line, rest string) {
	if i := strings.IndexByte(text, mark); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// yield passes on the least line.
func (r *reader) yield() {
	c := r.open[0]
	r.out.Write(c.line)
	r.out.WriteByte('\n')
	if c.rest == "" {
		last := len(r.open) - 1
		r.open[0], r.open[last], r.open = r.open[last], nil, r.open[:last]
	} else if len(c.rest) < 2 || int(c.rest[1]-noneShared) > min(len(c.line), mostShared) {
		r.err = errDamaged
	} else {
		own, rest := cut(c.rest[2:])
		c.line, c.rest = append(c.line[:c.rest[1]-noneShared], own...), rest
	}
	r.sink()
}

func (r *reader) less(i, j int) bool { return bytes.Compare(r.open[i].line, r.open[j].line) < 0 }

func (r *reader) push(c *cursor) {
	r.open = append(r.open, c)
	for i := len(r.open) - 1; i > 0 && r.less(i, (i-1)/2); i = (i - 1) / 2 {
		r.open[i], r.open[(i-1)/2] = r.open[(i-1)/2], r.open[i]
	}
}

// sink moves the top of the heap down to its place.
func (r *reader) sink() {
	for i, child := 0, 1; child < len(r.open); i, child = child, 2*child+1 {
		if child+1 < len(r.open) && r.less(child+1, child) {
			child++
		}
		if !r.less(child, i) {
			return
		}
		r.open[i], r.open[child] = r.open[child], r.open[i]
	}
}
