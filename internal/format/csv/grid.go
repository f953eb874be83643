package csv

import (
	"math/bits"
	"strings"
	"unsafe"
)

const (
	maxGrid   = 60 << 10 // bytes of text, so that an offset fits 16 bits
	overread  = 64       // bytes that must follow a grid's text
	underread = 8        // and that must come before it
)

// grid finds all the cells in a run of regular rows: those that have a cell for each column,
// quotes only round whole cells, no escape, and the same line ending. Rows that
// are not regular are left to [syntax.row].
type grid struct {
	text string
	// after[0] is 0, and after[k+1] is the offset after the byte that ends cell k, counting
	// through the rows. That byte is an LF or the first of a separator.
	after []uint16
	width int
	marks []marks

	doubtful  [256]bool // the bytes that a blank row or a comment may start with
	doubts    bool      // whether a row may start with one
	ascii     bool
	crlf      bool
	doubled   []uint16 // the offsets at which "" stands for a quote
	multiline bool     // whether a cell may hold a line break
}

// find gives how many regular rows text starts with, and whether an irregular one follows.
func (g *grid) find(s *syntax, text string) (rows int, irregular bool) {
	size := (len(text) + 63) / 64
	if size > cap(g.marks) {
		room := min(2*size, maxGrid/64)
		g.marks, g.after = make([]marks, room), make([]uint16, 1+64*room+listSlack)
	}
	g.text, g.marks, g.crlf, g.doubled, g.multiline = text, g.marks[:size], false, g.doubled[:0], false
	special := s.escape
	if s.quotes {
		special = '"'
	}
	var plain bool
	g.ascii, plain = mark(g.marks, g.base(), s.sep[0], special, s.newline)
	if len(s.sep) > 1 {
		g.matchSeparators(s.sep)
	}
	regular := len(text)
	if !plain {
		regular = min(regular, g.resolveQuotes(s))
	}
	if regular == 0 {
		return 0, true
	}
	g.marks = g.marks[:(regular+63)/64]
	last, kept := &g.marks[len(g.marks)-1], ^uint64(0)>>(-regular&63)
	last.end, last.lf = last.end&kept, last.lf&kept
	ends, lfs := list(g.after[1:], g.marks)
	rows = g.countRows(ends, lfs, s.newline)
	if rows > 0 && s.newline == '\r' && at(g.base(), g.start(rows)) == '\n' { // its ending is longer
		rows--
	}
	return rows, rows < lfs || regular < len(text)
}

func (g *grid) base() unsafe.Pointer { return unsafe.Pointer(unsafe.StringData(g.text)) }

// start gives the offset of a row.
func (g *grid) start(row int) int { return int(g.after[row*g.width]) }

// matchSeparators keeps only the marks at which all of a long separator starts.
func (g *grid) matchSeparators(sep string) {
	free := 0
	for i := range g.marks {
		m := &g.marks[i]
		for rest := m.end &^ m.lf; rest != 0; rest &= rest - 1 {
			if p := 64*i + bits.TrailingZeros64(rest); p >= free && p < len(g.text) && strings.HasPrefix(g.text[p:], sep) {
				free = p + len(sep)
			} else {
				m.end &^= rest & -rest
			}
		}
	}
}

// resolveQuotes drops the marks inside quotes. It returns the offset of the first quote, escape
// or line ending that makes a row irregular, or one past the text.
func (g *grid) resolveQuotes(s *syntax) int {
	// Each of these holds what the last 64 bytes mean for the next.
	var open, lastCR, lastClose uint64
	lastStart := uint64(1)
	crlf, decided := uint64(0), false
	for i := range g.marks {
		m := &g.marks[i]
		afterCR := m.cr<<1 | lastCR
		odd := afterCR &^ m.lf
		if lastCR = m.cr >> 63; s.newline == '\r' {
			odd |= m.cr
		}
		if m.quote|open|lastClose != 0 {
			inside := prefixXOR(m.quote) ^ open
			closing := m.quote &^ inside
			afterClose := closing<<1 | lastClose
			open, lastClose = -(inside >> 63), closing>>63
			if m.lf&inside != 0 {
				if g.multiline = true; s.loose { // it may have swallowed rows
					odd |= m.lf & inside
				}
			}
			m.end, m.lf = m.end&^inside, m.lf&^inside
			starts := (m.end&^m.lf)<<(len(s.sep)&63) | m.lf<<1 | lastStart
			for late := m.quote & inside &^ (starts | afterClose); late != 0; late &= late - 1 {
				if !s.padsCell(g.text[:min(64*i+bits.TrailingZeros64(late), len(g.text))]) {
					odd |= late
					break
				}
			}
			odd |= afterClose &^ (m.end | m.cr | m.quote)
			for second := afterClose & m.quote; second != 0; second &= second - 1 {
				g.doubled = append(g.doubled, uint16(64*i+bits.TrailingZeros64(second)))
			}
			if !s.quotes {
				odd |= m.quote
			} else if s.escape != 0 {
				odd |= inside & match(unsafe.Add(g.base(), 64*i), s.escape)
			}
		}
		lastStart = (m.end&^m.lf)>>(-len(s.sep)&63) | m.lf>>63
		if !decided && m.lf != 0 {
			if decided, g.crlf = true, m.lf&-m.lf&afterCR != 0; g.crlf {
				crlf = ^crlf
			}
		}
		if odd |= m.lf & (afterCR ^ crlf); odd != 0 {
			return 64*i + bits.TrailingZeros64(odd)
		}
	}
	return len(g.text)
}

// padsCell reports whether text, which ends outside quotes, ends with the padding that starts a cell.
func (s *syntax) padsCell(text string) bool {
	p := len(text)
	for p > 0 && s.pad[text[p-1]] {
		p--
	}
	return p == 0 || text[p-1] == s.newline || len(s.sep) == 1 && text[p-1] == s.sep[0]
}

// prefixXOR sets each bit that has an odd number of set bits at or below it.
func prefixXOR(m uint64) uint64 {
	m ^= m << 1
	m ^= m << 2
	m ^= m << 4
	m ^= m << 8
	m ^= m << 16
	return m ^ m<<32
}

// countRows counts the rows up to the first that has too few cells or too many.
func (g *grid) countRows(ends, lfs int, newline byte) (rows int) {
	text, after, width, doubtful := g.base(), g.after[:ends+1], g.width, &g.doubtful
	doubts := doubtful[at(text, 0)]
	for k := width; uint(k) < uint(len(after)) && at(text, int(after[k])-1) == newline; k += width {
		if rows++; doubtful[at(text, int(after[k]))] {
			doubts = true
		}
	}
	if g.doubts = doubts; rows == lfs {
		return rows
	}
	for k := 1; k < rows*width; k++ { // two short rows may have passed for one
		if at(text, int(after[k])-1) == newline && k%width != 0 {
			return k / width
		}
	}
	return rows
}
