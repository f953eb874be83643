package codec

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
)

// AppendWire appends the wire form of *v, which holds no TAB, CR or LF, and only ASCII if ascii
// is set. It may also write to dst's spare capacity.
func (c *Codec[T]) AppendWire(dst []byte, v *T, ascii bool) []byte {
	p := unsafe.Pointer(v)
	switch {
	case c.shape == loneString:
		return appendEscaped(dst, *(*string)(p), ascii)
	case c.shape == loneInt && c.role == Value:
		return digits.AppendInt(dst, *(*int64)(p))
	case c.shape == loneInt:
		return appendOrderedInt(dst, *(*int64)(p))
	case c.size == 0:
		return dst
	case c.role == Value:
		dst = c.root.appendWire(dst, p, ascii, value.Trail{})
	default:
		dst = c.order.appendWire(dst, p, ascii)
	}
	return dst[:len(dst)-1] // every field is followed by a separator
}

// ParseWire overwrites *v with the value whose wire form is s. Strings in *v may be substrings of s.
//
// A Key or SortedValue must be spelt exactly as AppendWire spells it, since another spelling would
// sort elsewhere; only the TAB that Hadoop puts after a SortedValue is allowed. A Value may be any
// unambiguous plain text, with TABs between its fields.
func (c *Codec[T]) ParseWire(s string, v *T, ascii bool) error {
	p := unsafe.Pointer(v)
	if c.role == SortedValue && s != "" && s[len(s)-1] == '\t' {
		s = s[:len(s)-1]
	}
	switch {
	case c.shape == loneString:
		if isPlain(s, ascii) {
			*(*string)(p) = s
			return nil
		}
	case c.shape == loneInt && c.role == Value:
		if len(s) == 1 && s[0]-'0' <= 9 {
			*(*int64)(p) = int64(s[0] - '0')
			return nil
		}
		if u, ok := digits.Parse(s); ok && int64(u) >= 0 {
			*(*uint64)(p) = u
			return nil
		}
	case c.shape == loneInt:
		if i, ok := parseOrderedInt(s); ok {
			*(*int64)(p) = i
			return nil
		}
	}
	return c.parseFields(s, p, ascii)
}

func (c *Codec[T]) parseFields(s string, p unsafe.Pointer, ascii bool) (err error) {
	if c.shape == loneString {
		*(*string)(p), err = unescape(s, ascii, c.role != Value)
		return c.root.blame(c.root.fault(s, err))
	}
	r := fieldReader{rest: s, separator: separator, done: c.size == 0 && s == "", ascii: ascii}
	if c.role == Value {
		if r.budget = len(s) + 1; strings.IndexByte(s, separator) < 0 {
			r.separator = '\t'
		}
		err = c.root.parseWire(&r, p, 0)
	} else {
		err = c.order.parseWire(&r, p)
	}
	return c.root.blame(r.finish(err))
}

// A fieldReader cuts a record into fields.
type fieldReader struct {
	rest      string
	separator byte
	done      bool
	ascii     bool
	budget    int // how many fields the counts still to come may promise
}

var errMissing = errors.New("too few fields")

func (r *fieldReader) next() (field string, ok bool) {
	if i := strings.IndexByte(r.rest, r.separator); i >= 0 {
		field, r.rest = r.rest[:i], r.rest[i+1:]
		return field, true
	}
	field, ok = r.rest, !r.done
	r.rest, r.done = "", true
	return field, ok
}

// nextNatural reads the next field, if it is a number of up to 16 digits. It finds the field's
// end in the same words that it converts.
func (r *fieldReader) nextNatural(u *uint64) (ok bool) {
	s := r.rest
	end := len(s)
	if b := value.BytesOf(s); end >= 8 {
		if stop := digits.NonDigits(le.Uint64(b) ^ digits.Zeros); stop != 0 {
			end = bits.TrailingZeros64(stop) / 8
		} else {
			from := min(end-8, 8)
			end = from + bits.TrailingZeros64(digits.NonDigits(le.Uint64(b[from:])^digits.Zeros))/8
		}
	} else {
		for end = 0; end < len(s) && s[end]-'0' <= 9; end++ {
		}
	}
	*u, ok = digits.Parse(s[:end])
	return ok && r.pass(end)
}

// nextOrdered reads the next field, if it is an ordered positive number of up to 18 digits. Its
// letter says where it ends.
func (r *fieldReader) nextOrdered(u *uint64) (ok bool) {
	s := r.rest
	if len(s) < 2 || s[0]-'a' >= 18 || s[1] == '0' {
		return false
	}
	end := int(s[0]-'a') + 2
	if end > len(s) {
		return false
	}
	*u, ok = digits.Parse(s[1:end])
	return ok && r.pass(end)
}

// pass moves on to the next field, if this one is length bytes long.
func (r *fieldReader) pass(length int) bool {
	switch {
	case length == len(r.rest):
		r.rest, r.done = "", true
	case r.rest[length] == r.separator:
		r.rest = r.rest[length+1:]
	default:
		return false
	}
	return true
}

// finish returns err, or else an error if fields are left.
func (r *fieldReader) finish(err error) error {
	if err == nil && !r.done {
		return fmt.Errorf("too many fields: %s is left over", value.Excerpt(r.rest))
	}
	return err
}

// fault says that text is no value of n, unless err is nil.
func (n *node) fault(text string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("bad %s %s: %w", n.Go, value.Excerpt(text), err)
}

// A fieldError is a fault in the field at the end of a path.
type fieldError struct {
	path string
	err  error
}

func (e *fieldError) Error() string { return e.path + ": " + e.err.Error() }
func (e *fieldError) Unwrap() error { return e.err }

// within puts a step before the path of err. Only the end of a long path is kept.
func within(step string, err error) error {
	var e *fieldError
	switch {
	case step == "":
		return err
	case !errors.As(err, &e):
		return &fieldError{step, err}
	case len(e.path) < 200:
		e.path = step + e.path
	case !strings.HasPrefix(e.path, "..."):
		e.path = "..." + e.path
	}
	return err
}

// blame names the whole type n in err, if there is one.
func (n *node) blame(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fieldError](err); ok {
		return fmt.Errorf("%s%w", n.Go, e)
	}
	return fmt.Errorf("reading %s: %w", n.Go, err)
}
