package codec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/json"
)

// The bytes that would end a string early.
const (
	lineBreakers  = "\r\n"
	fieldBreakers = "\t\r\n"
)

// appendCell writes s as it is, unless it would then be read as something else.
func appendCell(dst []byte, s, breakers string) []byte {
	switch out, plain := appendPlain(dst, s); {
	case !plain && holdsAny(s, breakers):
		return strconv.AppendQuote(dst, s)
	case s != "" && s[0] == '"' && parseCell(s, breakers) != s:
		return append(dst, forceQuote(s)...)
	case plain:
		return out
	}
	return append(dst, s...)
}

// parseCell unquotes s only if it is spelt exactly as the writer quotes.
func parseCell(s, breakers string) string {
	if s != "" && s[0] == '"' {
		text, err := strconv.Unquote(s)
		if err == nil && text != "" && (holdsAny(text, breakers) && strconv.Quote(text) == s || forceQuote(text) == s) {
			return text
		}
	}
	return s
}

// forceQuote is strconv.Quote with the first character as a long escape. That sets it apart from
// the many strings that merely have quotes round them, so those need no quoting.
func forceQuote(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if first == utf8.RuneError && size == 1 {
		return fmt.Sprintf(`"\%o%s`, s[0], strconv.Quote(s[1:])[1:])
	}
	return fmt.Sprintf(`"\U%08x%s`, first, strconv.Quote(s[size:])[1:])
}

// holdsAny is strings.ContainsAny for a few bytes, and much faster on a long line.
func holdsAny(s, bytes string) bool {
	for i := range len(bytes) {
		if strings.IndexByte(s, bytes[i]) >= 0 {
			return true
		}
	}
	return false
}

// startsOddly is a quick first test for cannotStartFile.
func startsOddly(line string) bool {
	const printable = 0x7f - ' '
	return len(line) >= 2 && (line[0]-' ' >= printable || line[0] == 'B' || len(line) >= 4 && line[3]-' ' >= printable && line[3] != '\t')
}

// cannotStartFile reports whether a reader would take line for a byte order mark or binary data.
func cannotStartFile(line string) bool {
	return strings.HasPrefix(line, lines.BOM) || line[:2] == "\xff\xfe" || line[:2] == "\xfe\xff" ||
		lines.CheckText(line[:min(len(line), 16)]) != nil
}

// requoteFirst appends line with its first column, a string, in quotes.
func requoteFirst(dst []byte, line, breakers string) []byte {
	end := strings.IndexAny(line, breakers)
	if end < 0 {
		end = len(line)
	}
	return append(append(dst, forceQuote(line[:end])...), line[end:]...)
}

// notNil goes before empty columns that are not nil, such as those of a pointer to "".
const notNil = json.NotNil

// emptyAfterMarks reports whether columns hold nothing but notNil marks at their start.
func emptyAfterMarks(columns string) bool {
	for strings.HasPrefix(columns, notNil) {
		columns = columns[len(notNil):]
	}
	return columns == "" || columns[0] == '\t' && strings.Trim(columns, "\t") == ""
}

// markNotNil marks the columns dst[start:] if they would be read as nil, or as marked.
func markNotNil(dst []byte, start int) []byte {
	if emptyAfterMarks(value.StringOf(dst[start:])) {
		return slices.Insert(dst, start, []byte(notNil)...)
	}
	return dst
}

// skipNil passes the next count fields if they stand for nil, and else any mark that says they do not.
func (r *fieldReader) skipNil(count int) bool {
	ahead := *r
	first, ok := ahead.next()
	if !ok || !emptyAfterMarks(first) {
		return false
	}
	for range count - 1 {
		if s, ok := ahead.next(); !ok || s != "" {
			return false
		}
	}
	if first != "" {
		r.rest = r.rest[len(notNil):]
		return false
	}
	*r = ahead
	return true
}
