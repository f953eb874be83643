package csv

import (
	"errors"
	"strings"
)

// maxSpan limits a row that has line breaks in quotes, which in turn limits how
// far a split has to look back for an opening quote.
const maxSpan = 8 << 20

var (
	errSpan     = errors.New("a quote is still open after 8 MiB, the limit for a row with line breaks; is a closing quote missing?")
	errUnclosed = errors.New("a quote is never closed")
)

// guard goes before text that a spreadsheet would run as a formula. The word
// joiner tells it from an apostrophe that is part of someone's data.
const guard = "'\u2060"

// syntax finds the cells in text. A cell is quoted if its first byte, padding
// aside, is a quote; any other quote outside a quoted cell is an ordinary byte.
type syntax struct {
	sep  string
	pad  [256]bool // what may stand round a cell
	stop [256]bool // what may end a cell
}

func newSyntax(sep string) *syntax {
	s := &syntax{sep: sep}
	s.pad[' '], s.pad['\t'] = true, true
	s.pad[sep[0]] = false
	s.stop['\r'], s.stop['\n'], s.stop[sep[0]] = true, true, true
	return s
}

// token is one cell as it stands in the file.
type token struct {
	text    string // without padding, and without quotes unless stray
	quoted  bool
	doubled bool // text holds "" for each quote
	stray   bool // something follows the closing quote
	open    bool // there is no closing quote
	last    bool // no separator follows
}

// next reads the cell at p. It returns the offset after the cell's separator or,
// for a row's last cell, that of its line break or of the end of the text.
func (s *syntax) next(text string, p int, t *token) int {
	for p < len(text) && s.pad[text[p]] {
		p++
	}
	*t = token{quoted: p < len(text) && text[p] == '"'}
	from, closed := p, p
	if t.quoted {
		if closed, t.doubled = closeQuote(text, p+1); closed < 0 {
			t.text, t.open, t.last = text[p:], true, true
			return len(text)
		}
	}
	end := s.end(text, closed)
	to := end
	for to > closed && s.pad[text[to-1]] {
		to--
	}
	if t.stray = t.quoted && to > closed; t.quoted && !t.stray {
		from, to = from+1, to-1
	}
	t.text, t.last = text[from:to], end == len(text) || isBreak(text[end])
	if t.last {
		return end
	}
	return end + len(s.sep)
}

// closeQuote returns the offset after the quote that closes the cell in which p
// lies, or -1.
func closeQuote(text string, p int) (end int, doubled bool) {
	for {
		i := strings.IndexByte(text[p:], '"')
		if i < 0 {
			return -1, doubled
		}
		if p += i + 1; p == len(text) || text[p] != '"' {
			return p, doubled
		}
		p, doubled = p+1, true
	}
}

// end finds the first separator or line break from p on.
func (s *syntax) end(text string, p int) int {
	for ; p < len(text); p++ {
		if c := text[p]; s.stop[c] && (len(s.sep) == 1 || isBreak(c) || strings.HasPrefix(text[p:], s.sep)) {
			break
		}
	}
	return p
}

// row appends the first most cells of the row that starts text to cells. It also
// returns how many there are in all, and where the last one ends.
func (s *syntax) row(text string, cells []token, most int) (_ []token, r shape) {
	r.blank = true
	for t := (token{}); !t.last; r.width++ {
		r.end = s.next(text, r.end, &t)
		if r.width < most {
			cells = append(cells, t)
		}
		r.open, r.quoted, r.blank = t.open, r.quoted || t.quoted, r.blank && t.text == "" && !t.quoted
	}
	return cells, r
}

// shape describes a row.
type shape struct {
	width, end          int
	open, quoted, blank bool
}

// endsOpen reports whether a line, which may start inside quotes, ends inside them.
func (s *syntax) endsOpen(line string, open bool) bool {
	if open {
		p, _ := closeQuote(line, 0)
		if p < 0 {
			return true
		}
		if p = s.end(line, p); p == len(line) {
			return false
		}
		line = line[p+len(s.sep):]
	}
	_, r := s.row(line, nil, 0)
	return r.open
}

// literal reports whether a stray cell is text that merely starts with a quote, as
// in the files with tabs, bars or colons whose writers never quote.
func (s *syntax) literal(t *token) bool {
	return s.sep != "," && s.sep != ";" && s.end(t.text, 0) == len(t.text)
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// afterBreak returns the offset after the line break at p, if there is one.
func afterBreak(text string, p int) int {
	if strings.HasPrefix(text[p:], "\r\n") {
		return p + 2
	}
	return min(p+1, len(text))
}

// cutLine returns the first line of text, and the offset of the second.
func cutLine(text string) (line string, next int) {
	n := 0
	for n < len(text) && !isBreak(text[n]) {
		n++
	}
	return text[:n], afterBreak(text, n)
}

func countBreaks(text string) int64 {
	n := strings.Count(text, "\n")
	if strings.IndexByte(text, '\r') >= 0 {
		n += strings.Count(text, "\r") - strings.Count(text, "\r\n")
	}
	return int64(n)
}
