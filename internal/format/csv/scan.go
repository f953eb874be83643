package csv

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
)

// The fast path. It takes only rows that readSlowly would take with the same
// result, and leaves every doubt and every error to it.
//
// It works on r.text[:r.safe], which ends with a line break and has overread more
// bytes behind it. So a search for the next mark ends, and a word can be loaded
// from any place in a row.

const (
	overread = 16
	window   = 56 // the marks that one load gives
)

// Read sets the fields of the struct at rec from the next row, or returns io.EOF.
func (r *Reader) Read(rec unsafe.Pointer) error {
	if r.pos >= r.safe {
		return r.readSlowly(rec)
	}
	o, p := r.scan(unsafe.SliceData(r.ops), r.pos, rec)
	if o != nil || r.picky {
		if p = r.finish(o, p, rec); p == 0 {
			return r.readSlowly(rec)
		}
	}
	r.from, r.pos = r.pos, p
	r.line++
	return nil
}

// finish does the rest of a row in which scan stopped at p, and checks it. It
// returns the place of the next row, or 0 if this one needs readSlowly.
func (r *Reader) finish(o *op, p int, rec unsafe.Pointer) int {
	for r.breaks = 0; o != nil; {
		if p = r.take(o, p, rec); p == 0 {
			return 0
		}
		if o.last {
			break
		}
		if o = o.next(); o.code != opOther && r.text[p] != '"' {
			o, p = r.scan(o, p, rec)
		}
	}
	if r.picky && (r.suspect(r.text[r.pos:p], rec) || r.fill(rec) != nil) || r.breaks > 0 && r.loose {
		return 0
	}
	r.line += r.breaks
	return p
}

// suspect reports whether a row may not be the record that it has been read as.
func (r *Reader) suspect(row string, rec unsafe.Pointer) bool {
	for _, offset := range r.strings {
		text := *(*string)(unsafe.Add(rec, offset))
		if r.options.HasNull && text == r.options.Null || !r.marks.ascii && r.options.checkString(text) != nil {
			return true
		}
	}
	return r.isComment(row) || r.wary && uint(len(row)-len(r.header)) <= uint(len(lines.BOM+"\r\n")) && r.passesForHeader(strings.TrimRight(row, "\r\n"))
}

func (o *op) next() *op {
	return (*op)(unsafe.Add(unsafe.Pointer(o), unsafe.Sizeof(*o)))
}

// scan takes cells, from the one of o at p, for as long as they are plain. It
// returns the first op that it could not do and the place of its cell, or nil and
// the place of the next row. It calls nothing, so that all stays in registers.
func (r *Reader) scan(o *op, p int, rec unsafe.Pointer) (*op, int) {
	text := unsafe.Pointer(unsafe.StringData(r.text))
	for ahead := r.marks.from(p); ; o = o.next() {
		var n int // the size of the cell
		if ahead != 0 {
			n = bits.TrailingZeros64(ahead)
			ahead >>= (n + o.endSize) & 63
		} else {
			n = r.marks.next(p) - p
			ahead = r.marks.from(p + n + o.endSize)
		}
		if load(text, p+n)&o.mask != o.end {
			return o, p
		}
		w := load(text, p)
		if o.code == opSkip {
			if o.shortest != 0 && (n == 0 || byte(w) == ' ') { // the row may be blank
				return o, p
			}
			if o.run { // only the ends of the cells that follow matter
				p, n = p+n+1, -1
				for rest := ahead; o.run && rest != 0; rest &= rest - 1 {
					end := bits.TrailingZeros64(rest)
					if at(text, p+end) != byte(o.end) {
						break
					}
					o, n = o.next(), end
				}
				ahead >>= (n + 1) & 63
			}
		} else if o.code == opInteger {
			w = (w ^ digits.Zeros) << ((64 - 8*n) & 63)
			if uint(n-1) >= 8 {
				if uint(n-1) >= 16 {
					return o, p
				}
				low := load(text, p+n-8) ^ digits.Zeros
				if digits.NonDigits(w)|digits.NonDigits(low) != 0 {
					return o, p
				}
				w = digits.Gather(w)*1e8 + digits.Gather(low)
			} else if digits.NonDigits(w) == 0 {
				w = digits.Gather(w)
			} else {
				return o, p
			}
			if o.size == 8 {
				*(*uint64)(unsafe.Add(rec, o.offset)) = w
			} else if w <= o.max {
				value.Store(unsafe.Add(rec, o.offset), o.size, w)
			} else {
				return o, p
			}
		} else if o.code == opFloat {
			w = (w ^ digits.Zeros) << ((64 - 8*n) & 63)
			other := digits.NonDigits(w)
			if uint(n-1) >= 8 || o.size != 8 {
				return o, p
			}
			decimals := 0
			if other != 0 { // close the gap that the decimal mark leaves
				decimals = 7 - bits.TrailingZeros64(other)>>3
				if other&(other-1) != 0 || at(text, p+n-1-decimals) != o.mark || decimals == o.unsure || n == 1 {
					return o, p
				}
				w = w&(other>>7-1)<<8 | w&-(other<<1)
			}
			*(*float64)(unsafe.Add(rec, o.offset)) = float64(int64(digits.Gather(w))) / float64(int64(digits.Powers[decimals&7]))
		} else if o.code == opString && byte(w) != ' ' && byte(w) != guard[0] && (n == 0 && o.shortest == 0 || n > 0 && at(text, p+n-1) != ' ') {
			*(*string)(unsafe.Add(rec, o.offset)) = r.text[p : p+n]
		} else {
			return o, p
		}
		if p += n + o.endSize; o.last {
			return nil, p
		}
	}
}

// take does the one cell at p, in any spelling. It returns the place of the next
// cell or row, or 0 if the row needs readSlowly.
func (r *Reader) take(o *op, p int, rec unsafe.Pointer) int {
	text := unsafe.Pointer(unsafe.StringData(r.text))
	var t token
	var end int
	if t.quoted = r.quotes && at(text, p) == '"'; t.quoted {
		for end = r.marks.next(p + 1); ; end = r.marks.next(end + 1) {
			if c := at(text, end); c == '"' {
				if at(text, end+1) != '"' {
					break
				}
				t.doubled = true
				end++
			} else if isBreak(c) {
				if end+1 >= r.safe {
					return 0
				}
				if c == '\r' || at(text, end-1) != '\r' {
					r.breaks++
				}
			}
		}
		if t.text = r.text[p+1 : end]; r.escape != 0 && strings.IndexByte(t.text, r.escape) >= 0 {
			return 0
		}
		end++
	} else {
		end = r.marks.next(p)
		t.text = r.text[p:end]
	}
	if load(text, end)&o.mask == o.end && (t.quoted || end == p || at(text, p) != ' ' && at(text, end-1) != ' ') {
		end += o.endSize
	} else if r.escape != 0 {
		return 0
	} else {
		quoted := t.quoted
		if end = r.next(r.text[:r.safe], p, &t); t.open || t.stray || t.last != o.last {
			return 0
		}
		if t.quoted && !quoted {
			r.breaks += countBreaks(t.text)
		}
		if t.last {
			end = afterBreak(r.text, end)
		}
	}
	switch {
	case len(t.text) < o.shortest:
		return 0
	case o.code == opSkip:
	case o.code == opString && !t.doubled && (t.text == "" || t.text[0] != guard[0]):
		*(*string)(unsafe.Add(rec, o.offset)) = t.text
	case (o.code == opInteger || o.code == opFloat) && o.parser.Plain(t.text, unsafe.Add(rec, o.offset)):
	case r.store(o.column, &t, rec) != nil:
		return 0
	}
	return end
}

func at(text unsafe.Pointer, p int) byte { return *(*byte)(unsafe.Add(text, p)) }

func load(text unsafe.Pointer, p int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(text, p))[:])
}
