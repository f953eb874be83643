package csv

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/sluice/sluice/internal/value/utf"
)

// Options are the choices of a format's user.
type Options struct {
	Separator string
	Fixed     bool // whether Separator is the only one that a file may have
	NoHeader  bool
	NoGuard   bool
	Decimal   rune
	Layout    string

	Encoding      string            // its name, or "" for UTF-8
	Charset       encoding.Encoding // nil for UTF-8 and for AnyBytes
	Comment, Null string
	HasNull       bool // whether Null was given, since it may be empty
	HasComment    bool // the same of Comment
	NoQuotes      bool
	KeepSpaces    bool
	HexBytes      bool
	Escape        rune
	Footer        int
}

// AnyBytes is the name of the encoding in which strings keep their bytes.
const AnyBytes = "bytes"

// emptyIsNull reports whether an empty cell is a null for every field, and a row of them a record.
func (o *Options) emptyIsNull() bool { return o.HasNull && o.Null == "" }

// escape is the byte that escapes the next, or 0. A quote does so anyway.
func (o *Options) escape() byte {
	if o.Escape == '"' {
		return 0
	}
	return byte(o.Escape)
}

func (o *Options) check() error {
	switch {
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fmt.Errorf("the decimal mark must be '.' or ',', not %q", o.Decimal)
	case o.Charset == nil && o.Encoding != "" && o.Encoding != AnyBytes:
		return fmt.Errorf("the encoding %q is not known; give one such as windows-1252, shift_jis, utf-16le or %s", o.Encoding, AnyBytes)
	case o.Escape != 0 && (!strings.ContainsRune(`\"^~!?%&*`, o.Escape) || strings.ContainsRune(o.Separator, o.Escape)):
		return fmt.Errorf(`the escape must be one of \ " ^ ~ ! ? %% & * and no part of the separator, not %q`, o.Escape)
	case o.Escape == '"' && o.NoQuotes:
		return errors.New("with NoQuotes, a quote cannot be the escape")
	case strings.ContainsAny(o.Comment+o.Null, "\"\r\n"+o.Separator) || strings.TrimSpace(o.Null) != o.Null:
		return errors.New("the text of Comment or Null must not hold a quote, a line break or the separator, nor that of Null have spaces round it")
	case o.Footer < 0:
		return fmt.Errorf("a footer cannot have %d lines", o.Footer)
	}
	return checkSeparator(o.Separator)
}

var errNotUTF8 = errors.New(`not UTF-8; name the file's encoding, as in format.Encoding("windows-1252"), or keep the bytes with format.Encoding("bytes")`)

// checkString refuses what a string field may not hold.
func (o *Options) checkString(text string) error {
	switch {
	case o.Encoding != AnyBytes && !utf.Valid(text):
		return errNotUTF8
	// A decoder puts U+FFFD for bytes that mean nothing to it.
	case o.Charset != nil && strings.Contains(text, "\ufffd") && !strings.HasPrefix(o.Encoding, "utf"):
		return fmt.Errorf("not %s, which format.Encoding names", o.Encoding)
	}
	return nil
}

func checkSeparator(sep string) error {
	reserved := func(r rune) bool {
		return isAlphanumeric(r) || strings.ContainsRune("\"\r\n.+-\ufeff\ufffd"+guard, r)
	}
	switch {
	case sep == "" || len(sep) > 8:
		return errors.New("a separator must be from 1 to 8 bytes long")
	case strings.ContainsFunc(sep, reserved):
		return fmt.Errorf("the separator %q must not hold a letter, a digit, a quote, a line break or any of . + -", sep)
	}
	return nil
}
