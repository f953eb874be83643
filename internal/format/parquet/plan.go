package parquet

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/format/hive"
	"github.com/sluice/sluice/internal/format/parquet/column"
	"github.com/sluice/sluice/internal/value"
)

// plan says how to read one node of a file's schema into one Go type.
type plan struct {
	node     *column.Node
	to       *value.Type // never a Pointer
	pointer  *value.Type // the Pointer to allocate first, if any
	def      int32       // the definition level from which it is not null
	optional bool
	stated   time.Duration // the unit of time in the tag of its field, if any
	columns  []*cursor     // that are read for it; the first tells its shape

	scalar scalar // of a column
	table  table  // of one in the batch

	fields  []part // of a struct
	missing []fallback
	probe   bool // no field is in the file, so a column is read only to tell nulls

	repeated  *column.Node // of a list or a map
	key, elem *plan
}

type part struct {
	*plan
	offset uintptr
}

// fallback is a field that the file lacks, and its folder or else the text of its default.
type fallback struct {
	*value.Field
	folder *hive.Column
	text   string
}

func (f *fallback) fill(rec unsafe.Pointer, heap *value.Heap) error {
	if f.folder != nil {
		return f.folder.Fill(rec)
	} else if err := heap.Set(f.Type, unsafe.Add(rec, f.Offset), f.text); err != nil {
		return value.In(f.Name, err)
	}
	return nil
}

// resolve plans the reading of n into t, or says why nothing could fit. With item, n is
// repeated and t takes one of its repetitions.
func resolve(n *column.Node, t *value.Type, item bool, stated time.Duration) (p *plan, err error) {
	p = &plan{node: n, to: t.Pointee(), def: n.Def, optional: n.Optional, stated: stated}
	if t.Kind == value.Pointer {
		p.pointer = t
	}
	switch wrapper := len(n.Children) == 1 && n.Children[0].Repeated; {
	case n.Repeated && !item: // a list with no group round it
		p.def--
		err = p.list(n, n)
	case n.Column >= 0:
		p.columns = []*cursor{{node: n}}
		p.scalar, err = scalarFor(n, p.to, stated)
	case wrapper && n.Logical == column.Map && p.to.Kind == value.Map:
		err = p.entries(n.Children[0])
	case wrapper && (n.Logical == column.List || n.Logical == column.Map):
		err = p.list(n.Children[0], element(n))
	case p.to.Kind == value.Struct:
		err = p.record(nil)
	default:
		err = misfit(n.TypeName(), p.to)
	}
	return p, err
}

func misfit(name string, t *value.Type) error {
	return fmt.Errorf("the file's %s does not fit the type %s", name, t.Go)
}

// element finds the node of a list's elements. Older forms have no level between
// the repeated node and the element.
func element(list *column.Node) *column.Node {
	r := list.Children[0]
	if len(r.Children) != 1 || r.Children[0].Repeated || r.Name == "array" || r.Name == list.Name+"_tuple" {
		return r
	}
	return r.Children[0]
}

func (p *plan) list(repeated, elem *column.Node) (err error) {
	if p.to.Kind != value.Slice && p.to.Kind != value.Array {
		if p.node.Logical == column.Map {
			return misfit("map", p.to)
		}
		return misfit("list", p.to)
	}
	p.elem, err = resolve(elem, p.to.Elem, elem == repeated, p.stated)
	p.repeated, p.columns = repeated, p.elem.columns
	return err
}

func (p *plan) entries(repeated *column.Node) (err error) {
	if len(repeated.Children) != 2 {
		return errors.New("the file's map has no values; read its keys into a slice")
	}
	if p.key, err = resolve(repeated.Children[0], p.to.Key, false, p.stated); err != nil {
		return err
	}
	p.elem, err = resolve(repeated.Children[1], p.to.Elem, false, p.stated)
	p.repeated, p.columns = repeated, append(append(p.columns, p.key.columns...), p.elem.columns...)
	return err
}

func (p *plan) record(folders hive.Folders) error {
	names, taken := make([]string, len(p.node.Children)), map[int]bool{}
	for i, child := range p.node.Children {
		names[i] = child.Name
	}
	for i := range p.to.Fields {
		if err := p.field(&p.to.Fields[i], names, taken, folders); err != nil {
			return value.In(p.to.Fields[i].Name, err)
		}
	}
	if p.node.Parent == nil && len(p.to.Fields) > 0 && len(p.fields) == 0 && !slices.ContainsFunc(p.missing, func(f fallback) bool { return f.folder != nil }) {
		return value.NoneFound(p.to, names)
	}
	if len(p.columns) > 0 || p.node.Parent == nil {
		return nil
	}
	n := p.node
	for len(n.Children) > 0 {
		n = n.Children[0]
	}
	if n.Column < 0 {
		return errors.New("the file's struct has no columns")
	}
	p.probe, p.columns = true, []*cursor{{node: n}}
	return nil
}

func (p *plan) field(f *value.Field, names []string, taken map[int]bool, folders hive.Folders) error {
	switch i, folder, err := folders.Find(f, names); {
	case err != nil:
		return err
	case i < 0:
		if _, text, ok := f.Default(); ok || folder != nil {
			p.missing = append(p.missing, fallback{f, folder, text})
		}
		return nil
	case taken[i]:
		return fmt.Errorf("the file's %s would fill another field as well", names[i])
	default:
		found, err := resolve(p.node.Children[i], f.Type, false, f.StatedUnit())
		taken[i], p.fields, p.columns = true, append(p.fields, part{found, f.Offset}), append(p.columns, found.columns...)
		return err
	}
}

// null is the fault of a null, unless the Go type can be nil.
func (p *plan) null() error {
	if p.pointer != nil || p.to.Nilable {
		return nil
	}
	return fmt.Errorf("is null, which the type %s cannot hold; to allow that, use a pointer", p.to.Go)
}
