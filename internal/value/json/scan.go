package json

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/utf"
)

// failed is what the scanner's methods return in place of the next offset once
// they have recorded an error.
const failed = -1

// scanner knows the syntax of JSON. Its methods take the offset at which a thing
// starts, and return the one after it.
type scanner struct {
	s        string
	depth    int
	maxDepth int
	anyBytes bool // a string may hold bytes that are not UTF-8
	err      error
	errAt    int
}

func (d *scanner) fail(i int, err error) int {
	d.err, d.errAt = err, i
	return failed
}

func (d *scanner) want(i int, what string) int {
	if i >= len(d.s) {
		return d.fail(i, fmt.Errorf("want %s, but the line ends; each line must hold one whole JSON value", what))
	}
	return d.fail(i, fmt.Errorf("want %s, found %s", what, excerpt(d.s[i:])))
}

func excerpt(s string) string {
	if utf8.RuneCountInString(s[:min(len(s), 100)]) > 20 {
		return fmt.Sprintf("%#.20q...", s)
	}
	return fmt.Sprintf("%#q", s)
}

// peek gives the byte at i, or 0 past the end.
func (d *scanner) peek(i int) byte {
	if uint(i) < uint(len(d.s)) {
		return d.s[i]
	}
	return 0
}

func (d *scanner) space(i int) int {
	for s := d.s; uint(i) < uint(len(s)) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\t' || s[i] == '\r' || s[i] == '\n'); {
		i++
	}
	return i
}

func (d *scanner) has(i int, word string) bool { return strings.HasPrefix(d.s[i:], word) }

// pass steps over the byte c and the spaces round it. i may be failed.
func (d *scanner) pass(i int, c byte) int {
	if i == failed {
		return failed
	}
	if i = d.space(i); d.peek(i) != c {
		return d.want(i, string(c))
	}
	return d.space(i + 1)
}

// enter steps into the object or array that opens at i.
func (d *scanner) enter(i int) int {
	if d.depth++; d.depth > d.maxDepth {
		return d.fail(i, value.DepthError(d.maxDepth))
	}
	return i + 1
}

// element finds the start of the nth element or key, or else leaves the object or
// array that closer ends. i may be failed.
func (d *scanner) element(i, n int, closer byte) (next int, more bool) {
	if i == failed {
		return failed, false
	}
	switch i = d.space(i); {
	case d.peek(i) == closer:
		d.depth--
		return i + 1, false
	case n == 0:
		return i, true
	case d.peek(i) == ',':
		return d.space(i + 1), true
	}
	return d.want(i, "a comma or "+string(closer)), false
}

// member is element for objects. It gives the key and the start of the value.
func (d *scanner) member(i, n int) (key string, next int, more bool) {
	if i, more = d.element(i, n, '}'); !more {
		return "", i, false
	}
	if key, i = d.text(i, "a name in double quotes"); i == failed {
		return "", failed, false
	}
	if i = d.space(i); d.peek(i) != ':' {
		return "", d.want(i, "a colon"), false
	}
	return key, d.space(i + 1), true
}

// Skip gives the end of the value that text starts with, or the offset and the cause of a
// fault in its syntax. A value that text cuts short fails at the end of text.
func Skip(text string) (end int, err error) {
	d := scanner{s: text, maxDepth: value.MaxTrail, anyBytes: true}
	if end = d.skip(d.space(0)); end != failed {
		return end, nil
	}
	if rest := text[d.errAt:]; len(rest) < len("-Infinity") && !strings.ContainsAny(rest, " \t\r\n\",:[]{}") {
		return len(text), d.err // the start of a word, a number or an escape
	}
	return d.errAt, d.err
}

// Unquote reads the string that text starts with.
func Unquote(text string) (s string, ok bool) {
	d := scanner{s: text}
	s, _ = d.text(0, "a string")
	return s, d.err == nil
}

// skip checks the syntax of a value that nobody wants.
func (d *scanner) skip(i int) int {
	switch d.peek(i) {
	case '"':
		return d.skipText(i)
	case '{':
		i = d.enter(i)
		for n := 0; ; n++ {
			var more bool
			if _, i, more = d.member(i, n); !more {
				return i
			}
			i = d.skip(i)
		}
	case '[':
		i = d.enter(i)
		for n := 0; ; n++ {
			var more bool
			if i, more = d.element(i, n, ']'); !more {
				return i
			}
			i = d.skip(i)
		}
	}
	if end := d.numberEnd(i); end != failed {
		return end
	}
	for _, word := range [...]string{"null", "true", "false"} {
		if d.has(i, word) {
			return i + len(word)
		}
	}
	if word := d.nonFinite(i); word != "" {
		return i + len(word)
	}
	return d.want(i, "a value")
}

// plainPortably passes the bytes of a string up to a quote, a backslash or a control character,
// eight at a time. ascii may be false for ASCII, but never the reverse. i is at most len(text).
func plainPortably(text string, i int) (end int, ascii bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	s := value.BytesOf(text)
	var all uint64
	for ; i+8 <= len(s); i += 8 {
		w := binary.LittleEndian.Uint64(s[i:])
		all |= w
		if stop := (((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones) | (w - ones*' ')) &^ w & tops; stop != 0 {
			return i + bits.TrailingZeros64(stop)/8, all&tops == 0
		}
	}
	for ; i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\'; i++ {
		all |= uint64(s[i])
	}
	return i, all&tops == 0
}

var (
	errNotUTF8   = errors.New("the string is not valid UTF-8")
	errSurrogate = errors.New("the string holds half of a surrogate pair, which is no character")
)

// text reads a string. One without escapes is a part of the line.
func (d *scanner) text(i int, what string) (text string, next int) {
	if d.peek(i) != '"' {
		return "", d.want(i, what)
	}
	end, ascii := plain(d.s, i+1)
	text, next = d.s[i+1:end], end+1
	if d.peek(end) != '"' {
		if next = d.skipText(i); next == failed {
			return "", failed
		}
		var ok bool
		if text, ok = d.unescape(d.s[i+1 : next-1]); !ok {
			return "", d.fail(i, errSurrogate)
		}
		ascii = false
	}
	if !ascii && !d.anyBytes && !utf.Valid(text) {
		return "", d.fail(i, errNotUTF8)
	}
	return text, next
}

// The letters that may follow a backslash, u aside, and what they stand for.
const escapes, escaped = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

func (d *scanner) skipText(i int) int {
	for i++; ; {
		switch i, _ = plain(d.s, i); {
		case d.peek(i) == '"':
			return i + 1
		case d.peek(i) != '\\':
			return d.want(i, "a closing quote")
		case strings.IndexByte(escapes, d.peek(i+1)) >= 0:
			i += 2
		case hexEscape(d.s[i:]) >= 0:
			i += 6
		default:
			return d.want(i, `an escape such as \\ or \u00e9`)
		}
	}
}

// hexEscape gives the value of the \uXXXX that s starts with, or -1.
func hexEscape(s string) rune {
	if len(s) >= 6 && s[:2] == `\u` {
		if n, err := strconv.ParseUint(s[2:6], 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}

// unescape decodes the inside of a string that skipText has passed. It fails on
// half of a surrogate pair.
func (d *scanner) unescape(s string) (text string, ok bool) {
	b := make([]byte, 0, len(s))
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 {
			return value.StringOf(append(b, s...)), true
		}
		b, s = append(b, s[:i]...), s[i:]
		r := hexEscape(s)
		if r < 0 {
			b, s = append(b, escaped[strings.IndexByte(escapes, s[1])]), s[2:]
			continue
		}
		if s = s[6:]; d.anyBytes && 0xDC80 <= r && r <= 0xDCFF {
			b = append(b, byte(r))
			continue
		}
		if utf16.IsSurrogate(r) {
			if r = utf16.DecodeRune(r, hexEscape(s)); r == utf8.RuneError {
				return "", false
			}
			s = s[6:]
		}
		b = utf8.AppendRune(b, r)
	}
}
