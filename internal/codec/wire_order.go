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

	"github.com/sluice/sluice/internal/value/integer"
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
		case kBool:
			dst = append(dst, '0'+(*(*byte)(p)^byte(l.flip))&1)
		case kInt:
			v := loadInt(p, l.size)
			dst = appendOrdered(dst, (v < 0) != (l.flip != 0), magnitudeOf(v))
		case kUint:
			dst = appendOrdered(dst, l.flip != 0, integer.Load(p, l.size))
		case kFloat:
			dst = appendOrderedInt(dst, o.rank(l, p)^int64(l.flip))
		case kTime:
			t := (*time.Time)(p)
			dst = appendOrderedInt(dst, t.Unix()^int64(l.flip))
			if nsec := l.flipNanos(uint64(t.Nanosecond())); nsec != 0 {
				dst = le.AppendUint64(append(dst, '.', '0'+byte(nsec/1e8)), spread(nsec%1e8)|zeros)
			}
		case kByteArray:
			dst = appendHex(dst, memory(p, l.size), byte(l.flip))
		case kString:
			if l.flip == 0 {
				dst = appendEscaped(dst, *(*string)(p), ascii)
			} else {
				dst = append(appendHex(dst, bytesOf(*(*string)(p)), 0xFF), descendingEnd...)
			}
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
		if l.kind == kInt && l.size == 8 && l.flip == 0 && r.nextOrdered((*uint64)(p)) {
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
		if l.kind == kFloat {
			ok = ok && (x == 0 || x == 1 && integer.Load(unsafe.Add(base, l.off), l.size) == 0)
		}
		valid = valid && ok && !negative && x <= math.MaxUint32
		l.setExtra(base, x)
	}
	if !valid || !o.hasExtras(base) {
		return fmt.Errorf("too many fields, or a bad trailer: %s", excerpt(trailer))
	}
	return nil
}

func (o *order) parseField(l *leaf, s string, p unsafe.Pointer, ascii bool) (err error) {
	switch l.kind {
	case kBool:
		if s != "0" && s != "1" {
			return errors.New("want 0 or 1")
		}
		*(*byte)(p) = (s[0] ^ byte(l.flip)) & 1
	case kInt, kUint:
		negative, magnitude, ok := parseOrdered(s)
		if !ok {
			return l.wantOrdered(s)
		}
		u, fits := integerBits(negative != (l.flip != 0), magnitude, l.kind, l.size)
		if !fits {
			return strconv.ErrRange
		}
		integer.Store(p, l.size, u)
	case kFloat:
		rank, ok := parseOrderedInt(s)
		rank ^= int64(l.flip)
		if storeRank(p, l.size, rank); !ok || o.rank(l, p) != rank {
			return errors.New("want the float's bits as a length letter and digits, so that text order is numeric order")
		}
	case kTime:
		whole, fraction, dotted := strings.Cut(s, ".")
		sec, ok := parseOrderedInt(whole)
		nsec, numeric := parseDigits(fraction)
		if !ok || dotted && (!numeric || len(fraction) != 9 || nsec == 0) {
			return errors.New("want Unix seconds as a length letter and digits, then a point and nine digits unless those are zeros")
		}
		*(*time.Time)(p) = makeTime(sec^int64(l.flip), uint32(l.flipNanos(nsec)), 0)
	case kByteArray:
		return parseHex(memory(p, l.size), s, byte(l.flip))
	case kString:
		if l.flip == 0 {
			*(*string)(p), err = unescape(s, ascii, true)
			return err
		}
		digits, closed := strings.CutSuffix(s, descendingEnd)
		b := make([]byte, len(digits)/2)
		if !closed || parseHex(b, digits, 0xFF) != nil {
			return errors.New("want its bytes inverted, in lower-case hex, and then " + descendingEnd)
		}
		*(*string)(p) = view(b)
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
		v, appendOrdered(nil, (v < 0) != (l.flip != 0), magnitudeOf(v)))
}
