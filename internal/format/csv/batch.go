package csv

import (
	"cmp"
	"reflect"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
)

// The fast path finds a grid of rows, and stores it a column at a time. It takes only rows
// that readSlowly would take with the same result, and leaves every doubt and every error to it.

const (
	batchRows  = 256      // that a batch aims at
	batchBytes = 16 << 10 // of text, which with its grid and records fits the nearest caches
	fewestRows = 16       // that a batch aims at even if they are longer than that
	maxPause   = 64       // rows
)

// batch is the records that are decoded ahead.
type batch struct {
	grid
	records     reflect.Value  // a slice
	first       unsafe.Pointer // of its elements
	stride      int
	next, ready int // records
	want        int // rows in the next batch: fewer after an irregular one, so that less work is lost
	rowSize     int // the mean in the last batch
	pause, wait int // rows to read slowly after the next attempt in vain, and before the next attempt
	ops         []op
	blank       string // the bytes that a blank row may have
	dirty       bool   // whether a field must be zero before it is set
}

type opcode uint8

const (
	opOther opcode = iota // the column's parser takes every cell
	opInteger
	opFloat
	opString
)

// op is a column that cannot be skipped.
type op struct {
	column int
	code   opcode
}

// plan chooses how each column is stored.
func (b *batch) plan(l *layout, null string) {
	for i, c := range l.columns {
		code := opOther
		switch {
		case c.field == nil && !c.empty:
			continue
		case c.field == nil:
		case c.typ.Kind == value.String:
			code = opString
		case strings.ContainsAny(null, "0123456789"):
		case c.typ.Kind == value.Float:
			code = opFloat
		case c.typ.Numeric() && c.typ.Kind != value.Decimal:
			code = opInteger
		}
		b.ops, b.dirty = append(b.ops, op{i, code}), b.dirty || code == opOther
	}
	b.width, b.want, b.rowSize, b.doubtful, b.dirty = len(l.columns), fewestRows, 8*len(l.columns), l.pad, b.dirty || len(l.folders) > 0
	b.blank = " \t\r\n" + l.sep
	b.doubtful[l.sep[0]], b.doubtful['\r'], b.doubtful['\n'] = true, true, true
	b.doubtful[cmp.Or(l.comment, "#")[0]] = true
}

// fill decodes the next batch, and reports whether it has a record.
func (r *reader) fill() bool {
	b := &r.batch
	b.next, b.ready = 0, 0
	// No row that ends within this can break a limit, or belong to the next split.
	room := int(min(int64(len(r.text)-overread-r.pos), r.end-r.base-int64(r.pos), r.span, maxGrid))
	if b.wait--; b.wait >= 0 || room <= 0 || r.pos < max(r.unsaid, underread) {
		return false
	}
	size := min(b.want*b.rowSize, max(batchBytes, fewestRows*b.rowSize), room)
	found, irregular := b.find(r.syntax, r.text[r.pos:r.pos+size])
	n := min(found, b.records.Len())
	if b.ready = r.decode(r.plainRows(n)); b.ready > 0 {
		b.rowSize, b.pause = b.start(b.ready)/b.ready+1, 0
	} else if !irregular && found == 0 {
		b.rowSize = min(2*b.rowSize, maxGrid)
	}
	b.wait, b.want = 0, min(2*b.want, batchRows)
	if irregular || b.ready < n {
		b.want = min(b.ready+2, batchRows)
	}
	if b.ready == 0 && (size < room || size == maxGrid) {
		b.wait, b.pause = b.pause, min(2*b.pause+1, maxPause)
	}
	return b.ready > 0
}

// plainRows counts the grid's rows up to the first that may be blank, a comment or a header.
func (r *reader) plainRows(n int) int {
	b := &r.batch
	if !b.doubts && !r.wary {
		return n
	}
	for i := range n {
		from := b.start(i)
		if !b.doubtful[b.text[from]] && !r.wary {
			continue
		}
		row := b.text[from:b.start(i+1)]
		if b.doubtful[row[0]] && (r.isComment(row) || r.options.mayBeComment(row) || strings.TrimLeft(row, b.blank) == "") ||
			r.wary && uint(len(row)-len(r.header)) <= uint(len(lines.BOM+"\r\n")) && r.passesForHeader(strings.TrimRight(row, "\r\n")) {
			return i
		}
	}
	return n
}

// decode stores the grid's first n rows, up to any that has a fault, and says how many that is.
func (r *reader) decode(n int) (done int) {
	if n == 0 {
		return 0
	}
	// A field's own parser may panic. readSlowly will meet that again, and in the right row.
	defer func() { _ = recover() }()
	b := &r.batch
	if b.dirty {
		b.records.Clear()
	}
	for _, o := range b.ops {
		n = r.decodeColumn(o, n)
	}
	for i := 0; i < n && len(r.folders) > 0; i++ {
		if r.fillFolders(b.record(i)) != nil {
			return i
		}
	}
	return n
}

func (b *batch) record(i int) unsafe.Pointer { return unsafe.Add(b.first, i*b.stride) }

func (r *reader) decodeColumn(o op, n int) int {
	b, column := &r.batch, &r.columns[o.column]
	c := cells{text: b.base(), after: unsafe.Pointer(&b.after[o.column]), step: 2 * b.width, gap: 1, quote: -1}
	if o.column > 0 {
		c.text, c.gap = unsafe.Add(c.text, len(r.sep)-1), len(r.sep)
	}
	if b.crlf && o.column == b.width-1 {
		c.gap++
	}
	if r.quotes {
		c.quote = '"'
	}
	if o.code != opOther {
		if c.dst, c.stride = unsafe.Add(b.first, column.Offset), b.stride; column.typ.Pointer {
			c.dst, c.stride = column.typ.PointAll(c.dst, uintptr(b.stride), n), int(column.typ.Size)
		}
	}
	doubled, stop := b.doubled, -1
	for i := 0; i < n; i++ {
		switch from := i; o.code {
		case opInteger:
			if column.typ.Size == 8 {
				i = manyIntegers(&c, i, n)
			}
			i = c.integers(i, n, column.typ.Size, column.typ.Max())
		case opFloat:
			mark, unsure := column.parser.Decimal|column.parser.Likely, -1
			if mark == 0 { // then 1.234 has two readings
				mark, unsure = '.', 3
			}
			if column.typ.Size == 8 {
				i = c.floats(manyFloats(&c, i, n, mark, unsure), n, mark, unsure)
			}
		case opString:
			if stop < i {
				stop, doubled = c.firstHolding(doubled, i, n)
			}
			if i = c.strings(i, stop, &r.spare); !b.ascii || r.options.Null != "" {
				if good := r.checkStrings(&c, o, from, i); good < i {
					return good
				}
			}
		}
		if i < n && !r.decodeCell(&c, o, i) {
			return i
		}
	}
	return n
}

// checkStrings goes over the strings that were copied, for any that need more than that.
// It returns the first row with a fault, or to.
func (r *reader) checkStrings(c *cells, o op, from, to int) int {
	b := &r.batch
	for i := from; i < to; i++ {
		text := *(*string)(unsafe.Add(c.dst, i*c.stride))
		odd := text == r.options.Null || !b.ascii && r.options.checkString(text) != nil
		if odd && !r.decodeCell(c, o, i) {
			return i
		}
	}
	return to
}

// decodeCell stores one cell, in any spelling.
func (r *reader) decodeCell(c *cells, o op, i int) bool {
	p, size := c.at(i)
	t := token{text: unsafe.String((*byte)(p), size), quoted: c.quoted(i)}
	if t.quoted {
		t.doubled = len(r.batch.doubled) > 0 && strings.IndexByte(t.text, '"') >= 0
	} else if size > 0 && (r.pad[t.text[0]] || r.pad[t.text[size-1]]) {
		r.next(t.text, 0, &t)
	}
	if (o.code == opInteger || o.code == opFloat) && r.columns[o.column].parser.Plain(t.text, unsafe.Add(c.dst, i*c.stride)) {
		return true
	}
	return r.store(o.column, &t, r.batch.record(i)) == nil
}

// Discard passes over n records of the batch.
func (r *reader) Discard(n int) {
	if n == 0 {
		return
	}
	b := &r.batch
	from := b.start(b.next)
	b.next += n
	last, to := b.start(b.next-1), b.start(b.next)
	if b.multiline {
		n = strings.Count(b.text[from:to], string(r.newline))
	}
	r.from, r.pos, r.line = r.pos+last-from, r.pos+to-from, r.line+int64(n)
}
