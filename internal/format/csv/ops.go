package csv

import (
	"encoding/binary"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
)

type opcode uint8

const (
	opSkip opcode = iota
	opInteger
	opFloat
	opString
	opOther // the column's parser takes the text
)

// op is what scan needs to know of one column.
type op struct {
	end, mask uint64 // what follows the cell
	endSize   int
	shortest  int // 1 in the first column, so that no blank row is taken
	offset    uintptr
	size      uintptr
	max       uint64 // of an integer
	unsure    int    // a number of decimals that has two readings, or 0
	column    int
	typ       *value.Type
	mark      byte // the decimal mark
	code      opcode
	last      bool
}

func compile(l *layout) []op {
	ops := make([]op, len(l.columns))
	for i, c := range l.columns {
		o, end := &ops[i], l.sep
		if o.column, o.last = i, i == len(ops)-1; o.last {
			end = l.eol
		}
		var word [8]byte
		o.endSize = copy(word[:], end)
		o.end, o.mask = binary.LittleEndian.Uint64(word[:]), 1<<(8*len(end))-1
		if c.field == nil {
			continue
		}
		o.code, o.offset, o.size, o.typ = opOther, c.offset, c.typ.Size, c.typ.Type
		switch kind := c.typ.Kind; {
		case c.typ.Pointer:
		case kind == value.String:
			o.code = opString
		case kind == value.Float:
			if o.code, o.mark = opFloat, c.parser.Decimal|c.parser.Likely; o.mark == 0 {
				o.mark, o.unsure = '.', 3
			}
		case c.typ.Numeric() && kind != value.Decimal:
			o.code, o.max = opInteger, c.typ.Max()
		}
	}
	ops[0].shortest = 1
	return ops
}

// number stores text if it is a plain number with only one reading.
func (o *op) number(text string, dst unsafe.Pointer) bool {
	end, ok := o.typ.ScanNumber(dst, text, 0, o.mark)
	return ok && end == len(text) && (o.unsure == 0 || end <= o.unsure || text[end-1-o.unsure] != o.mark)
}
