package codec

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
)

const (
	// descendingEnd closes a descending string. It is above every hex digit, so a prefix comes last.
	descendingEnd = "~"
	lastNano      = 999999999
)

// appendWire writes a separator after every field.
func (o *order) appendWire(dst []byte, base unsafe.Pointer, ascii bool) []byte {
	for i := range o.leaves {
		l := &o.leaves[i]
		p := unsafe.Add(base, l.off)
		switch l.kind {
		case value.Bool:
			dst = append(dst, '0'+(*(*byte)(p)^byte(l.flip))&1)
		case value.Int:
			v := value.LoadInt(p, l.size)
			dst = appendOrdered(dst, (v < 0) != (l.flip != 0), digits.Magnitude(v))
		case value.Uint:
			dst = appendOrdered(dst, l.flip != 0, value.Load(p, l.size))
		case value.Float:
			dst = appendOrderedInt(dst, o.rank(l, p)^int64(l.flip))
		case value.Time:
			t := (*time.Time)(p)
			dst = appendOrderedInt(dst, t.Unix()^int64(l.flip))
			if nsec := l.flipNanos(uint64(t.Nanosecond())); nsec != 0 {
				dst = le.AppendUint64(append(dst, '.', '0'+byte(nsec/1e8)), digits.Spread(nsec%1e8)|digits.Zeros)
			}
		case value.ByteArray:
			dst = appendHex(dst, memory(p, l.size), byte(l.flip))
		case value.String:
			if l.flip == 0 {
				dst = appendEscaped(dst, *(*string)(p), ascii)
			} else {
				dst = append(appendHex(dst, value.BytesOf(*(*string)(p)), 0xFF), descendingEnd...)
			}
		case unsorted:
			dst = appendEscaped(dst, value.StringOf(l.appendCarried(nil, p)), ascii)
		}
		dst = append(dst, separator)
	}
	if len(o.trailer) > 0 && o.hasExtras(base) {
		for i := range o.trailer {
			dst = append(appendOrdered(dst, false, o.trailer[i].extra(base)), separator)
		}
	}
	return dst
}

func (o *order) hasExtras(base unsafe.Pointer) bool {
	return slices.ContainsFunc(o.trailer, func(l leaf) bool { return l.extra(base) != 0 })
}

func (l *leaf) flipNanos(nsec uint64) uint64 {
	if l.flip != 0 {
		return lastNano - nsec
	}
	return nsec
}

func (o *order) parseWire(r *fieldReader, base unsafe.Pointer) error {
	for i := range o.leaves {
		l := &o.leaves[i]
		p := unsafe.Add(base, l.off)
		if l.kind == value.Int && l.size == 8 && l.flip == 0 && r.nextOrdered((*uint64)(p)) {
			continue
		}
		s, ok := r.next()
		if !ok {
			return within(l.name, errMissing)
		}
		if err := o.parseField(l, s, p, r.ascii); err != nil {
			return within(l.name, l.node.fault(s, err))
		}
	}
	if r.done || len(o.trailer) == 0 {
		return nil
	}
	trailer, valid := r.rest, true
	for i := range o.trailer {
		l := &o.trailer[i]
		s, _ := r.next()
		negative, x, ok := parseOrdered(s)
		if l.kind == value.Float {
			ok = ok && (x == 0 || x == 1 && value.Load(unsafe.Add(base, l.off), l.size) == 0)
		}
		valid = valid && ok && !negative && x <= math.MaxUint32
		l.setExtra(base, x)
	}
	if !valid || !o.hasExtras(base) {
		return fmt.Errorf("too many fields, or a bad trailer: %s", value.Excerpt(trailer))
	}
	return nil
}

func (o *order) parseField(l *leaf, s string, p unsafe.Pointer, ascii bool) (err error) {
	switch l.kind {
	case value.Bool:
		if s != "0" && s != "1" {
			return errors.New("want 0 or 1")
		}
		*(*byte)(p) = (s[0] ^ byte(l.flip)) & 1
	case value.Int, value.Uint:
		negative, magnitude, ok := parseOrdered(s)
		if !ok {
			return l.wantOrdered(s)
		}
		if !l.node.SetInt(p, negative != (l.flip != 0), magnitude) {
			return strconv.ErrRange
		}
	case value.Float:
		rank, ok := parseOrderedInt(s)
		rank ^= int64(l.flip)
		if storeRank(p, l.size, rank); !ok || o.rank(l, p) != rank {
			return errors.New("want the float's bits as a length letter and digits, so that text order is numeric order")
		}
	case value.Time:
		whole, fraction, dotted := strings.Cut(s, ".")
		sec, ok := parseOrderedInt(whole)
		nsec, numeric := digits.Parse(fraction)
		if !ok || dotted && (!numeric || len(fraction) != 9 || nsec == 0) {
			return errors.New("want Unix seconds as a length letter and digits, then a point and nine digits unless those are zeros")
		}
		*(*time.Time)(p) = value.MakeTime(sec^int64(l.flip), uint32(l.flipNanos(nsec)), 0)
	case value.ByteArray:
		return parseHex(memory(p, l.size), s, byte(l.flip))
	case value.String:
		if l.flip == 0 {
			*(*string)(p), err = unescape(s, ascii, true)
			return err
		}
		hex, closed := strings.CutSuffix(s, descendingEnd)
		b := make([]byte, len(hex)/2)
		if !closed || parseHex(b, hex, 0xFF) != nil {
			return errors.New("want its bytes inverted, in lower-case hex, and then " + descendingEnd)
		}
		*(*string)(p) = value.StringOf(b)
	case unsorted:
		if s, err = unescape(s, ascii, true); err != nil {
			return err
		}
		return l.parseCarried(s, p)
	}
	return nil
}

// wantOrdered shows how to spell s, if it is a plain integer.
func (l *leaf) wantOrdered(s string) error {
	v, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		v = 104
	}
	return fmt.Errorf("want a length letter and digits, so that text order is numeric order: write %d as %s",
		v, appendOrdered(nil, (v < 0) != (l.flip != 0), digits.Magnitude(v)))
}

// appendOrdered writes an integer so that text order is numeric order: a letter for the number
// of digits (a, b, ... or, if negative, Z, Y, ...), then the digits, each taken from 9 if negative.
func appendOrdered(dst []byte, negative bool, magnitude uint64) []byte {
	n := digits.Width(magnitude)
	if !negative || magnitude == 0 {
		return digits.AppendWide(append(dst, 'a'-1+byte(n)), magnitude, n)
	}
	dst = digits.AppendWide(append(dst, 'Z'+1-byte(n)), magnitude, n)
	complement(dst[len(dst)-n:])
	return dst
}

func complement(text []byte) {
	for i, d := range text {
		text[i] = '0' + '9' - d
	}
}

func appendOrderedInt(dst []byte, v int64) []byte {
	return appendOrdered(dst, v < 0, digits.Magnitude(v))
}

// parseOrdered takes only what appendOrdered writes.
func parseOrdered(s string) (negative bool, magnitude uint64, ok bool) {
	switch {
	case len(s) < 2:
	case int(s[0]) == 'a'-2+len(s) && (s[1] != '0' || len(s) == 2):
		magnitude, ok = digits.Parse(s[1:])
	case int(s[0]) == 'Z'+2-len(s) && s[1] != '9' && len(s) <= 21:
		var room [20]byte
		text := room[:copy(room[:], s[1:])]
		complement(text)
		magnitude, ok = digits.Parse(value.StringOf(text))
		negative = true
	}
	return negative, magnitude, ok
}

func parseOrderedInt(s string) (int64, bool) {
	negative, magnitude, ok := parseOrdered(s)
	if negative {
		return -int64(magnitude), ok && magnitude <= 1<<63
	}
	return int64(magnitude), ok && magnitude < 1<<63
}
