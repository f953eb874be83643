package codec

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"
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
	inner []column
	width int
}

// NewText returns the text form of T. Its error names every field that cannot be written.
func NewText[T any]() (*Text[T], error) {
	return compiled[T](output, func(root *node) (*Text[T], error) {
		var planner columnPlanner
		columns := planner.add(nil, root, 0, "")
		if planner.width > maxColumns {
			return nil, errTooWide(root)
		}
		return &Text[T]{root, columns, len(columns) == 1 && columns[0].kind == kString}, nil
	})
}

type columnPlanner struct {
	open  []*node // the types being laid out
	width int
}

func (c *columnPlanner) add(columns []column, n *node, off uintptr, name string) []column {
	if n.kind == kNone || c.width > maxColumns {
		return columns
	}
	c.open = append(c.open, n)
	defer func() { c.open = c.open[:len(c.open)-1] }()
	switch n.kind {
	case kStruct:
		for _, f := range n.fields {
			columns = c.add(columns, f.node, off+f.Offset, name+"."+f.Name)
		}
		return columns
	case kArray:
		for i := range min(n.count, maxColumns+1) {
			columns = c.add(columns, n.elem, off+uintptr(i)*n.elem.size, fmt.Sprintf("%s[%d]", name, i))
		}
		return columns
	}
	col := column{leaf: leaf{kind: n.kind, off: off, size: n.size, node: n, name: name}}
	before := c.width
	// A pointer back to an enclosing type has no fixed number of columns, so it is JSON.
	if n.kind == kPointer && !slices.Contains(c.open, n.elem) {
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
	if line := view(dst[start:]); cannotStartFile(line) {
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
		case kString:
			dst = appendCell(dst, *(*string)(p), fieldBreakers)
		case kInt:
			dst = appendInt(dst, loadInt(p, c.size))
		case kMarshaler:
			if c.node.isNil(p) {
				break
			}
			if start := len(dst); c.node.marshaler == viaJSON {
				dst = c.node.appendJSON(dst, p, trail{})
			} else if dst = appendCell(dst, view(c.node.marshal(p)), fieldBreakers); c.node.nilable {
				dst = markNotNil(dst, start)
			}
		case kBytes, kSlice, kMap, kPointer:
			switch target := *(*unsafe.Pointer)(p); {
			case target == nil:
				for range c.width - 1 {
					dst = append(dst, '\t')
				}
			case c.inner != nil:
				dst = markNotNil(appendColumns(dst, c.inner, target), len(dst))
				continue
			default:
				dst = c.node.appendJSON(dst, p, trail{})
			}
		default:
			dst = appendScalar(dst, c.kind, p, c.size)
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
		if c.kind == kInt && c.size == 8 && r.nextNatural((*uint64)(p)) {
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
	if n.nilable && r.skipNil(c.width) {
		n.at(p).SetZero()
		return nil
	}
	if c.inner != nil {
		target := n.elem.alloc()
		*(*unsafe.Pointer)(p) = target
		return parseColumns(r, c.inner, target)
	}
	s, ok := r.next()
	switch {
	case !ok:
		return errMissing
	case c.kind == kString:
		*(*string)(p) = parseCell(s, fieldBreakers)
	case c.kind < kBytes:
		err = parseScalar(s, c.kind, p, c.size)
	case c.kind == kMarshaler && n.marshaler != viaJSON:
		err = n.unmarshal(parseCell(s, fieldBreakers), p)
	default:
		err = n.parseJSON(s, p)
	}
	return n.fault(s, err)
}
