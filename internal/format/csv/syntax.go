package csv

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/value"
)

// maxSpan limits a row that has line breaks in quotes, which in turn limits how
// far a split has to look back for an opening quote.
const maxSpan = 8 << 20

const sayNoQuotes = "if quotes are only text, use format.NoQuotes()"

var (
	errSpan      = errors.New("a quote is still open after 8 MiB, the limit for a row with line breaks; is a closing quote missing? " + sayNoQuotes)
	errUnclosed  = errors.New("a quote is never closed; " + sayNoQuotes)
	errSwallowed = errors.New("ambiguous: a quote joins lines that could each be a row; " + sayNoQuotes +
		`, and if they enclose cells, format.Escape('"')`)
)

// guard goes before text that a spreadsheet would run as a formula. The word
// joiner tells it from an apostrophe that is part of someone's data.
const guard = "'\u2060"

// syntax finds the cells in text. A cell is quoted if its first byte, padding
// aside, is a quote; any other quote outside a quoted cell is an ordinary byte.
type syntax struct {
	sep, comment string
	quotes       bool
	escape       byte      // or 0. It acts inside quotes or, if there are none, everywhere
	textCR       bool      // whether a CR that no LF follows is text
	newline      byte      // LF, or CR in a file that starts with no LF
	loose        bool      // whether writers of such files often do not quote
	pad          [256]bool // what may stand round a cell
	stop         [256]bool // what may end a cell
}

// syntax gives the syntax of the file, were sep its separator.
func (h *head) syntax(sep string) *syntax {
	s := &syntax{sep: sep, comment: h.Comment, quotes: !h.NoQuotes, escape: h.escape()}
	if s.newline = '\n'; !strings.Contains(h.text, "\n") {
		s.newline = '\r'
	}
	s.loose = s.quotes && h.Escape == 0 && isLoose(sep)
	s.pad[' '], s.pad['\t'] = !h.KeepSpaces, !h.KeepSpaces
	s.pad[sep[0]] = false
	s.stop['\r'], s.stop['\n'], s.stop[sep[0]] = true, true, true
	if s.escapesAll() { // MySQL escapes an LF, but not a CR
		s.stop[s.escape], s.textCR = true, strings.Contains(h.text, "\n")
	}
	return s
}

func isLoose(sep string) bool { return sep != "," && sep != ";" }

func (s *syntax) escapesAll() bool { return !s.quotes && s.escape != 0 }

func (s *syntax) isComment(line string) bool {
	return s.comment != "" && strings.HasPrefix(line, s.comment)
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
	*t = token{quoted: s.quotes && p < len(text) && text[p] == '"'}
	from, closed := p, p
	if t.quoted {
		if closed, t.doubled = s.closeQuote(text, p+1); closed < 0 {
			t.text, t.open, t.last = text[p:], true, true
			return len(text)
		}
	}
	end := s.end(text, closed)
	to := end
	for to > closed && s.pad[text[to-1]] {
		to--
	}
	if to < end && s.escapesAll() && s.endsInEscape(text[from:to]) {
		to++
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
func (s *syntax) closeQuote(text string, p int) (end int, doubled bool) {
	for {
		i := strings.IndexByte(text[p:], '"')
		if i < 0 {
			return -1, doubled
		}
		escaped := s.escape != 0 && s.endsInEscape(text[p:p+i])
		if p += i + 1; escaped {
			continue
		}
		if p == len(text) || text[p] != '"' {
			return p, doubled
		}
		p, doubled = p+1, true
	}
}

// endsInEscape reports whether the byte that follows text is escaped.
func (s *syntax) endsInEscape(text string) (escaped bool) {
	for i := len(text) - 1; i >= 0 && text[i] == s.escape; i-- {
		escaped = !escaped
	}
	return escaped
}

// end finds the first separator or line break from p on.
func (s *syntax) end(text string, p int) int {
	for ; p < len(text); p++ {
		switch c := text[p]; {
		case !s.stop[c]:
		case c == s.escape && c != 0:
			p = afterBreak(text, p+1) - 1
		case c == '\r' && s.textCR && !strings.HasPrefix(text[p:], "\r\n"):
		case isBreak(c) || strings.HasPrefix(text[p:], s.sep):
			return p
		}
	}
	return p
}

// row appends the first most cells of the row that starts text to cells. It also
// returns how many there are in all, and where the last one ends.
func (s *syntax) row(text string, cells []token, most int) (_ []token, r shape) {
	if r.blank = true; s.isComment(text) {
		line, _ := cutLine(text)
		return cells, shape{end: len(line), blank: true}
	}
	for t := (token{}); !t.last; r.width++ {
		r.end = s.next(text, r.end, &t)
		if r.width < most {
			cells = append(cells, t)
		}
		r.open, r.quoted, r.blank = t.open, r.quoted || t.quoted, r.blank && t.text == "" && !t.quoted
	}
	return cells, r
}

// shape describes a row. A comment is a blank one of no width.
type shape struct {
	width, end          int
	open, quoted, blank bool
}

// endsOpen reports whether a row goes on after a line and its ending. open is
// whether it went on after the line before.
func (s *syntax) endsOpen(line, ending string, open bool) bool {
	switch {
	case !open && s.isComment(line):
		return false
	case !s.quotes:
		return s.escape != 0 && ending != "" && s.endsInEscape(line) || s.textCR && ending == "\r"
	}
	var t token
	p := 0
	if open {
		if p, _ = s.closeQuote(line, 0); p < 0 {
			return true
		}
		if p = s.end(line, p) + len(s.sep); p > len(line) {
			return false
		}
	}
	for !t.last {
		p = s.next(line, p, &t)
	}
	return t.open
}

// literal reports whether a stray cell is text that merely starts with a quote.
func (s *syntax) literal(t *token) bool {
	return s.loose && s.end(t.text, 0) == len(t.text) && !strings.Contains(t.text, `\"`)
}

// swallows reports whether text, which is one row of several lines, is also a
// row on each line. A guard shows that its writer quotes.
func swallows(text, sep string, width int) bool {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.Count(line, sep) != width-1 {
			return false
		}
	}
	return width > 1 && !strings.Contains(text, `"`+guard)
}

// shuffles reports whether line has just the cells of header, in any order.
func shuffles(line, header, sep string) bool {
	if first, _, _ := strings.Cut(line, sep); len(line) != len(header) || !strings.Contains(header, first) {
		return false
	}
	return slices.Equal(slices.Sorted(strings.SplitSeq(line, sep)), slices.Sorted(strings.SplitSeq(header, sep)))
}

// The letters that may follow an escape, and the bytes that they stand for.
const escapeLetters, escapedBytes = "0bfnrtvZ", "\x00\b\f\n\r\t\v\x1a"

// escaped reports whether t needs unescape.
func (s *syntax) escaped(t *token) bool {
	return t.doubled || s.escape != 0 && t.quoted == s.quotes && strings.IndexByte(t.text, s.escape) >= 0
}

// unescape appends the value of a cell in which "" or an escape may stand for one byte.
func (s *syntax) unescape(out []byte, text string) ([]byte, error) {
	if s.escape == 0 {
		return undouble(out, text), nil
	}
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '"' && s.quotes {
			i++
		} else if c == s.escape && c != 0 {
			if i++; i == len(text) {
				return out, errors.New("nothing follows the escape")
			}
			if at := strings.IndexByte(escapeLetters, text[i]); at >= 0 {
				c = escapedBytes[at]
			} else if c = text[i]; c < utf8.RuneSelf && isAlphanumeric(rune(c)) {
				return out, fmt.Errorf("%s is no known escape", text[i-1:i+1])
			}
		}
		out = append(out, c)
	}
	return out, nil
}

// undouble appends text, less the byte after each quote. It copies a word at a time, since in
// JSON or prose the stretches between quotes are too short to be worth a call.
func undouble(out []byte, text string) []byte {
	n, i := len(out), 0
	out = slices.Grow(out, len(text))[:n+len(text)]
	for from := value.BytesOf(text); i+8 <= len(from); {
		w := binary.LittleEndian.Uint64(from[i:])
		binary.LittleEndian.PutUint64(out[n:], w)
		w ^= ones * '"'
		if quotes := (w - ones) &^ w & highs; quotes == 0 {
			n, i = n+8, i+8
		} else {
			kept := bits.TrailingZeros64(quotes)>>3 + 1
			n, i = n+kept, i+kept+1
		}
	}
	for ; i < len(text); n, i = n+1, i+1 {
		if out[n] = text[i]; text[i] == '"' {
			i++
		}
	}
	return out[:n]
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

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
