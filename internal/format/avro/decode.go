package avro

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
)

// maxEmpty bounds the values of a block that take no bytes, which its size does not.
const maxEmpty = 1 << 20

var (
	errShort    = errors.New("a value runs past the end of its block")
	errVarint   = errors.New("an integer has more than 64 bits")
	errTooEmpty = fmt.Errorf("the block is past the limit of %d values that take no bytes", maxEmpty)
)

// decoder reads the values of one block. Its methods return the faults of one
// record, after reading on to its end; what stops the reading goes in corrupt.
type decoder struct {
	s       string
	i       int
	empty   int
	corrupt error
	heap    value.Heap
}

// stop makes every later read fail at once. The first cause is kept.
func (d *decoder) stop(cause error) {
	if d.i = len(d.s); d.corrupt == nil {
		d.corrupt = cause
	}
}

func (d *decoder) long() int64 {
	var n uint64
	for s, i, shift := d.s, d.i, uint(0); uint(i) < uint(len(s)); i, shift = i+1, shift+7 {
		b := s[i]
		if shift == 63 && b > 1 {
			d.stop(errVarint)
			return 0
		}
		if n |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			d.i = i + 1
			return int64(n>>1) ^ -int64(n&1)
		}
	}
	d.stop(errShort)
	return 0
}

// take gives the next n bytes, or "" if there are not so many.
func (d *decoder) take(n int64) string {
	if uint64(n) > uint64(len(d.s)-d.i) {
		d.stop(errShort)
		return ""
	}
	d.i += int(n)
	return d.s[d.i-int(n) : d.i]
}

// choice reads the index of one of n branches or symbols.
func (d *decoder) choice(n int) (i int64, ok bool) {
	if i = d.long(); uint64(i) >= uint64(n) {
		d.stop(fmt.Errorf("a union or an enum of %d has no member %d", n, i))
	}
	return i, d.corrupt == nil
}

// count reads how many items follow in an array or a map.
func (d *decoder) count() uint64 {
	n := d.long()
	if n < 0 {
		d.long() // their size in bytes
		return -uint64(n)
	}
	return uint64(n)
}

// moved counts the value that started at the given offset, if it was empty.
func (d *decoder) moved(from int) {
	if d.i == from {
		if d.empty++; d.empty > maxEmpty {
			d.stop(errTooEmpty)
		}
	}
}

// value reads one value into the zero value at p, unless the plan passes it over.
func (d *decoder) value(pl *plan, p unsafe.Pointer, depth int) error {
	if pl.wire == wireUnion {
		i, ok := d.choice(len(pl.parts))
		if !ok {
			return nil
		}
		pl = pl.parts[i].plan
	}
	if pl.pointer != nil {
		p = d.heap.Point(pl.pointer, p)
	}
	switch t := pl.to; pl.wire {
	case wireLong:
		switch n := d.long(); {
		case t == nil:
		case t.Kind == value.Int && t.Size == 8 && pl.unit.nanos == 0:
			*(*int64)(p) = n
		default:
			return pl.setLong(p, n)
		}
	case wireDouble:
		if raw := d.take(8); t != nil && raw != "" {
			*(*float64)(p) = math.Float64frombits(binary.LittleEndian.Uint64(value.BytesOf(raw)))
		}
	case wireFloat:
		if raw := d.take(4); t != nil && raw != "" {
			t.SetFloat(p, float64(math.Float32frombits(binary.LittleEndian.Uint32(value.BytesOf(raw)))))
		}
	case wireBoolean:
		if raw := d.take(1); raw > "\x01" {
			d.stop(errors.New("a boolean is neither 0 nor 1"))
		} else if t != nil {
			*(*bool)(p) = raw == "\x01"
		}
	case wireBytes:
		return d.setText(pl, p, d.take(d.long()))
	case wireFixed:
		return d.setText(pl, p, d.take(int64(pl.schema.Size)))
	case wireEnum:
		if i, ok := d.choice(len(pl.schema.Symbols)); ok {
			return d.setText(pl, p, pl.schema.Symbols[i])
		}
	case wireSpelt:
		return d.spell(pl.elem, (*string)(p))
	case wireMisfit:
		_ = d.value(pl.elem, nil, depth) // passing over has no faults
		return pl.fault
	case wireRecord, wireArray, wireMap:
		switch {
		case depth == value.MaxDepth:
			d.stop(value.DepthError(value.MaxDepth))
		case d.corrupt != nil:
		case pl.wire == wireRecord:
			return d.record(pl, p, depth+1)
		default:
			return d.items(pl, p, depth+1)
		}
	}
	return nil
}

func (d *decoder) spell(pl *plan, text *string) error {
	p := unsafe.Pointer(new(uint64))
	fault := d.value(pl, p, 0)
	b, err := pl.to.Append(nil, p)
	*text = value.StringOf(b)
	return cmp.Or(fault, err)
}

func (pl *plan) setLong(p unsafe.Pointer, n int64) error {
	var err error
	switch t := pl.to; {
	case t.Kind == value.Time && pl.unit.nanos == 0:
		*(*time.Time)(p), err = value.UnixTime(n, value.UnixUnit(t.Layout))
	case t.Kind == value.Time:
		*(*time.Time)(p) = value.TimeAt(n, time.Duration(pl.unit.nanos))
	case t.IsDecimal():
		return t.SetDecimal(p, value.SmallDecimal(n, 0))
	case t.Kind == value.Float:
		t.SetFloat(p, float64(n))
	case pl.unit.nanos > 0:
		if *(*int64)(p) = n * pl.unit.nanos; *(*int64)(p)/pl.unit.nanos != n {
			err = strconv.ErrRange
		}
	case !t.SetInt(p, n < 0, digits.Magnitude(n)):
		err = strconv.ErrRange
	}
	if err != nil {
		return pl.to.Misfit(strconv.FormatInt(n, 10), err)
	}
	return nil
}

func (d *decoder) setText(pl *plan, p unsafe.Pointer, text string) error {
	switch t := pl.to; {
	case t == nil || d.corrupt != nil:
	case pl.decimal:
		return t.SetDecimalBytes(p, text, pl.schema.Scale)
	case t.Kind == value.String:
		*(*string)(p) = text
	case pl.wire == wireFixed && t.IsByteArray():
		copy(unsafe.Slice((*byte)(p), t.Size), text)
	default:
		return d.heap.Set(t, p, text)
	}
	return nil
}

func (d *decoder) record(pl *plan, p unsafe.Pointer, depth int) (fault error) {
	from := d.i
	for i := range pl.parts {
		f := &pl.parts[i]
		if err := d.value(f.plan, unsafe.Add(p, f.offset), depth); err != nil && fault == nil {
			fault = value.In(f.name, err)
		}
	}
	for _, f := range pl.missing {
		if f.folder != nil {
			fault = cmp.Or(fault, f.folder.Fill(p))
		} else if err := d.heap.Set(f.Type, unsafe.Add(p, f.Offset), f.text); err != nil && fault == nil {
			fault = value.In(f.Name, err)
		}
	}
	d.moved(from)
	return fault
}

// items reads an array or a map. It does not trust a count with an allocation.
func (d *decoder) items(pl *plan, p unsafe.Pointer, depth int) (fault error) {
	t, total := pl.to, 0
	for left := d.count(); left > 0 && d.corrupt == nil; total++ {
		if t != nil && !d.heap.Fits(min(left, uint64(len(d.s)-d.i+maxEmpty)), t.Elem) {
			d.stop(value.ErrTooLarge)
			break
		}
		from := d.i
		var err error
		if pl.wire == wireMap {
			err = d.entry(pl, p, total, depth)
		} else {
			err = d.element(pl, p, total, depth)
		}
		if fault == nil {
			fault = err
		}
		d.moved(from)
		if left--; left == 0 {
			left = d.count()
		}
	}
	if t != nil && fault == nil {
		fault = t.CheckLen(total)
	}
	return fault
}

func (d *decoder) element(pl *plan, p unsafe.Pointer, i, depth int) error {
	var elem unsafe.Pointer
	if pl.to != nil {
		if elem = d.heap.Next(pl.to, p, i); elem == nil {
			elem = pl.to.Elem.New() // past the end of a Go array, which CheckLen reports
		}
	}
	return d.value(pl.elem, elem, depth)
}

func (d *decoder) entry(pl *plan, p unsafe.Pointer, i, depth int) error {
	key, t := d.take(d.long()), pl.to
	if t == nil {
		return d.value(pl.elem, nil, depth)
	}
	if i == 0 {
		d.heap.Empty(t, p)
	}
	elem := t.Elem.New()
	if err := d.value(pl.elem, elem, depth); err != nil {
		return value.In(value.Excerpt(key), err)
	}
	return d.heap.PutText(t, p, key, elem)
}
