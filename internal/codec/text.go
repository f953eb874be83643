package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
	"github.com/sluice/sluice/internal/value/json"
)

// Text is the default output of a type: a column for each field, with TABs between. It is
// immutable, and safe for concurrent use.
type Text[T any] struct {
	root    *node
	columns []column
	isLine  bool // the record is one string, which keeps its TABs
}

// A column is one field of the output or, if inner is set, a pointer to several.
type column struct {
	leaf
	json  *json.Codec
	inner []column
	width int
}

// NewText returns the text form of T. Its error names every field that cannot be written.
func NewText[T any]() (*Text[T], error) {
	return compiled[T](output, func(g reflect.Type) (*Text[T], error) {
		c, err := json.For(g, json.Printed)
		if err != nil {
			return nil, err
		}
		root, planner := link(c.Tree), columnPlanner{json: c}
		columns := planner.add(nil, root, 0, "")
		if planner.width > maxColumns {
			return nil, errTooWide(root)
		}
		return &Text[T]{root, columns, len(columns) == 1 && columns[0].kind == value.String}, nil
	})
}

type columnPlanner struct {
	json  *json.Codec
	open  []*node // the types being laid out
	width int
}

func (c *columnPlanner) add(columns []column, n *node, off uintptr, name string) []column {
	if n.kind == value.Empty || c.width > maxColumns {
		return columns
	}
	c.open = append(c.open, n)
	defer func() { c.open = c.open[:len(c.open)-1] }()
	switch n.kind {
	case value.Struct:
		for _, f := range n.fields {
			columns = c.add(columns, f.node, off+f.Offset, name+"."+f.Name)
		}
		return columns
	case value.Array:
		for i := range min(n.Len, maxColumns+1) {
			columns = c.add(columns, n.elem, off+uintptr(i)*n.elem.Size, fmt.Sprintf("%s[%d]", name, i))
		}
		return columns
	}
	col := column{leaf: leaf{kind: n.kind, off: off, size: n.Size, node: n, name: name}, json: c.json}
	before := c.width
	// A pointer back to an enclosing type has no fixed number of columns, so it is JSON.
	if n.kind == value.Pointer && !slices.Contains(c.open, n.elem) {
		col.inner = c.add(nil, n.elem, 0, "")
	}
	c.width = max(c.width, before+1)
	col.width = c.width - before
	return append(columns, col)
}

// Append appends the line of *v, without LF. It may also write to dst's spare capacity.
func (t *Text[T]) Append(dst []byte, v *T) []byte {
	p, start, breakers := unsafe.Pointer(v), len(dst), fieldBreakers
	switch {
	case t.isLine:
		breakers = lineBreakers
		dst = appendCell(dst, *(*string)(unsafe.Add(p, t.columns[0].off)), breakers)
	case len(t.columns) > 0:
		dst = appendColumns(dst, t.columns, p)
		dst = dst[:len(dst)-1]
	}
	if line := value.StringOf(dst[start:]); startsOddly(line) && cannotStartFile(line) {
		return requoteFirst(dst[:start], strings.Clone(line), breakers)
	}
	return dst
}

// appendColumns writes a TAB after every column.
func appendColumns(dst []byte, columns []column, base unsafe.Pointer) []byte {
	for i := range columns {
		c := &columns[i]
		p := unsafe.Add(base, c.off)
		switch c.kind {
		case value.String:
			dst = appendCell(dst, *(*string)(p), fieldBreakers)
		case value.Int:
			dst = digits.AppendInt(dst, value.LoadInt(p, c.size))
		case marshaled:
			if c.node.IsNil(p) {
				break
			}
			if start := len(dst); c.node.Kind == value.JSON {
				dst = must(c.json.Append(dst, c.node.Type, p))
			} else if dst = appendCell(dst, value.StringOf(must(c.node.Marshal(p))), fieldBreakers); c.node.Nilable {
				dst = markNotNil(dst, start)
			}
		case value.Bytes, value.Slice, value.Map, value.Pointer:
			switch target := *(*unsafe.Pointer)(p); {
			case target == nil:
				for range c.width - 1 {
					dst = append(dst, '\t')
				}
			case c.inner != nil:
				dst = markNotNil(appendColumns(dst, c.inner, target), len(dst))
				continue
			default:
				dst = must(c.json.Append(dst, c.node.Type, p))
			}
		default:
			dst = must(c.node.Append(dst, p))
		}
		dst = append(dst, '\t')
	}
	return dst
}

// Parse overwrites *v with the record of a line. Strings in *v may be substrings of it.
func (t *Text[T]) Parse(line string, v *T) error {
	p := unsafe.Pointer(v)
	if t.isLine {
		*(*string)(unsafe.Add(p, t.columns[0].off)) = parseCell(line, lineBreakers)
		return nil
	}
	r := fieldReader{rest: line, separator: '\t', done: len(t.columns) == 0 && line == ""}
	return t.root.blame(r.finish(parseColumns(&r, t.columns, p)))
}

func parseColumns(r *fieldReader, columns []column, base unsafe.Pointer) error {
	for i := range columns {
		c := &columns[i]
		p := unsafe.Add(base, c.off)
		if c.kind == value.Int && c.size == 8 && r.nextNatural((*uint64)(p)) {
			continue
		}
		if err := c.parse(r, p); err != nil {
			return within(c.name, err)
		}
	}
	return nil
}

func (c *column) parse(r *fieldReader, p unsafe.Pointer) (err error) {
	n := c.node
	if n.Nilable && r.skipNil(c.width) {
		n.Value(p).SetZero()
		return nil
	}
	if c.inner != nil {
		target := n.elem.New()
		*(*unsafe.Pointer)(p) = target
		return parseColumns(r, c.inner, target)
	}
	s, ok := r.next()
	switch {
	case !ok:
		return errMissing
	case c.kind == value.String:
		*(*string)(p) = parseCell(s, fieldBreakers)
	case c.kind <= value.Time || c.kind == value.ByteArray:
		err = n.Parse(p, s)
	case c.kind == marshaled && n.Kind != value.JSON:
		err = n.Parse(p, parseCell(s, fieldBreakers))
	default:
		err = c.json.Parse(n.Type, p, s)
	}
	return n.fault(s, err)
}
