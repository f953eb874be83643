package csv

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
)

// protect guards and quotes the cell buf[start:], which is not empty, as needed.
func (w *Writer) protect(buf []byte, start int, first, isString bool) ([]byte, error) {
	text := unsafe.String(&buf[start], len(buf)-start)
	var special uint8
	for i := range len(text) {
		special |= w.special[text[i]]
	}
	if special&notASCII != 0 && isString && w.checkString(text) != nil {
		return buf, fmt.Errorf(`%s is not valid %s; format.Encoding("bytes") writes any string as it is`, value.Excerpt(text), cmp.Or(w.Encoding, "UTF-8"))
	}
	guarded := text[0] <= '@' && (strings.HasPrefix(text, guard) || !w.NoGuard && formula(text))
	// At the start of a file, text could pass for a byte order mark, a sep= line or binary data.
	ambiguous := (!w.NoQuotes || w.escape() != 0) &&
		(text == dumpNull && !w.HasNull || first && text[0] == '#' && w.mayBeComment(text+w.Separator))
	misread := ambiguous || text == w.Null || first && (w.Comment != "" && strings.HasPrefix(text, w.Comment) ||
		w.atStart && (text[0] >= 0xfe || strings.HasPrefix(text, lines.BOM) || strings.HasPrefix(text, "sep=") || lines.CheckText(text) != nil))
	if guarded || misread || w.NoQuotes || special&needsQuotes != 0 || text[0] == ' ' || text[len(text)-1] == ' ' {
		return w.enclose(buf, start, guarded, misread || !w.NoQuotes && (special&needsQuotes != 0 || text[0] == ' ' || text[len(text)-1] == ' '))
	}
	return buf, nil
}

// enclose rewrites the cell buf[start:] with a guard and in quotes, or else with escapes.
func (w *Writer) enclose(buf []byte, start int, guarded, quoted bool) ([]byte, error) {
	if w.scratch = w.scratch[:0]; guarded {
		w.scratch = append(w.scratch, guard...)
	}
	w.scratch = append(w.scratch, buf[start:]...)
	text, escape := unsafe.String(&w.scratch[0], len(w.scratch)), w.escape()
	if buf = buf[:start]; w.NoQuotes {
		return w.unquoted(buf, text, quoted)
	} else if !quoted {
		return append(buf, text...), nil
	}
	buf = append(buf, '"')
	for _, c := range w.scratch {
		if c == '"' || c == escape && c != 0 {
			buf = append(buf, cmp.Or(escape, '"'))
		}
		buf, w.joined = append(buf, c), w.joined || isBreak(c)
	}
	return append(buf, '"'), nil
}

// unquoted appends a cell with escapes in place of quotes. If it could be misread
// as a whole, its first byte gets one.
func (w *Writer) unquoted(buf []byte, text string, misread bool) ([]byte, error) {
	escape, start := w.escape(), len(buf)
	for i := range len(text) {
		c := text[i]
		splits := c == w.Separator[0] && (strings.HasPrefix(text[i:], w.Separator) || len(text)-i < len(w.Separator))
		padding := (c == ' ' || c == '\t') && !w.KeepSpaces && (i == 0 || i == len(text)-1)
		if splits || padding || isBreak(c) || c == escape && c != 0 || misread && i == 0 {
			if escape == 0 || c < utf8.RuneSelf && isAlphanumeric(rune(c)) {
				return buf, fmt.Errorf(`%s would be misread without quotes; leave out format.NoQuotes, or try format.Escape('\\') or format.KeepSpaces()`, value.Excerpt(text))
			}
			if at := strings.IndexByte(escapedBytes, c); at > 0 && c != 0x1a {
				c = escapeLetters[at]
			}
			buf = append(buf, escape)
		}
		buf = append(buf, c)
	}
	if string(buf[start:]) == w.Null {
		return buf, fmt.Errorf("%s would read as nil", value.Excerpt(text))
	}
	return buf, nil
}

// formula reports whether a spreadsheet might run text. A number or a telephone
// number can call nothing.
func formula(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n")
	switch {
	case len(text) == 0:
		return false
	case text[0] == '+' || text[0] == '-':
		return strings.Trim(text, "0123456789 +-().,/") != ""
	}
	return text[0] == '=' || text[0] == '@'
}
