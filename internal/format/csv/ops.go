package csv

import (
	"encoding/binary"

	"github.com/sluice/sluice/internal/value/cell"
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
	mark      byte // the decimal mark
	code      opcode
	signed    bool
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
		o.code, o.offset, o.size = opOther, c.offset, c.typ.Size
		switch kind := c.typ.Kind; {
		case c.typ.Pointer:
		case kind == cell.String:
			o.code = opString
		case kind == cell.Int, kind == cell.Uint:
			o.code, o.max, o.signed = opInteger, c.typ.Max(), kind == cell.Int
		case kind == cell.Float:
			if o.code, o.mark = opFloat, c.parser.Decimal|c.parser.Likely; o.mark == 0 {
				o.mark, o.unsure = '.', 3
			}
		}
	}
	ops[0].shortest = 1
	return ops
}
