package csv

import (
	"encoding/hex"
	"errors"
	"strings"

	"github.com/sluice/sluice/internal/value"
)

var (
	errBytea    = errors.New("ambiguous: for the bytes that these hex digits spell, as in PostgreSQL's bytea, use format.HexBytes(); for the text, a string")
	errNotBytea = errors.New(`not \x and pairs of hex digits, as format.HexBytes asks`)
)

// isBytea reports whether text is how PostgreSQL spells some bytes.
func isBytea(text string) bool {
	digits, ok := strings.CutPrefix(text, `\x`)
	return ok && len(digits)%2 == 0 && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
}

// bytesOf gives what a []byte gets for a cell that is not empty.
func (o *Options) bytesOf(text string) (string, error) {
	switch bytea := isBytea(text); {
	case bytea && o.HexBytes:
		b, err := hex.DecodeString(text[2:])
		return value.StringOf(b), err
	case bytea:
		return "", errBytea
	case o.HexBytes && text != guard: // which only keeps a row from being blank
		return "", errNotBytea
	}
	return strings.TrimPrefix(text, guard), nil
}

// protectBytes is protect for a []byte, which may be empty under HexBytes.
func (w *Writer) protectBytes(buf []byte, start int, first bool) ([]byte, error) {
	if w.HexBytes {
		w.scratch = append(w.scratch[:0], buf[start:]...)
		buf = hex.AppendEncode(append(buf[:start], `\x`...), w.scratch)
	} else if isBytea(value.StringOf(buf[start:])) {
		return w.enclose(buf, start, true, !w.NoQuotes)
	}
	return w.protect(buf, start, first, false)
}
