package parquet

import (
	"unsafe"

	"github.com/sluice/sluice/internal/format/parquet/column"
	"github.com/sluice/sluice/internal/value"
)

// batchBytes keeps a batch of records in the processor's nearest caches.
const batchBytes = 16 << 10

// batch is records whose plain fields are stored a column at a time.
type batch struct {
	fields []part
	base   unsafe.Pointer
	stride uintptr
	size   int
	faults []error // by record; nil if none has any
}

// batched reports whether a field of the record is stored in batches. One that takes a
// copy of its bytes is not, since a batch of them could be far larger than the page.
func (p *plan) batched() bool {
	return p.node.Column >= 0 && !p.node.Repeated && (p.to.Kind <= value.Time || p.node.Logical == column.Decimal && p.to.Kind != value.Bytes)
}

// fill decodes up to n records. It stops at the end of any page, so that a batch keeps only
// one page of each column alive.
func (b *batch) fill(n int, heap *value.Heap) (int, error) {
	b.faults = nil
	for _, f := range b.fields {
		c := f.columns[0]
		available, err := c.Available()
		if err != nil {
			return 0, c.blame(err)
		}
		n = min(n, available)
	}
	for _, f := range b.fields {
		c := f.columns[0]
		if err := c.Next(n); err != nil {
			return 0, c.blame(err)
		}
		switch first := unsafe.Add(b.base, f.offset); {
		case f.pointer == nil && len(c.Index) < n || !f.table.load(f.plan, &c.Batch):
			b.convert(f.plan, first, n, heap)
		case f.pointer != nil:
			f.table.storePointers(first, b.stride, f.to, &c.Batch, f.def)
		default:
			f.table.store(first, b.stride, f.to, c.Index)
		}
	}
	return n, nil
}

// convert stores a column that has faults, or values that records cannot share.
func (b *batch) convert(f *plan, first unsafe.Pointer, n int, heap *value.Heap) {
	from, null := &f.columns[0].Batch, f.null()
	index := from.Index
	for i := range n {
		p, err := unsafe.Add(first, uintptr(i)*b.stride), null
		switch {
		case from.Defs == nil || from.Defs[i] == f.def:
			if f.pointer != nil {
				p = heap.Point(f.pointer, p)
			}
			err, index = f.scalar.set(p, &from.Values, index[0]), index[1:]
		case f.pointer != nil:
			*(*unsafe.Pointer)(p) = nil
		default:
			f.to.Value(p).SetZero()
		}
		if err != nil {
			b.fault(i, n, value.In(f.node.Name, err))
		}
	}
}

func (b *batch) fault(i, n int, err error) {
	if b.faults == nil {
		b.faults = make([]error, n)
	}
	if b.faults[i] == nil {
		b.faults[i] = err
	}
}

// entries gives what the file has for record i.
func (b *batch) entries(i int) (entries []entry) {
	for _, f := range b.fields {
		c, at := f.columns[0], i
		for _, def := range c.Defs[:min(i, len(c.Defs))] {
			if def < f.def {
				at--
			}
		}
		entries = append(entries, c.entry(i, at))
	}
	return entries
}
