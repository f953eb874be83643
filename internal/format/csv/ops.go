package csv

import (
	"encoding/binary"
	"strings"

	"github.com/sluice/sluice/internal/value"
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
	parser    *cell.Parser
	mark      byte // the decimal mark
	code      opcode
	last      bool
	run       bool // whether the next cell is skipped too, and ends in the same one byte
}

func compile(l *layout, null string) []op {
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
			if c.empty {
				o.code = opOther
			}
			continue
		}
		o.code, o.offset, o.size, o.parser = opOther, c.Offset, c.typ.Size, &l.columns[i].parser
		switch kind := c.typ.Kind; {
		case c.typ.Pointer, strings.ContainsAny(null, "0123456789"):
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
	for i := range len(ops) - 2 {
		ops[i].run = len(l.sep) == 1 && ops[i+1].code == opSkip
	}
	ops[0].shortest = 1
	return ops
}
