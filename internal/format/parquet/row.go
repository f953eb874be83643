package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/sluice/sluice/internal/format/parquet/column"
	"github.com/sluice/sluice/internal/value"
)

// maxShown is how many entries of a row's nested columns a message can show.
const maxShown = 10000

var errLevels = errors.New("its levels do not agree with those of the other columns, or with the number of rows")

// cursor steps through the entries of a column.
type cursor struct {
	*column.Reader
	node         *column.Node
	next, loaded int // entries of the batch
	value        int // the next in its Index
}

func (c *cursor) blame(err error) error { return fmt.Errorf("column %s: %w", c.node.Path(), err) }

// entry gives entry i of the batch, which if it is no null is value number at.
func (c *cursor) entry(i, at int) entry {
	switch {
	case c.Defs != nil && c.Defs[i] < c.node.Def:
		return entry{node: c.node, null: true}
	case c.node.IsBytes():
		return entry{node: c.node, text: c.Strings[c.Index[at]]}
	}
	return entry{node: c.node, word: c.Words[c.Index[at]]}
}

// assembler builds the nested fields of a row from the levels of their columns. Its
// methods return the faults of one record, after reading on to its end; what stops
// the reading goes in corrupt.
type assembler struct {
	heap    value.Heap
	corrupt error
	size    int     // of the row's entries
	shown   []entry // the first of them
}

func (a *assembler) start() {
	a.heap.Reset()
	a.size, a.shown = 0, a.shown[:0]
}

func (a *assembler) stop(c *cursor, cause error) {
	if a.corrupt == nil {
		a.corrupt = c.blame(cause)
	}
}

// peek gives the levels of the next entry. They are -1 if there is none.
func (a *assembler) peek(c *cursor) (def, rep int32) {
	if c.next == c.loaded && !a.load(c) {
		return -1, -1
	}
	if def = c.node.Def; c.Defs != nil {
		def = c.Defs[c.next]
	}
	if c.Reps != nil {
		rep = c.Reps[c.next]
	}
	return def, rep
}

func (a *assembler) load(c *cursor) bool {
	if a.corrupt != nil {
		return false
	}
	n, err := c.Available()
	if n > 0 {
		err = c.Next(n)
	}
	if c.next, c.loaded, c.value = 0, n, 0; err != nil {
		c.loaded = 0
		a.stop(c, err)
	}
	return c.loaded > 0
}

// take steps over an entry, which must have these levels.
func (a *assembler) take(c *cursor, def, rep int32) (ok bool) {
	if d, r := a.peek(c); d != def || r != rep {
		a.stop(c, errLevels)
		return false
	}
	e := c.entry(c.next, c.value)
	if c.next++; !e.null {
		c.value++
	}
	if len(a.shown) < maxShown {
		a.shown = append(a.shown, e)
	}
	if a.size += 1 + len(e.text); a.size > value.MaxDecoded {
		a.stop(c, value.ErrTooLarge)
	}
	return a.corrupt == nil
}

// read fills the zero value at to. rep is the repetition level of its first entries.
func (a *assembler) read(p *plan, to unsafe.Pointer, rep int32) error {
	first := p.columns[0]
	def, _ := a.peek(first)
	if def < p.def && p.optional {
		a.takeAll(p, p.def-1, rep)
		return p.null()
	}
	if p.pointer != nil {
		to = a.heap.Point(p.pointer, to)
	}
	switch {
	case p.repeated != nil:
		return a.items(p, to, def, rep)
	case p.node.Column < 0:
		return a.record(p, to, rep)
	case a.take(first, p.def, rep):
		return p.scalar.set(to, &first.Values, first.Index[first.value-1])
	}
	return nil
}

// takeAll steps over a null or an empty list, for which each column has one entry.
func (a *assembler) takeAll(p *plan, def, rep int32) {
	for _, c := range p.columns {
		a.take(c, def, rep)
	}
}

func (a *assembler) record(p *plan, to unsafe.Pointer, rep int32) (fault error) {
	for _, f := range p.fields {
		if err := a.read(f.plan, unsafe.Add(to, f.offset), rep); err != nil && fault == nil {
			fault = value.In(f.node.Name, err)
		}
	}
	for i := range p.missing {
		if err := p.missing[i].fill(to, &a.heap); fault == nil {
			fault = err
		}
	}
	if p.probe {
		c := p.columns[0]
		def, _ := a.peek(c)
		for a.take(c, max(def, p.def), rep) {
			if def, rep = a.peek(c); rep <= p.node.Rep {
				break
			}
		}
	}
	return fault
}

// items reads a list or a map.
func (a *assembler) items(p *plan, to unsafe.Pointer, def, rep int32) (fault error) {
	t, first, n := p.to, p.columns[0], 0
	if t.Kind != value.Array {
		a.heap.Empty(t, to)
	}
	if def < p.repeated.Def {
		a.takeAll(p, p.def, rep)
		return t.CheckLen(0)
	}
	for more := true; more && a.corrupt == nil; n++ {
		if !a.heap.Fits(1, t.Elem) {
			a.stop(first, value.ErrTooLarge)
			break
		}
		if err := a.item(p, to, n, rep); fault == nil {
			fault = err
		}
		_, rep = a.peek(first)
		more = rep == p.repeated.Rep
	}
	return cmp.Or(fault, t.CheckLen(n))
}

func (a *assembler) item(p *plan, to unsafe.Pointer, i int, rep int32) error {
	t := p.to
	if t.Kind != value.Map {
		elem := a.heap.Next(t, to, i)
		if elem == nil {
			elem = t.Elem.New() // past the end of a Go array, which CheckLen reports
		}
		return a.read(p.elem, elem, rep)
	}
	key, elem := t.Key.New(), t.Elem.New()
	keyFault, fault := a.read(p.key, key, rep), a.read(p.elem, elem, rep)
	if keyFault != nil || fault == nil && a.heap.Put(t, to, key, elem) {
		return keyFault
	}
	name := value.Excerpt(fmt.Sprint(t.Key.Value(key)))
	if fault != nil {
		return value.In(name, fault)
	}
	return fmt.Errorf("the key %s appears twice", name)
}
